from types import SimpleNamespace
from typing import Any

import jax.numpy as jnp
from tensorflow_probability.substrates.jax import distributions as tfd


def model(data: SimpleNamespace) -> Any:
    def joint() -> Any:
        alpha = yield tfd.Normal(0, data.alpha_scale, name="alpha")
        beta = yield tfd.Normal(jnp.full(data.k, data.beta_loc), data.beta_scale, name="beta")
        yield tfd.Bernoulli(logits=alpha + data.X @ beta, dtype=jnp.int64, name="y")

    return tfd.JointDistributionCoroutineAutoBatched(joint).experimental_pin(y=data.y)
