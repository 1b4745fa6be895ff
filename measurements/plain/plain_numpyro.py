from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import HMC, MCMC, NUTS, SVI, Trace_ELBO, autoguide
from serve import serve, task

numpyro.enable_x64()
numpyro.enable_validation(False)
distances, y = np.subtract.outer(task.x, task.x) ** 2, np.array(task.y)


def model() -> None:
    alpha = numpyro.sample("alpha", dist.LogNormal(0, 0.1))
    rho = numpyro.sample("rho", dist.LogNormal(0, 1))
    sigma = numpyro.sample("sigma", dist.LogNormal(0, 1))
    kernel = alpha**2 * jnp.exp(-0.5 / rho**2 * distances) + sigma**2 * np.eye(len(y))
    numpyro.sample("y", dist.MultivariateNormal(covariance_matrix=kernel), obs=y)


@jax.jit
def fit(seed: int) -> Any:
    key = jax.random.PRNGKey(seed)
    if task.algorithm == "advi":
        guide = autoguide.AutoNormal(model)
        svi = SVI(model, guide, numpyro.optim.Adam(task.learning_rate), Trace_ELBO())
        params = svi.run(key, task.iterations, progress_bar=False).params
        return guide.sample_posterior(key, params, sample_shape=(task.draws,))
    fixed = {"adapt_step_size": False, "adapt_mass_matrix": False, "trajectory_length": None}
    kernel = (
        NUTS(model)
        if task.algorithm == "nuts"
        else HMC(model, step_size=task.step_size, num_steps=task.leapfrog_steps, **fixed)
    )
    mcmc = MCMC(kernel, num_warmup=task.warmup, num_samples=task.draws, progress_bar=False)
    mcmc.run(key)
    return mcmc.get_samples()


serve(lambda seed: jax.device_get(fit(seed)))
