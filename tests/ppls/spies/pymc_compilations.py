"""A real adapter or sampler, which fails if PyTensor or Numba compiles anything during a chain."""

import os
import runpy

os.chdir(os.environ.get("SPY_CACHE", "."))
real = runpy.run_path(os.environ["SPY_ON"])  # first, since it sets PyTensor's flags
if sampler_file := os.environ.get("SPY_ON_SAMPLER"):
    real |= runpy.run_path(sampler_file)

from numba.core import event  # noqa: E402
from pytensor.graph.fg import FunctionGraph  # noqa: E402

graphs, make_graph = [], FunctionGraph.__init__
FunctionGraph.__init__ = lambda *given, **named: graphs.append(1) or make_graph(*given, **named)


def prepare(job):
    with event.install_recorder("numba:compile") as compiled:
        sampler = real["prepare"](job)
    assert graphs, "the listener is deaf"
    assert compiled.buffer or "SPY_CACHE" in os.environ, "a cache was warm"

    def sample(seed, start):
        graphs.clear()
        with event.install_recorder("numba:compile") as compiled:
            output = (real["prepare"](job) if "SPY_SABOTAGE" in os.environ else sampler)(seed, start)
        assert graphs + compiled.buffer == [], "PyMC compiled inside the clock"
        return output

    return sample
