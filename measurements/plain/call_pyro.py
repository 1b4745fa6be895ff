from functools import cache
from types import SimpleNamespace

import pyro
import pyro.distributions as dist
import torch
from pyro.infer import MCMC, NUTS
from serve import serve, task

torch.set_default_dtype(torch.float64)
data = SimpleNamespace(**task.stan_data)


def model(sigma: torch.Tensor, y: torch.Tensor) -> None:
    mu = pyro.sample("mu", dist.Normal(0.0, data.mu_scale))
    tau = pyro.sample("tau", dist.HalfCauchy(data.tau_scale))
    z = pyro.sample("z", dist.Normal(torch.zeros(data.n), 1.0).to_event(1))
    pyro.sample("y", dist.Normal(mu + tau * z, sigma).to_event(1), obs=y)


@cache
def mcmc() -> MCMC:
    """Its chains run in turn only on a machine with no more cores than chains."""
    return MCMC(NUTS(model), task.draws, task.warmup, num_chains=task.chains)


def fit(seed: int) -> object:
    pyro.set_rng_seed(seed)
    mcmc().run(torch.tensor(data.sigma), torch.tensor(data.y))
    return mcmc().get_samples()


serve(fit)
