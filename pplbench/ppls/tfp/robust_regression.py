from types import SimpleNamespace
from typing import Any

import jax.numpy as jnp
from tensorflow_probability.substrates.jax import bijectors as tfb
from tensorflow_probability.substrates.jax import distributions as tfd


def model(data: SimpleNamespace) -> Any:
    def joint() -> Any:
        alpha = yield tfd.Normal(0, data.alpha_scale, name="alpha")
        beta = yield tfd.Normal(jnp.full(data.k, data.beta_loc), data.beta_scale, name="beta")
        # A plain Gamma or Exponential would be sampled through softplus; the other PPLs use exp.
        nu = yield tfb.Exp()(tfd.ExpGamma(data.nu_shape, 1 / data.nu_scale), name="nu")
        sigma = yield tfb.Exp()(tfd.ExpGamma(1, 1 / data.sigma_mean), name="sigma")
        yield tfd.StudentT(nu, alpha + data.X @ beta, sigma, name="y")

    return tfd.JointDistributionCoroutineAutoBatched(joint).experimental_pin(y=data.y)
