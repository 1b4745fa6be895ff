from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpyro
from numpyro.infer import HMC, MCMC, NUTS, SVI, Trace_ELBO, init_to_uniform
from numpyro.infer.autoguide import AutoNormal

from pplbench.core.settings import Settings
from pplbench.ppls.contract import ADVI_INITIAL_SCALE, Job, Sampler
from pplbench.ppls.jax_sampler import compile_sampler


def prepare(job: Job) -> Sampler:
    numpyro.enable_validation(False)
    fit = _advi if job.settings.variational else _mcmc
    return compile_sampler(job, partial(fit, job.python_model(jnp.asarray), job.settings))


def _mcmc(model: Callable[[], Any], settings: Settings, key: Any) -> Any:
    mcmc = MCMC(
        _kernel(model, settings),
        num_warmup=settings.warmup,
        num_samples=settings.draws,
        num_chains=1,
        thinning=1,
        progress_bar=False,
    )
    # `run` alone drops the warm-up's step counts, and `warmup` then `run` compiles the sampler twice.
    mcmc._set_collection_params(lower=0)
    mcmc.run(key, extra_fields=("num_steps", "diverging"))
    fields = mcmc.get_extra_fields()
    return mcmc.get_samples(), fields["num_steps"], fields["diverging"]


def _kernel(model: Callable[[], Any], settings: Settings) -> Any:
    nuts = settings.algorithm == "nuts"
    common = {
        "step_size": settings.step_size,
        "adapt_step_size": nuts,
        "adapt_mass_matrix": nuts,
        "dense_mass": False,
        "init_strategy": init_to_uniform(radius=settings.init_radius),
    }
    if nuts:
        return NUTS(
            model, max_tree_depth=settings.max_depth, target_accept_prob=settings.target_accept, **common
        )
    return HMC(model, num_steps=settings.leapfrog_steps, trajectory_length=None, **common)


def _advi(model: Callable[[], Any], settings: Settings, key: Any) -> Any:
    fit_key, draw_key = jax.random.split(key)
    start = init_to_uniform(radius=settings.init_radius)
    guide = AutoNormal(model, init_loc_fn=start, init_scale=ADVI_INITIAL_SCALE)
    svi = SVI(model, guide, numpyro.optim.Adam(settings.learning_rate), Trace_ELBO(settings.elbo_samples))
    fitted = svi.run(fit_key, settings.iterations, progress_bar=False)
    return guide.sample_posterior(draw_key, fitted.params, sample_shape=(settings.draws,))
