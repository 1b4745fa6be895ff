"""Pyro as its tutorials call it: `MCMC(...).run`, and a loop of `SVI.step`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyro
import torch
from pyro.infer import HMC, MCMC, NUTS, SVI, Predictive, Trace_ELBO
from pyro.infer.autoguide import AutoMultivariateNormal, AutoNormal, init_to_uniform

from pplbench.ppls.contract import Called, Caller, Job

torch.set_default_dtype(torch.float64)


def define(job: Job) -> Caller:
    return (_svi if job.settings.variational else _mcmc)(job, job.python_model(torch.as_tensor))


def _mcmc(job: Job, model: Callable[[], Any]) -> Caller:
    settings = job.settings
    common = {"step_size": settings.step_size, "init_strategy": init_to_uniform(radius=settings.init_radius)}
    if settings.algorithm == "nuts":
        kernel = NUTS(
            model, max_tree_depth=settings.max_depth, target_accept_prob=settings.target_accept, **common
        )
    else:
        fixed = {"adapt_step_size": False, "adapt_mass_matrix": False}
        kernel = HMC(model, trajectory_length=settings.path_length, **fixed, **common)
    # Pyro counts the machine's cores, not ours. Told of one, it runs the chains in turn in this process.
    torch.multiprocessing.cpu_count = lambda: 1
    mcmc = MCMC(
        kernel,
        num_samples=settings.draws,
        warmup_steps=settings.warmup,
        num_chains=settings.chains,
        disable_progbar=True,
    )

    def diverging() -> Any:
        return np.array(
            [np.isin(range(settings.draws), chain) for chain in mcmc.diagnostics()["divergences"].values()]
        )

    def call(seed: int) -> Called:
        pyro.set_rng_seed(seed)
        mcmc.run()
        return Called.of_chains(job, mcmc.get_samples(group_by_chain=True), diverging)

    return call


def _svi(job: Job, model: Callable[[], Any]) -> Caller:
    settings = job.settings
    family = AutoNormal if settings.algorithm == "advi" else AutoMultivariateNormal

    def call(seed: int) -> Called:
        # A guide and an optimiser hold the last fit, so each fit needs new ones.
        pyro.set_rng_seed(seed)
        pyro.clear_param_store()
        guide = family(model, init_loc_fn=init_to_uniform(radius=settings.init_radius))
        svi = SVI(
            model, guide, pyro.optim.Adam({"lr": settings.learning_rate}), Trace_ELBO(settings.elbo_samples)
        )
        for _ in range(settings.iterations):
            svi.step()
        draws = Predictive(model, guide=guide, num_samples=settings.draws, return_sites=list(job.shapes))()
        return Called.of_fit(
            job, {name: draws[name].reshape(-1, *shape) for name, shape in job.shapes.items()}
        )

    return call
