"""nutpie's NUTS over a model that it has compiled, from any PPL."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pplbench.core.split import Arrays
from pplbench.ppls.contract import DIVERGENT_ENERGY, Called, Caller, Job, Output, Sampler
from pplbench.ppls.nutpie_options import lengths, tuning

ToDraws = Callable[[Any], Arrays]  # from the posterior group of nutpie's trace to the program's parameters


def caller(job: Job, compiled: Any, to_draws: ToDraws = dict) -> Caller:
    import nutpie

    def call(seed: int) -> Called:
        trace = nutpie.sample(
            compiled, seed=seed, **lengths(job.settings), **tuning(job.settings, nutpie.__version__)
        )
        return Called.of_chains(job, to_draws(trace["posterior"]), lambda: trace["sample_stats"]["diverging"])

    return call


def sampler(job: Job, started_at: Callable[[Arrays], Any], to_draws: ToDraws = dict) -> Sampler:
    """`started_at` gives the compiled model for a chain's first values."""
    import nutpie

    def run(job: Job, seed: int, start: Arrays) -> Output:
        trace = nutpie.sample(
            started_at(start),
            seed=seed,
            **lengths(job.settings) | {"chains": 1},
            **tuning(job.settings, nutpie.__version__),
            save_warmup=True,
            progress_bar=False,
            max_energy_error=DIVERGENT_ENERGY,
        )
        steps = [trace[group]["n_steps"].values[0] for group in ("warmup_sample_stats", "sample_stats")]
        kept = {name: np.asarray(values)[0] for name, values in to_draws(trace["posterior"]).items()}
        return Output.of_mcmc(job, kept, np.concatenate(steps), trace["sample_stats"]["diverging"].values[0])

    short = replace(job, settings=replace(job.settings, warmup=20, draws=1))
    run(short, 0, job.example)  # the first call imports what builds the trace
    return lambda seed, start: run(job, seed, start)
