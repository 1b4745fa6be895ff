"""The right answer for one split."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pplbench.core.split import Array, Arrays


@dataclass(frozen=True, eq=False)
class LogLikelihood:
    """The log likelihood of the test set under each of several parameter values."""

    joint: Array  # (value,)
    pointwise: Array  # (value, test point)

    @classmethod
    def independent(cls, pointwise: Array) -> LogLikelihood:
        return cls(pointwise.sum(axis=1), pointwise)


@dataclass(frozen=True, eq=False)
class ExactPosterior:
    """Parameter values whose weights sum to 1: a grid, or perfect draws together with the exact answers."""

    method: str
    points: Arrays
    weights: Array
    test: LogLikelihood | None
    means: Arrays | None = None
    sds: Arrays | None = None
    predictive: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Estimator:
    """A value, and what estimates of it from `sizes` perfect, independent draws look like."""

    value: float
    se: float
    sizes: Sequence[int]
    means: Sequence[float]
    sds: Sequence[float]


@dataclass(frozen=True)
class Spread:
    """The squared distance of a draw from the mean, over all parameters at once."""

    correlations: Sequence[Sequence[float]]  # below the diagonal; they define the distance
    mean: float
    mean_se: float
    sd: float


@dataclass(frozen=True)
class Reference:
    method: str
    posterior: Mapping[str, Mapping[str, float]]  # by scalar: mean, sd, mean_se, sd_se, kurtosis
    spread: Spread | None  # None for discrete parameters
    predictive: Mapping[str, Estimator]  # "pll" and "pll_per_point", if there is a test set
