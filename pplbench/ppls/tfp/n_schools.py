from types import SimpleNamespace
from typing import Any

import jax.numpy as jnp
from tensorflow_probability.substrates.jax import distributions as tfd


def model(data: SimpleNamespace) -> Any:
    def effects(group: str, scale: float, *shape: int) -> Any:
        sigma = yield tfd.HalfCauchy(0, scale, name=f"sigma_{group}")
        return (yield tfd.Normal(jnp.zeros(shape), sigma, name=f"beta_{group}"))

    def joint() -> Any:
        baseline = yield tfd.StudentT(data.dof_baseline, 0, data.scale_baseline, name="beta_baseline")
        state = yield from effects("state", data.scale_state, data.num_states)
        district = yield from effects(
            "district", data.scale_district, data.num_states, data.num_districts_per_state
        )
        kind = yield from effects("type", data.scale_type, data.num_types)
        by_place = baseline + state[:, None] + district
        yield tfd.Normal(by_place[data.state, data.district] + kind[data.type], data.sigma, name="y")

    return tfd.JointDistributionCoroutineAutoBatched(joint).experimental_pin(y=data.y)
