"""The real adapter, which fails if a chain comes back without Stan having been called."""

import os
import runpy
import shutil

from httpstan import services_stub

real = runpy.run_path(os.environ["SPY_ON"])
calls, call_stan = [], services_stub.call


def counted(*arguments, **options):
    calls.append(arguments)
    return call_stan(*arguments, **options)


services_stub.call = counted
if "SPY_SABOTAGE" in os.environ:
    shutil.rmtree = lambda _path: None


def prepare(job):
    sampler = real["prepare"](job)

    def sample(seed, start):
        calls.clear()
        output = sampler(seed, start)
        assert len(calls) == 1, "PyStan replayed a fit"
        return output

    return sample
