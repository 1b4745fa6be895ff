"""A program's compiled ways between its parameters and PyMC's points."""

from collections.abc import Callable
from typing import Any

import numpy as np

import pplbench.ppls.pymc.empty_caches  # noqa: F401
from pplbench.core.split import Array, Arrays
from pplbench.ppls.contract import Job
from pplbench.ppls.pymc.model import model_of

# isort: split
import pymc as pm
import pytensor

# For functions that are called only a few times. Without its rewrites, a log of a sigmoid overflows.
UNCOMPILED = pytensor.compile.get_mode("FAST_COMPILE").including("canonicalize", "stabilize")
Point = dict[str, Array]  # unconstrained, by PyMC's own names


class CompiledProgram:
    def __init__(self, job: Job) -> None:
        self.model = model_of(job)
        self.model.check_bounds &= bool(self.model.discrete_value_vars)  # only those can leave their bounds
        self._variables = self.model.free_RVs
        transforms = [self.model.rvs_to_transforms[each] for each in self._variables]
        free = [
            transform.forward(each, *each.owner.inputs) if transform else each.copy()
            for each, transform in zip(self._variables, transforms, strict=True)
        ]
        self._unconstrain = pytensor.function(self._variables, free, mode=UNCOMPILED)

    def point(self, values: Arrays) -> Point:
        free = self._unconstrain(*(_as_type_of(each, values[each.name]) for each in self._variables))
        return {each.name: value for each, value in zip(self.model.value_vars, free, strict=True)}

    def vector(self, values: Arrays) -> Array:
        return np.concatenate([np.ravel(value) for value in self.point(values).values()])

    def density(self, example: Arrays) -> Callable[[Array], Any]:
        """From a `vector` to the log density and its gradient, as PyMC's leapfrog calls it."""
        function = self.model.logp_dlogp_function(ravel_inputs=True, initial_point=self.point(example))
        function.trust_input = True
        function.set_extra_values({})
        evaluate: Callable[[Array], Any] = function._pytensor_function
        return evaluate

    def constrainer(self, example: Arrays) -> Callable[[Array], Arrays]:
        """The inverse of `vector`, compiled for many rows at once."""
        values = self.model.replace_rvs_by_values(self._variables)
        values, vector = pm.pytensorf.join_nonshared_inputs(
            self.point(example), values, self.model.value_vars
        )
        rows = pytensor.tensor.matrix(dtype=vector.dtype)
        constrain = pytensor.function([rows], pytensor.graph.vectorize_graph(values, {vector: rows}))
        constrain(self.vector(example)[None])  # Numba compiles on the first call
        names = [each.name for each in self._variables]
        return lambda vectors: dict(zip(names, constrain(vectors), strict=True))

    def trace(self, example: Point) -> Any:
        """An empty trace, whose copies share its compiled way back to the parameters."""
        return pm.backends.NDArray(model=self.model, test_point=example)


def _as_type_of(variable: Any, value: Array) -> Array:
    return value if variable.dtype.startswith("float") else np.asarray(np.rint(value), variable.dtype)


class Counted:
    """A function that counts its calls."""

    def __init__(self, function: Callable[[Array], Any]) -> None:
        self._function, self.calls = function, 0

    def __call__(self, vector: Array) -> Any:
        self.calls += 1
        return self._function(vector)
