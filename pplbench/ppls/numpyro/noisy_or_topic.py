from types import SimpleNamespace

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist


def model(data: SimpleNamespace) -> None:
    # The factor holds the topics' prior, in which each depends on those before it.
    active = numpyro.sample("active", dist.Bernoulli(0.5).expand([data.num_topics]).mask(False))
    rates = data.weights[:, 0] + data.weights[:, 1:] @ active
    on = jnp.concatenate([active, data.words])
    numpyro.factor("nodes", jnp.where(on, jnp.log(-jnp.expm1(-rates)), -rates).sum())
