from types import SimpleNamespace

import numpy as np
import pymc as pm


def model(data: SimpleNamespace) -> None:
    alpha = pm.LogNormal("alpha", data.alpha_loc, data.alpha_scale)
    rho = pm.LogNormal("rho", data.rho_loc, data.rho_scale)
    sigma = pm.LogNormal("sigma", data.sigma_loc, data.sigma_scale)
    distances = np.square(data.x[:, None] - data.x).sum(-1)
    covariance = alpha**2 * pm.math.exp(-0.5 / rho**2 * distances) + sigma**2 * np.eye(data.n)
    pm.MvNormal("y", np.zeros(data.n), cov=covariance, observed=data.y)
