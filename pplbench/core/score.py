from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class Estimate(NamedTuple):
    value: float | None  # None where the metric does not apply; NaN where it went wrong
    se: float | None = None


@dataclass(frozen=True)
class Score:
    estimates: Mapping[str, Estimate]  # one for each row of the metric table
    posterior: Mapping[str, Mapping[str, Any]]
    pll_curve: Mapping[str, Any] | None

    @property
    def metrics(self) -> dict[str, float | None]:
        return {name: estimate.value for name, estimate in self.estimates.items()}
