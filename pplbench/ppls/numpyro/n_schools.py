from types import SimpleNamespace

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist


def model(data: SimpleNamespace) -> None:
    def effects(group: str, scale: float, *shape: int) -> jnp.ndarray:
        sigma = numpyro.sample(f"sigma_{group}", dist.HalfCauchy(scale))
        return numpyro.sample(f"beta_{group}", dist.Normal(0, sigma).expand(shape).to_event())

    baseline = numpyro.sample("beta_baseline", dist.StudentT(data.dof_baseline, 0, data.scale_baseline))
    state = effects("state", data.scale_state, data.num_states)
    district = effects("district", data.scale_district, data.num_states, data.num_districts_per_state)
    kind = effects("type", data.scale_type, data.num_types)
    by_place = baseline + state[:, None] + district
    with numpyro.plate("schools", data.n):
        mean = by_place[data.state, data.district] + kind[data.type]
        numpyro.sample("y", dist.Normal(mean, data.sigma), obs=data.y)
