"""Which PPL and algorithm gives a correct posterior soonest."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from pplbench.metrics import time_to_ess
from pplbench.metrics.table import METRICS
from pplbench.record.entry import Entry
from pplbench.workloads.chain import CHAIN

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Time:
    cell: Entry
    seconds: float
    margin: float | None  # of its interval, as a log ratio; None if it was not repeated
    stretch: float

    @property
    def low(self) -> float:
        return self.seconds * math.exp(-(self.margin or 0))

    @property
    def high(self) -> float:
        return self.seconds * math.exp(self.margin or 0)

    @property
    def is_extrapolated(self) -> bool:
        return self.cell.falls_short_of_ess

    def is_no_slower_than(self, best: Time) -> bool:
        """As far as the repeats let one tell. A shared core may be all that held it back."""
        noise = math.hypot(self.margin or 0, best.margin or 0)
        return math.log(self.seconds / self.stretch / best.seconds) <= noise


@dataclass(frozen=True)
class Ranking:
    first: list[Time]  # the fastest, and those that tie with it
    rest: list[Time]

    @classmethod
    def of(cls, times: Iterable[Time | None]) -> Ranking:
        ordered = sorted(filter(None, times), key=lambda time: time.seconds)
        first = [time for time in ordered if time.is_no_slower_than(ordered[0])]
        return cls(first, [time for time in ordered if time not in first])

    @property
    def next(self) -> Time | None:
        return self.rest[0] if self.rest else None

    @property
    def is_undecided(self) -> bool:
        """Whether a cell that shared its core might have won."""
        return len(self.first) > 1 and any(time.stretch > 1 for time in self.first)


@dataclass(frozen=True)
class Answer:
    """The soonest of one workload's cells on one kind of hardware."""

    hardware: str
    one_fit: Ranking  # from cold
    many_fits: Ranking  # each of the later ones
    approximate: Ranking
    biased: list[Entry]  # the one with the least error first
    uncompiled: list[Entry]  # their builds were kept, so they have no time from cold


def time_of(cell: Entry, compiling: bool) -> Time | None:
    """Its time to the wanted ESS. An approximation has no ESS, so it has the time of one fit."""
    to_ess = [time_to_ess.COLD if compiling else time_to_ess.REPEATED]
    names = cell.workload.one_fit(compiling) if cell.is_approximation else to_ess
    parts = [cell.metrics[name] for name in names]
    if None in parts or not (seconds := sum(filter(None, parts))):
        return None
    share = None if compiling else _margin(cell, names[0])
    return Time(cell, seconds, share and math.log1p(share), cell.stretch(compiling))


def _margin(cell: Entry, metric: str) -> float | None:
    """Student's t over the cell's own repeats, as a share of the value."""
    from scipy.special import stdtrit  # it takes a while to import

    value, error, repeats = cell.metrics[metric], cell.standard_errors.get(metric), len(cell.launch.repeats)
    if not value or error is None or repeats < 2:
        return None
    return float(stdtrit(repeats - 1, (1 + CONFIDENCE) / 2)) * error / value


def note(cell: Entry, metric: str) -> str:
    """What stands beside a time in a table: its interval, and whether it is extrapolated."""
    if not cell.metrics[metric] or METRICS[metric].unit != "s":
        return ""
    share = _margin(cell, metric)
    interval = "" if share is None else f"±{share:.0%}" if share < 1 else "very noisy"
    is_extrapolated = metric == time_to_ess.REPEATED and cell.falls_short_of_ess
    return ", ".join(filter(None, [interval, "extrapolated" if is_extrapolated else ""]))


def sampler_alone(call: Entry, cells: Sequence[Entry]) -> Time | None:
    """The time of the `chain` cell that did the same work as a `call` cell, if there is one."""
    twin = (replace(call.key, workload=CHAIN.name), call.hardware)
    sound = (cell for cell in cells if cell.has_right_answer and (cell.key, cell.hardware) == twin)
    twins = (cell for cell in sound if cell is not call and _work(cell) == _work(call))
    return next((time_of(cell, compiling=False) for cell in twins), None)


def _work(cell: Entry) -> dict[str, object]:
    settings = {name: value for name, value in cell.settings.items() if name not in ("seed", "progress_bar")}
    return {"program": cell.instance.program, **settings}


def answers(cells: Sequence[Entry], workload: str = CHAIN.name) -> list[Answer]:
    """Of one instance's cells. Times from different hardware are not ranked against each other."""
    by_hardware: dict[str, list[Entry]] = {}
    for cell in cells:
        if cell.key.workload == workload and cell.has_right_answer and not cell.unjudged:
            by_hardware.setdefault(cell.hardware, []).append(cell)
    return [_answer(hardware, passed) for hardware, passed in by_hardware.items()]


def _answer(hardware: str, passed: Sequence[Entry]) -> Answer:
    # Neither an approximation nor a biased sampler has to give a correct posterior in order to pass.
    exact = [cell for cell in passed if not (cell.is_approximation or cell.is_biased)]
    return Answer(
        hardware,
        one_fit=Ranking.of(time_of(cell, compiling=True) for cell in exact),
        many_fits=Ranking.of(time_of(cell, compiling=False) for cell in exact),
        approximate=Ranking.of(time_of(cell, compiling=False) for cell in passed if cell.is_approximation),
        biased=_by_error([cell for cell in passed if cell.is_biased]),
        uncompiled=[cell for cell in exact if cell.build == "kept"],
    )


def _by_error(cells: Sequence[Entry]) -> list[Entry]:
    """By their final b², or by their error in sds if any of them has no curve."""
    judged = [cell for cell in cells if cell.metrics["accuracy_sds"] is not None]
    if all(cell.error_curve for cell in judged):
        return sorted(judged, key=lambda cell: cell.error_curve.final_error if cell.error_curve else 0)
    return sorted(judged, key=lambda cell: cell.metrics["accuracy_sds"] or 0)
