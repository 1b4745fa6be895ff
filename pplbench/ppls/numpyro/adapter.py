from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpyro
from numpyro.infer import HMC, MCMC, NUTS, SVI, DiscreteHMCGibbs, Trace_ELBO, init_to_value
from numpyro.infer.autoguide import AutoMultivariateNormal, AutoNormal

from pplbench.core.settings import Settings
from pplbench.ppls.contract import ADVI_INITIAL_SCALE, Job, LogDensity, Sampler
from pplbench.ppls.jax_gpu import gpu as gpu
from pplbench.ppls.jax_sampler import compile_density, compile_sampler
from pplbench.ppls.numpyro import enumeration
from pplbench.ppls.numpyro.flattened import unconstrained as unconstrained

numpyro.enable_validation(False)


def prepare(job: Job) -> Sampler:
    fit = {"gibbs": _gibbs, "hmc": _hamiltonian, "nuts": _hamiltonian}.get(job.settings.algorithm, _advi)
    return compile_sampler(job, partial(fit, job.python_model(jnp.asarray), job.settings))


def log_density(job: Job) -> LogDensity:
    model = job.python_model(jnp.asarray)
    return compile_density(job, partial(enumeration.log_density, model))


def _mcmc(kernel: Any, settings: Settings) -> Any:
    return MCMC(
        kernel,
        num_warmup=settings.warmup,
        num_samples=settings.draws,
        num_chains=1,
        thinning=1,
        progress_bar=False,
    )


def _gibbs(model: Callable[[], Any], settings: Settings, key: Any, start: Any) -> Any:
    mcmc = _mcmc(DiscreteHMCGibbs(NUTS(model), random_walk=False, modified=False), settings)
    mcmc.run(key, init_params=dict(start))
    return mcmc.get_samples(), jnp.zeros(settings.warmup + settings.draws, int), None


def _hamiltonian(model: Callable[[], Any], settings: Settings, key: Any, start: Any) -> Any:
    mcmc = _mcmc(_kernel(model, settings, start), settings)
    # `run` alone drops the warm-up's step counts, and `warmup` then `run` compiles the sampler twice.
    mcmc._set_collection_params(lower=0)
    mcmc.run(key, extra_fields=("num_steps", "diverging"))
    fields = mcmc.get_extra_fields()
    return mcmc.get_samples(), fields["num_steps"], fields["diverging"]


def _kernel(model: Callable[[], Any], settings: Settings, start: Any) -> Any:
    nuts = settings.algorithm == "nuts"
    common = {
        "step_size": settings.step_size,
        "adapt_step_size": nuts,
        "adapt_mass_matrix": nuts,
        "dense_mass": settings.metric == "dense",
        "init_strategy": init_to_value(values=start),
    }
    if nuts:
        return NUTS(
            model, max_tree_depth=settings.max_depth, target_accept_prob=settings.target_accept, **common
        )
    return HMC(model, num_steps=settings.leapfrog_steps, trajectory_length=None, **common)


def _advi(model: Callable[[], Any], settings: Settings, key: Any, start: Any) -> Any:
    fit_key, draw_key = jax.random.split(key)
    family = AutoNormal if settings.algorithm == "advi" else AutoMultivariateNormal
    guide = family(model, init_loc_fn=init_to_value(values=start), init_scale=ADVI_INITIAL_SCALE)
    svi = SVI(model, guide, numpyro.optim.Adam(settings.learning_rate), Trace_ELBO(settings.elbo_samples))
    fitted = svi.run(fit_key, settings.iterations, progress_bar=False)
    return guide.sample_posterior(draw_key, fitted.params, sample_shape=(settings.draws,))
