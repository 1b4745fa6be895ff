from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pplbench.core.comparison import Measurement


class Estimate(NamedTuple):
    value: float | None  # None where the metric does not apply; NaN where it went wrong
    se: float | None = None


class Deviation(NamedTuple):
    """How far one of a fit's moments lies from the reference's."""

    moment: Literal["mean", "sd", "spread"]  # the spread is that of all parameters together
    scalar: str
    value: float
    reference: float
    z: float  # in standard errors
    ess: float  # of the series that the error was estimated from


@dataclass(frozen=True)
class Score:
    estimates: Mapping[str, Estimate]  # one for each row of the metric table
    posterior: Mapping[str, Mapping[str, Any]]
    pll_curve: Mapping[str, Any] | None
    measurement: Measurement
    deviations: tuple[Deviation, ...] = ()

    @property
    def metrics(self) -> dict[str, float | None]:
        return {name: estimate.value for name, estimate in self.estimates.items()}
