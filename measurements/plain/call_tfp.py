from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import jax
import numpy as np
from serve import serve, task
from tensorflow_probability.substrates import jax as tfp

jax.config.update("jax_enable_x64", True)
tfd, f64, data = tfp.distributions, np.float64, SimpleNamespace(**task.stan_data)


def joint() -> Iterator[Any]:
    mu = yield tfd.Normal(0, f64(data.mu_scale), name="mu")
    tau = yield tfd.HalfCauchy(0, f64(data.tau_scale), name="tau")
    z = yield tfd.Normal(np.zeros(data.n), 1, name="z")
    yield tfd.Normal(mu + tau * z, np.array(data.sigma), name="y")


@jax.jit
def fit(key: Any) -> Any:
    return tfp.experimental.mcmc.windowed_adaptive_nuts(
        task.draws,
        tfd.JointDistributionCoroutineAutoBatched(joint),
        n_chains=task.chains,
        num_adaptation_steps=task.warmup,
        dual_averaging_kwargs={"target_accept_prob": 0.8},
        seed=key,
        y=np.array(data.y),
    )


serve(lambda seed: jax.device_get(fit(jax.random.PRNGKey(seed))))
