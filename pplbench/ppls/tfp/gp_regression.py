from types import SimpleNamespace
from typing import Any

import jax.numpy as jnp
from tensorflow_probability.substrates.jax import distributions as tfd


def model(data: SimpleNamespace) -> Any:
    def joint() -> Any:
        alpha = yield tfd.LogNormal(data.alpha_loc, data.alpha_scale, name="alpha")
        rho = yield tfd.LogNormal(data.rho_loc, data.rho_scale, name="rho")
        sigma = yield tfd.LogNormal(data.sigma_loc, data.sigma_scale, name="sigma")
        distances = jnp.square(data.x[:, None] - data.x).sum(-1)
        covariance = alpha**2 * jnp.exp(-0.5 / rho**2 * distances) + sigma**2 * jnp.eye(data.n)
        yield tfd.MultivariateNormalTriL(scale_tril=jnp.linalg.cholesky(covariance), name="y")

    return tfd.JointDistributionCoroutineAutoBatched(joint).experimental_pin(y=data.y)
