import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist


def model(data):
    z = numpyro.sample("z", dist.Normal().expand([3]))
    alpha = jnp.exp(data.alpha_loc + data.alpha_scale * z[0])
    rho = jnp.exp(data.rho_loc + data.rho_scale * z[1])
    sigma = jnp.exp(data.sigma_loc + data.sigma_scale * z[2])
    kernel = jnp.exp(-0.5 * jnp.square((data.x[:, None] - data.x) / rho).sum(-1))
    covariance = alpha**2 * kernel + sigma**2 * jnp.eye(data.n)
    numpyro.sample("y", dist.MultivariateNormal(0, covariance), obs=data.y)
