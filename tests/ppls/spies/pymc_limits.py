"""PyMC's file for calls, which fails unless each iteration keeps to the cell's max_depth and threads."""

import multiprocessing
from functools import partial

from pplbench.ppls.pymc import call

# isort: split
import pymc as pm
from threadpoolctl import threadpool_info


def define(job):
    def check(draw, **_):
        assert draw.stats[0]["depth"] <= job.settings.max_depth
        assert {each["num_threads"] for each in threadpool_info()} == {job.settings.threads}

    # PyMC limits BLAS only where it does not fork, as on macOS.
    pm.sample = partial(pm.sample, callback=check, mp_ctx=multiprocessing.get_context("spawn"))
    return call.define(job)
