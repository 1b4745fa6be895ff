"""Calls for a race. The program returns, by way, what its call does; see `USUAL`."""

import time

import numpy as np

from pplbench.ppls.contract import Called

USUAL = {"compile_s": 0, "call_s": 0.02, "shift": 0, "repeats": 1, "caches": False, "later_shift": 0}


def define(job):
    settings = job.settings
    way = next(iter({"dense", "vectorized"} & {*settings.execution.values()}), "plain")
    plan = USUAL | job.python_model(np.asarray)()[way]
    if not (cached := job.build / "cached").exists():
        time.sleep(plan["compile_s"])
    if plan["caches"]:
        cached.touch()

    shifts = iter([plan["shift"]])

    def call(seed):
        shift = next(shifts, plan["shift"] + plan["later_shift"] * (settings.draws < 1000))
        time.sleep(plan["call_s"] * (settings.warmup + settings.draws) / 2000)
        draws = np.random.default_rng(seed).normal(shift, size=(settings.chains, settings.draws))
        return Called({"x": draws.repeat(plan["repeats"], axis=1)[:, : settings.draws]})

    return call
