from types import SimpleNamespace

import pymc as pm


def model(data: SimpleNamespace) -> None:
    # The potential holds the topics' prior, in which each depends on those before it.
    active = pm.Bernoulli("active", 0.5, shape=data.num_topics)
    rates = data.weights[:, 0] + data.weights[:, 1:] @ active
    on = pm.math.concatenate([active, data.words])
    pm.Potential("nodes", pm.math.where(on, pm.math.log1mexp(-rates), -rates).sum())
