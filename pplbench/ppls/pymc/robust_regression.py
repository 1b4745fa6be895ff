from types import SimpleNamespace

import pymc as pm


def model(data: SimpleNamespace) -> None:
    alpha = pm.Normal("alpha", 0, data.alpha_scale)
    beta = pm.Normal("beta", data.beta_loc, data.beta_scale, shape=data.k)
    nu = pm.Gamma("nu", alpha=data.nu_shape, beta=1 / data.nu_scale)
    sigma = pm.Exponential("sigma", scale=data.sigma_mean)
    pm.StudentT("y", nu=nu, mu=alpha + data.X @ beta, sigma=sigma, observed=data.y)
