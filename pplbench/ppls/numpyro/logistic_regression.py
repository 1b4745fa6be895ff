from types import SimpleNamespace

import numpyro
import numpyro.distributions as dist


def model(data: SimpleNamespace) -> None:
    alpha = numpyro.sample("alpha", dist.Normal(0, data.alpha_scale))
    beta = numpyro.sample("beta", dist.Normal(data.beta_loc, data.beta_scale).expand([data.k]).to_event(1))
    with numpyro.plate("rows", data.n):
        numpyro.sample("y", dist.Bernoulli(logits=alpha + data.X @ beta), obs=data.y)
