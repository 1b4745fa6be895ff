import dataclasses
import os
from functools import cache
from pathlib import Path

import stan
from serve import serve, task

os.environ["XDG_CACHE_HOME"] = str(Path.cwd())  # a cold cache


@cache
def posterior() -> stan.model.Model:
    return stan.build(Path(task.program).read_text(), data=task.stan_data)


def fit(seed: int) -> object:
    seeded = dataclasses.replace(posterior(), random_seed=seed)
    return seeded.sample(num_chains=task.chains, num_warmup=task.warmup, num_samples=task.draws)["z"]


serve(fit)
