from types import SimpleNamespace

import pyro
import pyro.distributions as dist


def model(data: SimpleNamespace) -> None:
    alpha = pyro.sample("alpha", dist.Normal(0.0, data.alpha_scale))
    beta = pyro.sample("beta", dist.Normal(data.beta_loc, data.beta_scale).expand([data.k]).to_event(1))
    nu = pyro.sample("nu", dist.Gamma(data.nu_shape, 1 / data.nu_scale))
    sigma = pyro.sample("sigma", dist.Exponential(1 / data.sigma_mean))
    # On the residuals, since a vector of means would make the gamma functions run once a row.
    pyro.factor("y", dist.StudentT(nu, 0.0, sigma).log_prob(data.y - alpha - data.X @ beta).sum())
