"""A model's parameters, and random values for them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pplbench.core.split import Array

# NumPy never changes this generator's streams, so a seed gives the same data, and finds its reference.
Random = np.random.RandomState


@dataclass(frozen=True)
class Parameter:
    shape: tuple[int, ...] = ()
    support: Literal["real", "positive", "simplex", "binary"] = "real"  # a simplex lies along the last axis


def random_point(rng: Random, parameters: Mapping[str, Parameter], radius: float) -> dict[str, Array]:
    """Uniform within `radius` of zero on the unconstrained scale."""
    return {name: _random_value(rng, each, radius) for name, each in parameters.items()}


def _random_value(rng: Random, parameter: Parameter, radius: float) -> Array:
    free = np.asarray(rng.uniform(-radius, radius, parameter.shape))
    match parameter.support:
        case "real":
            return free
        case "positive":
            return np.asarray(np.exp(free))
        case "simplex":
            weights = np.exp(free - free.max(axis=-1, keepdims=True))
            return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
        case "binary":
            return np.asarray(free > 0, dtype=np.int64)
