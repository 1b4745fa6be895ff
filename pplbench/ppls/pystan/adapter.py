import dataclasses
import os
import shutil
import sys
from pathlib import Path
from typing import Any

import httpstan.cache
import numpy as np
import stan

from pplbench.ppls.contract import Job, Output, Sampler


def build(job: Job) -> None:
    _load(job, job.build)


def prepare(job: Job) -> Sampler:
    settings = job.settings
    if sys.platform == "linux":
        # httpstan's reader shares the sampler's core here. Without this it takes the core at every row.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    # PyStan keeps seeded fits beside the build and replays them, so this child gets a cache of its own.
    cache = job.scratch / "cache"
    shutil.copytree(job.build, cache, copy_function=os.symlink)
    model = _load(job, cache)
    saved_fits = httpstan.cache.model_directory(model.model_name) / "fits"

    def run(seed: int, warmup: int, draws: int) -> Any:
        if saved_fits.exists():
            shutil.rmtree(saved_fits)
        return dataclasses.replace(model, random_seed=seed).sample(
            num_chains=1,
            num_warmup=warmup,
            num_samples=draws,
            num_thin=1,
            save_warmup=True,
            init_radius=settings.init_radius,
            stepsize=settings.step_size,
            stepsize_jitter=0,
            max_depth=settings.max_depth,
            delta=settings.target_accept,
            refresh=0,
        )

    def sample(seed: int) -> Output:
        fit = run(seed, settings.warmup, settings.draws)
        draws = {
            name: np.moveaxis(fit[name], -1, 0).reshape(-1, *shape) for name, shape in job.shapes.items()
        }
        return Output.of_mcmc(job, draws, fit["n_leapfrog__"].ravel(), fit["divergent__"].ravel())

    run(seed=0, warmup=1, draws=1)  # the first fit starts httpstan's worker processes
    return sample


def _load(job: Job, cache: Path) -> Any:
    os.environ["XDG_CACHE_HOME"] = os.environ["HOME"] = str(cache)  # macOS derives the cache from HOME
    return stan.build(job.program.read_text(), data=dict(job.data))
