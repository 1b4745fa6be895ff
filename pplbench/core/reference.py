"""The right answer for one split."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

import numpy as np

from pplbench.core.split import Array, Arrays


@dataclass(frozen=True, eq=False)
class LogLikelihood:
    """The log likelihood of the test set under each of several parameter values."""

    joint: Array  # (value,)
    pointwise: Array  # (value, test point)

    @classmethod
    def independent(cls, pointwise: Array) -> LogLikelihood:
        return cls(pointwise.sum(axis=1), pointwise)


@dataclass
class AskedOfAProgram:
    """A test likelihood that starts a program in each call, and so is best given many draws at once."""

    pointwise: Callable[[Arrays], Array]
    test_points: int | None = None  # known after the first call

    def __call__(self, draws: Arrays) -> LogLikelihood:
        found = LogLikelihood.independent(self.pointwise(draws))
        self.test_points = found.pointwise.shape[1]
        return found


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
    skewnesses: Arrays | None = None  # by default, these two are those of the points
    kurtoses: Arrays | None = None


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


class Moments(TypedDict):
    """Of one scalar parameter, each with its Monte Carlo error."""

    mean: float
    sd: float
    mean_se: float
    sd_se: float
    skewness: NotRequired[float]  # in a reference, of a continuous parameter; b² needs it
    kurtosis: NotRequired[float]  # likewise, but always written
    quantiles: NotRequired[dict[str, float]]  # in a cell's score


@dataclass(frozen=True)
class Reference:
    method: str
    posterior: Mapping[str, Moments]  # by scalar
    spread: Spread | None  # None for discrete parameters
    predictive: Mapping[str, Estimator]  # "pll" and "pll_per_point", if there is a test set


@dataclass(frozen=True)
class Signature:
    """What a problem's code computes. A reference holds only for the signature that it was made with.

    An edit to a density changes its values, wherever the edited code lives. An edit to a comment does not.
    """

    structure: str  # a hash of the parameters and, where the problem has no density, of its programs
    values: Sequence[
        float | None
    ]  # of the density and the test likelihood at fixed points; None if not finite
    points: Sequence[Mapping[str, Any]] = ()  # those points, if they came from a user's own program

    def matches(self, other: Signature) -> bool:
        """The values' last digits differ between machines."""
        if (self.structure, len(self.values)) != (other.structure, len(other.values)):
            return False
        ours, theirs = (np.array(each.values, dtype=float) for each in (self, other))
        return np.allclose(ours, theirs, rtol=1e-9, atol=1e-9, equal_nan=True)
