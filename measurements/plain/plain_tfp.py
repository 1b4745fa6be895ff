from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from serve import serve, task
from tensorflow_probability.substrates import jax as tfp

jax.config.update("jax_enable_x64", True)
tfd, f64 = tfp.distributions, np.float64
distances, y = np.subtract.outer(task.x, task.x) ** 2, np.array(task.y)


def likelihood(alpha: Any, rho: Any, sigma: Any) -> Any:
    kernel = alpha**2 * jnp.exp(-0.5 / rho**2 * distances) + sigma**2 * np.eye(len(y))
    return tfd.MultivariateNormalTriL(scale_tril=jnp.linalg.cholesky(kernel))


priors = {name: tfd.LogNormal(f64(0), scale) for name, scale in [("alpha", 0.1), ("rho", 1), ("sigma", 1)]}
target = tfd.JointDistributionNamedAutoBatched({**priors, "y": likelihood}).experimental_pin(y=y)
bijector = target.experimental_default_event_space_bijector()


@jax.jit
def fit(seed: int) -> Any:
    key = jax.random.PRNGKey(seed)
    if task.algorithm == "nuts":
        return tfp.experimental.mcmc.windowed_adaptive_nuts(
            task.draws,
            target,
            n_chains=1,
            num_adaptation_steps=task.warmup,
            dual_averaging_kwargs={"target_accept_prob": 0.8},
            trace_fn=None,
            seed=key,
        )
    if task.algorithm == "advi":
        init, build = tfp.experimental.vi.build_factored_surrogate_posterior_stateless(
            target.event_shape, bijector, dtype=f64
        )
        fitted, _ = tfp.vi.fit_surrogate_posterior_stateless(
            target.log_prob, build, init(key), optax.adam(task.learning_rate), task.iterations, seed=key
        )
        return build(*fitted).sample(task.draws, seed=key)
    hmc = tfp.mcmc.HamiltonianMonteCarlo(
        lambda *values: target.log_prob(dict(zip(priors, values, strict=True))),
        f64(task.step_size),
        task.leapfrog_steps,
    )
    return tfp.mcmc.sample_chain(
        task.draws,
        list(jnp.exp(jax.random.uniform(key, [3], minval=-2, maxval=2))),
        kernel=tfp.mcmc.TransformedTransitionKernel(hmc, [tfp.bijectors.Exp()] * 3),
        num_burnin_steps=task.warmup,
        trace_fn=None,
        seed=key,
    )


serve(lambda seed: jax.device_get(fit(seed)))
