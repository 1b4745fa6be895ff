from types import SimpleNamespace

import pyro
import pyro.distributions as dist
import torch


def model(data: SimpleNamespace) -> None:
    alpha = pyro.sample("alpha", dist.LogNormal(data.alpha_loc, data.alpha_scale))
    rho = pyro.sample("rho", dist.LogNormal(data.rho_loc, data.rho_scale))
    sigma = pyro.sample("sigma", dist.LogNormal(data.sigma_loc, data.sigma_scale))
    distances = (data.x[:, None] - data.x).square().sum(-1)
    covariance = alpha**2 * torch.exp(-0.5 / rho**2 * distances) + sigma**2 * torch.eye(data.n)
    pyro.sample("y", dist.MultivariateNormal(torch.zeros(data.n), covariance), obs=data.y)
