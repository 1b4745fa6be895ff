"""Many runs as one track for each cell, with the steps in its metrics."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from pplbench.core import software
from pplbench.core.cell import Cell
from pplbench.core.metric_table import METRICS
from pplbench.gates import steps
from pplbench.record.cells import TimedCell
from pplbench.record.runs import Run
from pplbench.record.schema import UntimedCell

# The smallest step that is marked: a ratio's distance from 1, or a difference.
WATCHED = {
    "run_s": 0.05,
    "s_per_gradient": 0.05,
    "ess_per_gradient": 0.1,
    "compile_s": 0.1,
    "peak_rss_mb": 0.05,
    "pll": 0.5,
    "accuracy_sds": 0.1,
    "first_call_s": 0.1,
    "repeat_call_s": 0.05,
    "compilations_per_call": 0.5,
    "rss_growth_mb_per_call": 3.0,
}
WATCHED_A_CELL = 7  # each workload has its own costs, so no cell has them all
FROM_DRAWS = ("ess_per_gradient", "pll", "accuracy_sds")
RECENT_RUNS = 14
FEWEST_TRACKS = 50  # a smaller dashboard gets only its share of the false alerts
FALSE_ALERTS = 0.5  # allowed for the whole dashboard, among its recent runs


@dataclass(frozen=True)
class Night:
    """A cell in one run."""

    run: int  # its place among all the runs
    cell: TimedCell | UntimedCell | None  # None if the run lacks the cell

    @property
    def timed(self) -> bool:
        return isinstance(self.cell, TimedCell)

    @property
    def status(self) -> str:
        if self.cell is None:
            return "not run"
        return self.cell.verdict if isinstance(self.cell, TimedCell) else self.cell.status


@dataclass(frozen=True)
class MarkedStep:
    """A lasting step in one metric of a track."""

    run: int
    previous_run: int
    metric: str
    before: float
    after: float
    packages: list[str]

    @property
    def worse(self) -> bool:
        return (self.after > self.before) == (METRICS[self.metric].better == "lower")

    def __str__(self) -> str:
        metric = METRICS[self.metric]
        size = f"{self.after / self.before:.3g}×" if metric.ratio else f"{self.after - self.before:+.2f}"
        return f"{metric.label} {size}"


@dataclass
class Track:
    """One cell in one tier, from the first run that has it."""

    cell: Cell
    tier: str | None
    points: list[Night] = field(default_factory=list)
    changes: list[MarkedStep] = field(default_factory=list)

    def lines(self) -> dict[tuple[str, str], list[tuple[int, TimedCell]]]:
        """The results that may be joined: by hardware, and by data, program and settings."""
        lines: dict[tuple[str, str], list[tuple[int, TimedCell]]] = {}
        for point in self.points:
            if isinstance(point.cell, TimedCell):
                lines.setdefault((point.cell.hardware, point.cell.fingerprint), []).append(
                    (point.run, point.cell)
                )
        return lines

    @property
    def recent(self) -> list[Night]:
        return self.points[-RECENT_RUNS:]

    @property
    def alerts(self) -> list[MarkedStep]:
        return [change for change in self.changes if change.run >= self.recent[0].run]

    @property
    def newly_absent(self) -> bool:
        latest = self.points[-1]
        return not latest.timed and latest.status != "error" and any(point.timed for point in self.recent)

    @property
    def broken_since(self) -> Night | None:
        """The first of the runs in which it has failed ever since, if it fails now."""
        since = None
        for point in reversed([point for point in self.points if point.cell]):
            if point.status not in ("failed", "error"):
                break
            since = point
        return since


def tracks(runs: Sequence[Run[TimedCell]]) -> list[Track]:
    """`runs` come oldest first."""
    by_tier: dict[str | None, dict[str, Track]] = {}
    for place, run in enumerate(runs):
        known = by_tier.setdefault(run.tier, {})
        found: dict[str, TimedCell | UntimedCell] = {each.name: each for each in run.untimed}
        found |= {each.name: each for each in run.cells}
        for name, cell in found.items():
            if name not in known and (isinstance(cell, TimedCell) or cell.status == "error"):
                known[name] = Track(cell.key, run.tier)
        for name, track in known.items():
            track.points.append(Night(place, found.get(name)))
    everything = [track for known in by_tier.values() for track in known.values()]
    p_max = FALSE_ALERTS / (max(len(everything), FEWEST_TRACKS) * WATCHED_A_CELL * RECENT_RUNS)
    for track in everything:
        track.changes = sorted(_changes(track, p_max), key=lambda change: change.run)
    return sorted(everything, key=lambda track: track.cell.name)


def _changes(track: Track, p_max: float) -> Iterator[MarkedStep]:
    for line in track.lines().values():
        right = [(run, cell) for run, cell in line if cell.has_right_answer]
        for name in WATCHED:
            yield from _steps_of(name, right, p_max)


def _steps_of(name: str, line: Sequence[tuple[int, TimedCell]], p_max: float) -> Iterator[MarkedStep]:
    ratio = METRICS[name].ratio
    floor = 0 if ratio else -math.inf
    line = [(run, cell) for run, cell in line if (value := cell.metrics[name]) is not None and value > floor]
    values = np.array([cell.metrics[name] for _, cell in line])
    own_error = 0.0
    if name in FROM_DRAWS and line:
        errors = np.array([cell.standard_errors.get(name) or 0 for _, cell in line])
        own_error = float(np.median(errors / values if ratio else errors))
    rule = steps.Rule(math.log1p(WATCHED[name]) if ratio else WATCHED[name], p_max, own_error)
    for step in steps.find(np.log(values) if ratio else values, rule):
        (previous_run, old), (run, new) = line[step.index - 1 : step.index + 1]
        before, after = (math.exp(level) if ratio else level for level in (step.before, step.after))
        yield MarkedStep(
            run, previous_run, name, before, after, software.describe(old.software, new.software)
        )
