from types import SimpleNamespace

import pyro
import pyro.distributions as dist
import torch


def model(data: SimpleNamespace) -> None:
    mu = pyro.sample("mu", dist.Normal(0.0, data.mu_scale))
    tau = pyro.sample("tau", dist.HalfCauchy(data.tau_scale))
    z = pyro.sample("z", dist.Normal(torch.zeros(data.n), 1.0).to_event(1))
    pyro.sample("y", dist.Normal(mu + tau * z, data.sigma).to_event(1), obs=data.y)
