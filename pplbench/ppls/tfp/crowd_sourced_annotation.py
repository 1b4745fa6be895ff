from types import SimpleNamespace
from typing import Any

import jax.numpy as jnp
from tensorflow_probability.substrates.jax import distributions as tfd
from tensorflow_probability.substrates.jax import experimental


def model(data: SimpleNamespace) -> Any:
    size = data.num_categories

    def joint() -> Any:
        prev = yield tfd.Dirichlet(jnp.full(size, 1 / size, jnp.float64), name="prev")
        confusion = yield tfd.Dirichlet(
            jnp.broadcast_to(data.a, (data.k, size, size)), name="confusion_matrix"
        )
        by_label = jnp.log(confusion).swapaxes(1, 2).reshape(-1, size)
        log_likelihood = jnp.log(jnp.exp(by_label[data.labelers * size + data.labels].sum(1)) @ prev).sum()
        yield experimental.distributions.IncrementLogProb(log_likelihood, name="labels")

    return tfd.JointDistributionCoroutineAutoBatched(joint).experimental_pin(labels=jnp.zeros(0))
