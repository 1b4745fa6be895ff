"""stanli's own NUTS, which is Stan's, for chains and for calls."""

from typing import Any

from pplbench.core.split import Arrays
from pplbench.ppls.contract import AT_THE_START, Called, Caller, Job, Output, Sampler
from pplbench.ppls.stan import on_stanli, ways


def prepare(job: Job) -> Sampler:
    model = on_stanli.model(job)
    options = ways.stanli_options(job.settings) | {"chains": 1, "save_warmup": True, "refresh": 0}

    def sample(seed: int, start: Arrays) -> Output:
        fit = model.sample(seed=seed, inits=model.unconstrain(dict(start)), **options)
        draws = {name: values[0] for name, values in _draws(job, fit).items()}
        return Output.of_mcmc(job, draws, fit["n_leapfrog__"] + AT_THE_START, fit["divergent__"])

    return sample


def define(job: Job) -> Caller:
    model, options = on_stanli.model(job), ways.stanli_options(job.settings)

    def call(seed: int) -> Called:
        fit = model.sample(
            seed=seed, inits=model.unconstrain(dict(job.start)) if job.start else None, **options
        )
        return Called.of_chains(job, _draws(job, fit), lambda: fit["divergent__"].reshape(fit.n_chains, -1))

    return call


def _draws(job: Job, fit: Any) -> Arrays:
    return {name: fit.draws(name) for name in job.shapes if name in fit}
