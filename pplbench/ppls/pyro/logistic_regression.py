from types import SimpleNamespace

import pyro
import pyro.distributions as dist


def model(data: SimpleNamespace) -> None:
    alpha = pyro.sample("alpha", dist.Normal(0.0, data.alpha_scale))
    beta = pyro.sample("beta", dist.Normal(data.beta_loc, data.beta_scale).expand([data.k]).to_event(1))
    pyro.sample("y", dist.Bernoulli(logits=alpha + data.X @ beta).to_event(1), obs=data.y.double())
