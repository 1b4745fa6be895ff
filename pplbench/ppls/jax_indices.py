"""JAX takes an index past the end of an array for the last one, which would give a wrong posterior."""

from collections.abc import Callable
from typing import Any

import jax
from jax.experimental import checkify

from pplbench.core.split import Arrays


def overrun(function: Callable[[Any], Any], point: Arrays) -> bool:
    error, _ = jax.jit(checkify.checkify(function, errors=checkify.index_checks))(point)
    return error.get() is not None
