from types import SimpleNamespace

import pyro
import pyro.distributions as dist
import torch


def model(data: SimpleNamespace) -> None:
    def effects(group: str, scale: float, *shape: int) -> torch.Tensor:
        sigma = pyro.sample(f"sigma_{group}", dist.HalfCauchy(scale))
        return pyro.sample(f"beta_{group}", dist.Normal(0.0, sigma).expand(shape).to_event())

    baseline = pyro.sample("beta_baseline", dist.StudentT(data.dof_baseline, 0.0, data.scale_baseline))
    state = effects("state", data.scale_state, data.num_states)
    district = effects("district", data.scale_district, data.num_states, data.num_districts_per_state)
    kind = effects("type", data.scale_type, data.num_types)
    by_place = baseline + state[:, None] + district
    mean = by_place[data.state, data.district] + kind[data.type]
    pyro.sample("y", dist.Normal(mean, data.sigma).to_event(1), obs=data.y)
