from types import SimpleNamespace
from typing import Any

import jax.numpy as jnp
from tensorflow_probability.substrates.jax import distributions as tfd


def model(data: SimpleNamespace) -> Any:
    def joint() -> Any:
        mu = yield tfd.Normal(0, data.mu_scale, name="mu")
        tau = yield tfd.HalfCauchy(0, data.tau_scale, name="tau")
        z = yield tfd.Normal(jnp.zeros(data.n), 1, name="z")
        yield tfd.Normal(mu + tau * z, data.sigma, name="y")

    return tfd.JointDistributionCoroutineAutoBatched(joint).experimental_pin(y=data.y)
