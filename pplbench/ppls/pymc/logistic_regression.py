from types import SimpleNamespace

import pymc as pm


def model(data: SimpleNamespace) -> None:
    alpha = pm.Normal("alpha", 0, data.alpha_scale)
    beta = pm.Normal("beta", data.beta_loc, data.beta_scale, shape=data.k)
    pm.Bernoulli("y", logit_p=alpha + data.X @ beta, observed=data.y)
