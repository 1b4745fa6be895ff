import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist


def model(data):
    beta = numpyro.sample("beta", dist.Normal(0, data.scale).expand([data.k]))
    numpyro.sample("y", dist.Poisson(jnp.exp(data.X @ beta)), obs=data.y)
