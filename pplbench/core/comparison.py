"""What comes of comparing a candidate with a baseline."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pplbench.core.where import Where

Method = Literal["side by side", "alternating", "stored"]
Direction = Literal["regressed", "improved", "unchanged", "inconclusive"]
MOVED: tuple[Direction, ...] = ("regressed", "improved")
PER_GRADIENT = "cpu_s_per_gradient"
POSTERIOR = "posterior_sds"
# By scalar, its `Moments`. In a record, one that is not finite is None.
Posterior = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class StoredFigures:
    """A saved cell's figures, which are shown beside the new ones."""

    run: str
    metrics: Mapping[str, float | None]
    stats: Mapping[str, int | float | str | None]  # pytest-benchmark's


@dataclass(frozen=True)
class Change:
    """The candidate over the baseline or, for a metric that reads as a difference, less the baseline."""

    verdict: Direction
    value: float
    low: float
    high: float
    tolerance: float


def speed_metric(changes: Mapping[str, Change]) -> str:
    """The metric that stands for a cell's speed. A sampler without gradients has only its run time."""
    return next((name for name in (PER_GRADIENT, "repeat_call_s") if name in changes), "run_s")


def judges_time(metrics: Collection[str]) -> bool:
    return any(name in metrics for name in (PER_GRADIENT, "run_s", "repeat_call_s"))


@dataclass(frozen=True)
class Comparison:
    baseline: str
    method: Method
    launches: int
    changes: Mapping[str, Change]  # by metric
    packages: Mapping[str, tuple[str | None, str | None]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    stored: StoredFigures | None = field(default=None, repr=False)
    accepted: bool = False  # whether the user let a regression through
    gradient: Change | None = None  # the model's gradient without the sampler, if time per gradient regressed
    disagreement: str | None = None  # on what, if the posterior regressed
    beats_saved: bool = False  # whether it is surely better than a saved baseline, and so replaces that
    where: Where | None = field(default=None, repr=False)  # if a cost regressed
    warn_only: bool = False  # whether no regression was to fail the run

    @property
    def verdict(self) -> Direction:
        """Regressed or improved if any metric is. Otherwise the verdict on the speed."""
        verdicts = [change.verdict for change in self.changes.values()]
        for moved in MOVED:
            if moved in verdicts:
                return moved
        speed = self.changes.get(speed_metric(self.changes))
        return speed.verdict if speed else "inconclusive"

    @property
    def regressed(self) -> bool:
        return self.verdict == "regressed"


@dataclass(frozen=True)
class NotCompared:
    verdict: Literal["new", "not comparable", "no baseline"]
    reason: str
    stored: StoredFigures | None = field(default=None, repr=False)
    accepted: bool = False
    had_saved_runs: bool = False  # whether there were any to look in

    regressed = False
