from typing import Any

import jax
import jax.numpy as jnp
import optax
from tensorflow_probability.substrates import jax as tfp

from pplbench.core.settings import Settings
from pplbench.ppls.contract import ADVI_INITIAL_SCALE, DIVERGENT_ENERGY, Job, Sampler
from pplbench.ppls.jax_sampler import compile_sampler


def prepare(job: Job) -> Sampler:
    algorithm = {"advi": _advi, "hmc": _hmc, "nuts": _nuts}[job.settings.algorithm]
    target = job.python_model(jnp.asarray)()

    def fit(key: Any) -> Any:
        start_key, fit_key = jax.random.split(key)
        return algorithm(target, job.settings, _start(target, job.settings, start_key), fit_key)

    return compile_sampler(job, fit)


def _start(target: Any, settings: Settings, key: Any) -> Any:
    bijector = target.experimental_default_event_space_bijector()
    shapes = bijector.inverse_event_shape(target.event_shape)
    keys = jax.random.split(key, len(shapes))
    radius = settings.init_radius
    parts = (
        jax.random.uniform(k, tuple(s), minval=-radius, maxval=radius)
        for k, s in zip(keys, shapes, strict=True)
    )
    return bijector.forward(type(shapes)(*parts))


def _nuts(target: Any, settings: Settings, start: Any, key: Any) -> Any:
    draws, (steps, diverging) = tfp.experimental.mcmc.windowed_adaptive_nuts(
        settings.draws,
        target,
        n_chains=[],  # no batch axis
        num_adaptation_steps=settings.warmup,
        current_state=start,
        init_step_size=jnp.float64(settings.step_size),
        dual_averaging_kwargs={"target_accept_prob": settings.target_accept},
        max_tree_depth=settings.max_depth,
        max_energy_diff=DIVERGENT_ENERGY,
        trace_fn=lambda _state, _bijector, _adapting, step: (step.leapfrogs_taken, step.has_divergence),
        discard_tuning=False,
        seed=key,
    )
    return draws._asdict(), steps, diverging


def _hmc(target: Any, settings: Settings, start: Any, key: Any) -> Any:
    kernel = tfp.mcmc.TransformedTransitionKernel(
        tfp.mcmc.HamiltonianMonteCarlo(
            target.unnormalized_log_prob, jnp.float64(settings.step_size), settings.leapfrog_steps
        ),
        target.experimental_default_event_space_bijector(),
    )
    draws, log_accept_ratio = tfp.mcmc.sample_chain(
        settings.draws,
        start,
        kernel=kernel,
        num_burnin_steps=settings.warmup,
        trace_fn=lambda _state, step: step.inner_results.log_accept_ratio,
        seed=key,
    )
    steps = jnp.full(settings.warmup + settings.draws, settings.leapfrog_steps)
    return draws._asdict(), steps, ~(log_accept_ratio > -DIVERGENT_ENERGY)


def _advi(target: Any, settings: Settings, start: Any, key: Any) -> Any:
    init_key, fit_key, draw_key = jax.random.split(key, 3)
    bijector = target.experimental_default_event_space_bijector()
    initial = jax.tree.map(
        lambda loc: {"loc": loc, "scale": jnp.full_like(loc, ADVI_INITIAL_SCALE)}, bijector.inverse(start)
    )
    init, surrogate = tfp.experimental.vi.build_factored_surrogate_posterior_stateless(
        target.event_shape, bijector, initial_parameters=initial, dtype=jnp.float64
    )
    fitted, _ = tfp.vi.fit_surrogate_posterior_stateless(
        target.unnormalized_log_prob,
        surrogate,
        init(init_key),
        optax.adam(settings.learning_rate),
        settings.iterations,
        sample_size=settings.elbo_samples,
        seed=fit_key,
    )
    return surrogate(*fitted).sample(settings.draws, seed=draw_key)._asdict()
