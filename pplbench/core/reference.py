"""The right answer for one split."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pplbench.core.split import Array, Arrays


@dataclass(frozen=True, eq=False)
class LogLikelihood:
    """The log likelihood of the test set under each of several parameter values."""

    joint: Array  # (value,)
    pointwise: Array  # (value, test point)


@dataclass(frozen=True, eq=False)
class WeightedPoints:
    """A posterior as parameter values whose weights sum to 1."""

    method: str
    points: Arrays
    weights: Array
    test: LogLikelihood | None


@dataclass(frozen=True)
class Estimator:
    """A true value, and what estimates of it from `sizes` perfect, independent draws look like."""

    value: float
    sizes: Sequence[int]
    means: Sequence[float]
    sds: Sequence[float]


@dataclass(frozen=True)
class Reference:
    method: str
    posterior: Mapping[str, Mapping[str, float]]  # {scalar: {"mean": ..., "sd": ...}}
    predictive: Mapping[str, Estimator]  # "pll" and "pll_per_point", if there is a test set
