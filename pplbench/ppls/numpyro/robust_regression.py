from types import SimpleNamespace

import numpyro
import numpyro.distributions as dist


def model(data: SimpleNamespace) -> None:
    alpha = numpyro.sample("alpha", dist.Normal(0, data.alpha_scale))
    beta = numpyro.sample("beta", dist.Normal(data.beta_loc, data.beta_scale).expand([data.k]).to_event(1))
    nu = numpyro.sample("nu", dist.Gamma(data.nu_shape, 1 / data.nu_scale))
    sigma = numpyro.sample("sigma", dist.Exponential(1 / data.sigma_mean))
    # On the residuals, since a vector of means would make the gamma functions run once a row.
    numpyro.sample("residuals", dist.StudentT(nu, 0, sigma), obs=data.y - alpha - data.X @ beta)
