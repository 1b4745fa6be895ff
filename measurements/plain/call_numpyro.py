from functools import cache
from types import SimpleNamespace

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS
from serve import serve, task

numpyro.enable_x64()
data = SimpleNamespace(**task.stan_data)
sigma, y = np.array(data.sigma), np.array(data.y)


def model(sigma: np.ndarray, y: np.ndarray) -> None:
    mu = numpyro.sample("mu", dist.Normal(0, data.mu_scale))
    tau = numpyro.sample("tau", dist.HalfCauchy(data.tau_scale))
    with numpyro.plate("schools", data.n):
        z = numpyro.sample("z", dist.Normal(0, 1))
        numpyro.sample("y", dist.Normal(mu + tau * z, sigma), obs=y)


@cache
def mcmc() -> MCMC:
    lengths = {"num_warmup": task.warmup, "num_samples": task.draws, "num_chains": task.chains}
    return MCMC(NUTS(model), **lengths)


def fit(seed: int) -> object:
    mcmc().run(jax.random.PRNGKey(seed), sigma, y)
    return jax.device_get(mcmc().get_samples())


serve(fit)
