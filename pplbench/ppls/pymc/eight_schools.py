from types import SimpleNamespace

import pymc as pm


def model(data: SimpleNamespace) -> None:
    mu = pm.Normal("mu", 0, data.mu_scale)
    tau = pm.HalfCauchy("tau", data.tau_scale)
    z = pm.Normal("z", 0, 1, shape=data.n)
    pm.Normal("y", mu + tau * z, data.sigma, observed=data.y)
