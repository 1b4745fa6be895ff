from types import SimpleNamespace

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist


def model(data: SimpleNamespace) -> None:
    size = data.num_categories
    prev = numpyro.sample("prev", dist.Dirichlet(jnp.full(size, 1 / size)))
    confusion = numpyro.sample("confusion_matrix", dist.Dirichlet(data.a).expand([data.k, size]).to_event(2))
    by_label = jnp.log(confusion).swapaxes(1, 2).reshape(-1, size)
    numpyro.factor(
        "labels", jnp.log(jnp.exp(by_label[data.labelers * size + data.labels].sum(1)) @ prev).sum()
    )
