"""A program's compiled ways between its parameters and PyMC's points."""

from collections.abc import Iterable
from typing import Any

import numpy as np

import pplbench.ppls.pymc.terms  # noqa: F401
from pplbench.core.split import Array, Arrays
from pplbench.ppls.contract import Job

# isort: split
import pymc as pm
import pytensor
from pymc.backends.ndarray import NDArray

# For functions that are called only a few times. Without its rewrites, a log of a sigmoid overflows.
UNCOMPILED = pytensor.compile.get_mode("FAST_COMPILE").including("canonicalize", "stabilize")
Point = dict[str, Array]  # unconstrained, by PyMC's own names


class CompiledProgram:
    def __init__(self, job: Job) -> None:
        with pm.Model(check_bounds=False) as self.model:
            job.python_model(np.asarray)()
        self._variables = self.model.free_RVs
        transforms = [self.model.rvs_to_transforms[each] for each in self._variables]
        free = [
            transform.forward(each, *each.owner.inputs) if transform else each.copy()
            for each, transform in zip(self._variables, transforms, strict=True)
        ]
        self._unconstrain = pytensor.function(self._variables, free, mode=UNCOMPILED)

    def point(self, values: Arrays) -> Point:
        free = self._unconstrain(*(values[each.name] for each in self._variables))
        return {each.name: value for each, value in zip(self.model.value_vars, free, strict=True)}

    def trace(self, example: Point) -> Any:
        """An empty trace, whose copies share its compiled way back to the parameters."""
        return NDArray(model=self.model, test_point=example)


Program = CompiledProgram  # its released name, which added samplers may import


def like(trace: Any, length: int, statistics: Iterable[Any] | None = None) -> Any:
    shared = {name: getattr(trace, name) for name in ("model", "vars", "fn", "var_shapes", "var_dtypes")}
    fresh = NDArray(**shared)
    fresh.setup(length, 0, statistics)
    return fresh
