"""A compiled loop of gradients, for the PPLs that run on JAX."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from pplbench.core.split import Array, Arrays
from pplbench.ppls.contract import GradientLoop


def compile_loop(set_up: Callable[[Any], tuple[Any, Callable[[Any], Any]]], point: Arrays) -> GradientLoop:
    """The loop is inside the compiled program, as a sampler's is, so no gradient pays for a call from Python.

    `set_up` takes the point. It returns that point unconstrained, and a function from an unconstrained
    point to the log density and its gradient.
    """

    def loop(point: Any, count: Any, zero: Any) -> Any:
        start, evaluate = set_up(point)

        def step(_index: Any, state: Any) -> Any:
            position, value, gradient = state
            # XLA cannot know that `zero` is 0, so each step needs the last one's results and none is skipped.
            position = jax.tree.map(lambda x, slope: x + zero * (slope + value), position, gradient)
            return position, *evaluate(position)

        return jax.lax.fori_loop(0, count, step, (start, zero, jax.tree.map(jnp.zeros_like, start)))[1:]

    zero = np.zeros((), np.result_type(*point.values()))
    compiled = jax.jit(loop).lower(point, np.int32(0), zero).compile()

    def run(count: int) -> tuple[float, Array]:
        value, gradient = jax.device_get(compiled(point, np.int32(count), zero))  # this waits for JAX
        return float(value), np.concatenate([np.ravel(part) for part in jax.tree.leaves(gradient)])

    return run
