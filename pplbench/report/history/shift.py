"""A change in one metric of a track."""

import math
from dataclasses import dataclass

from pplbench.metrics.table import COMPARED, METRICS
from pplbench.report import style
from pplbench.report.history.tracks import Track

WATCHED = {name: each.least_step for name, each in METRICS.items() if each.least_step}
REACH = 2  # runs by which noise may misplace a step


@dataclass(frozen=True)
class Shift:
    track: Track
    metric: str
    previous_run: int
    run: int
    before: float
    after: float
    is_confirmed: bool
    hardware: tuple[str, ...]
    last_run: int  # the latest on that hardware
    undone: int | None = None  # the run in which it went back
    is_recovery: bool = False  # it only undoes an earlier shift for the worse, or a part of one
    peak: float | None = None  # if a part of it was undone: where it went at first. `after` is what is left
    is_doubtful: bool = False  # too much so to stay listed once it is old
    is_from_gate: bool = False  # whether old and new software were measured against each other that night

    @property
    def is_accepted(self) -> bool:
        return any(
            night.run >= self.run and night.timed and night.timed.is_accepted for night in self.track.nights
        )

    @property
    def worse(self) -> bool:
        return (self.after > self.before) == (METRICS[self.metric].better == "lower")

    @property
    def severity(self) -> float:
        """The log of its ratio. For a difference, the smallest that is marked counts as 5%."""
        if METRICS[self.metric].ratio:
            return abs(math.log(self.after / self.before))
        return math.log1p(0.05 * abs(self.after - self.before) / WATCHED[self.metric])

    @property
    def size(self) -> str:
        ratio = METRICS[self.metric].ratio
        return f"{self.after / self.before:.3g}×" if ratio else f"{self.after - self.before:+.2f}"

    @property
    def values(self) -> str:
        levels = (each for each in (self.before, self.peak, self.after) if each is not None)
        return " → ".join(style.with_unit(self.metric, each) for each in levels)

    @property
    def label(self) -> str:
        return (METRICS | COMPARED)[self.metric].label

    def __str__(self) -> str:
        return f"{self.label} {self.size}"
