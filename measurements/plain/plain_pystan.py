import dataclasses
import os
import shutil
from pathlib import Path

import stan
from serve import serve, task

os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))  # fewer switches between its two processes
shutil.copytree(task.build, "cache")  # the suite's build; no seed comes twice, so no fit is replayed
os.environ["XDG_CACHE_HOME"] = str(Path("cache").absolute())
model = stan.build(Path(task.program).read_text(), data=task.stan_data)


def fit(seed: int) -> object:
    seeded = dataclasses.replace(model, random_seed=seed)
    return seeded.sample(num_chains=1, num_warmup=task.warmup, num_samples=task.draws, refresh=0)["rho"]


serve(fit)
