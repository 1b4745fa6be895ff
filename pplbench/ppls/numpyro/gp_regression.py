from types import SimpleNamespace

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist


def model(data: SimpleNamespace) -> None:
    alpha = numpyro.sample("alpha", dist.LogNormal(data.alpha_loc, data.alpha_scale))
    rho = numpyro.sample("rho", dist.LogNormal(data.rho_loc, data.rho_scale))
    sigma = numpyro.sample("sigma", dist.LogNormal(data.sigma_loc, data.sigma_scale))
    distances = jnp.square(data.x[:, None] - data.x).sum(-1)
    covariance = alpha**2 * jnp.exp(-0.5 / rho**2 * distances) + sigma**2 * jnp.eye(data.n)
    numpyro.sample("y", dist.MultivariateNormal(jnp.zeros(data.n), covariance), obs=data.y)
