from types import SimpleNamespace

import numpyro
import numpyro.distributions as dist


def model(data: SimpleNamespace) -> None:
    mu = numpyro.sample("mu", dist.Normal(0, data.mu_scale))
    tau = numpyro.sample("tau", dist.HalfCauchy(data.tau_scale))
    with numpyro.plate("schools", data.n):
        z = numpyro.sample("z", dist.Normal(0, 1))
        numpyro.sample("y", dist.Normal(mu + tau * z, data.sigma), obs=data.y)
