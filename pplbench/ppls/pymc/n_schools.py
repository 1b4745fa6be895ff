from types import SimpleNamespace

import pymc as pm


def model(data: SimpleNamespace) -> None:
    def effects(group: str, scale: float, *shape: int) -> pm.Normal:
        return pm.Normal(f"beta_{group}", 0, pm.HalfCauchy(f"sigma_{group}", scale), shape=shape)

    baseline = pm.StudentT("beta_baseline", nu=data.dof_baseline, mu=0, sigma=data.scale_baseline)
    state = effects("state", data.scale_state, data.num_states)
    district = effects("district", data.scale_district, data.num_states, data.num_districts_per_state)
    kind = effects("type", data.scale_type, data.num_types)
    by_place = (baseline + state[:, None] + district).ravel()
    mean = by_place[data.state * data.num_districts_per_state + data.district] + kind[data.type]
    pm.Normal("y", mean, data.sigma, observed=data.y)
