import os
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from serve import serve, task

os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={Path.cwd()}"  # a cold cache
os.environ["NUMBA_CACHE_DIR"] = str(Path.cwd())

import pymc as pm

data = SimpleNamespace(**task.stan_data)


@cache
def model() -> pm.Model:
    with pm.Model() as schools:
        mu, tau = pm.Normal("mu", 0, data.mu_scale), pm.HalfCauchy("tau", data.tau_scale)
        z = pm.Normal("z", 0, 1, shape=data.n)
        pm.Normal("y", mu + tau * z, data.sigma, observed=data.y)
    return schools


def fit(seed: int) -> object:
    lengths = {"draws": task.draws, "tune": task.warmup, "chains": task.chains}
    with model():
        return pm.sample(**lengths, cores=1, random_seed=seed, nuts_sampler=task.sampler)


serve(fit)
