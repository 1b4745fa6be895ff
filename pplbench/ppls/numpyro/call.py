"""NumPyro as its tutorials call it: `MCMC(...).run` and `SVI.run`."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpyro
from numpyro.infer import HMC, MCMC, NUTS, SVI, DiscreteHMCGibbs, Trace_ELBO, init_to_uniform
from numpyro.infer.autoguide import AutoMultivariateNormal, AutoNormal

import pplbench.ppls.jax_terms  # noqa: F401
from pplbench.core.settings import Settings
from pplbench.ppls.contract import Called, Caller, Job
from pplbench.ppls.jax_compilations import compilations as compilations


def define(job: Job) -> Caller:
    return (_svi if job.settings.variational else _mcmc)(job, job.python_model(jnp.asarray))


def _mcmc(job: Job, model: Callable[[], Any]) -> Caller:
    settings = job.settings
    mcmc = MCMC(
        _kernel(model, settings),
        num_warmup=settings.warmup,
        num_samples=settings.draws,
        num_chains=settings.chains,
        chain_method="sequential",
        progress_bar=False,
    )

    def call(seed: int) -> Called:
        mcmc.run(jax.random.PRNGKey(seed))
        return Called.of_chains(
            job, mcmc.get_samples(group_by_chain=True), lambda: mcmc.get_extra_fields(True).get("diverging")
        )

    return call


def _kernel(model: Callable[[], Any], settings: Settings) -> Any:
    if settings.algorithm == "gibbs":
        return DiscreteHMCGibbs(NUTS(model))
    common = {"step_size": settings.step_size, "init_strategy": init_to_uniform(radius=settings.init_radius)}
    if settings.algorithm == "nuts":
        return NUTS(
            model, max_tree_depth=settings.max_depth, target_accept_prob=settings.target_accept, **common
        )
    fixed = {"adapt_step_size": False, "adapt_mass_matrix": False, "trajectory_length": None}
    return HMC(model, num_steps=settings.leapfrog_steps, **fixed, **common)


def _svi(job: Job, model: Callable[[], Any]) -> Caller:
    settings = job.settings
    family = AutoNormal if settings.algorithm == "advi" else AutoMultivariateNormal
    guide = family(model, init_loc_fn=init_to_uniform(radius=settings.init_radius))
    svi = SVI(model, guide, numpyro.optim.Adam(settings.learning_rate), Trace_ELBO(settings.elbo_samples))

    def call(seed: int) -> Called:
        fit_key, draw_key = jax.random.split(jax.random.PRNGKey(seed))
        fitted = svi.run(fit_key, settings.iterations, progress_bar=False)
        return Called.of_fit(
            job, guide.sample_posterior(draw_key, fitted.params, sample_shape=(settings.draws,))
        )

    return call
