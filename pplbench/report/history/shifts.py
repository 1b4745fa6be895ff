"""Where a track's metrics moved: confirmed steps, and large jumps that have not yet lasted."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from pplbench.core.split import Array
from pplbench.metrics.table import BY_CHAIN, METRICS
from pplbench.report.history import gate_verdicts, jumps, steps
from pplbench.report.history.shift import REACH, WATCHED, Shift
from pplbench.report.history.tracks import RECENT_RUNS, Line, Track
from pplbench.workloads import WORKLOADS

WATCHED_A_CELL = max(sum(each.name in WATCHED for each in kind.metrics) for kind in WORKLOADS.values())
FEWEST_TRACKS = 50  # a smaller dashboard gets only its share of the false alerts
FALSE_ALERTS = 0.4  # allowed for the whole dashboard, among its recent runs
FEWEST_FOR_SPIKES = 5  # with fewer runs, a machine may not have shown its spikes
OF_FALSE_ALERTS_WHEN_OLD = 0.25  # a further share of them, for all earlier runs together
NOISE_OF_A_LEVEL, NOISE_OF_A_RUN = 1.5, 3  # in sds of a run: how far a recovery may seem to fall short
FEWEST_TOGETHER = 3  # cells of one PPL whose jumps, with a new package, are taken for no spikes


class _Series:
    """One metric along one line, in logarithms if it reads as a ratio."""

    def __init__(self, track: Track, metric: str, line: Line) -> None:
        self.track, self.metric, self.ratio = track, metric, METRICS[metric].ratio
        floor = 0 if self.ratio else -math.inf
        self.line = [
            each for each in line if (value := each[1].metrics[metric]) is not None and value > floor
        ]
        self._plain = np.array([cell.metrics[metric] for _, cell in self.line])
        self.values: Array = np.log(self._plain) if self.ratio else self._plain
        self._least = math.log1p(WATCHED[metric]) if self.ratio else WATCHED[metric]

    @cached_property
    def _noise(self) -> float:
        return steps.noise(self.values[-2 * steps.WINDOW :])

    def shifts(self, p_max: float, bar: float) -> list[Shift]:
        lasting = steps.find(self.values, steps.Rule(self._least, p_max, self._own_error()))
        if_old = (
            p_max * OF_FALSE_ALERTS_WHEN_OLD * RECENT_RUNS / max(len(self.values) - RECENT_RUNS, RECENT_RUNS)
        )
        found = [
            replace(self._shift(step.index, step.before, step.after, True), is_doubtful=step.p > if_old)
            for step in lasting
        ]
        if not self.ratio:
            return found
        if lasting:  # no step can be confirmed in the first few runs
            early = jumps.find(self.values[: lasting[0].index], bar)
            found[:0] = [
                self._of_jump(each, 0) for each in early if each.index < steps.PERSISTENCE and not each.end
            ]
        start = lasting[-1].index if lasting else 0
        for jump in jumps.find(self.values[start:], bar):
            # A return to the level that the last shift left is no further change for the worse.
            shift, level = self._of_jump(jump, start), math.log(found[-1].after) if found else math.inf
            is_return = abs(jump.after - level) < jumps.SMALLEST and found[-1].undone is None
            found += [] if is_return and shift.worse else [shift]
        return found

    def beyond_own_noise(self, found: Sequence[Shift]) -> Shift | None:
        """A change in the latest runs that is too small for `jumps.find`, and is not among those found."""
        runs = [run for run, _ in self.line]
        start = max((runs.index(each.undone or each.run) for each in found), default=0)
        jump = jumps.latest(self.values[start:]) if self.ratio else None
        return self._of_jump(jump, start) if jump else None

    def _of_jump(self, jump: jumps.Jump, start: int) -> Shift:
        shift = self._shift(start + jump.index, jump.before, jump.after, False)
        if jump.end is None:
            return shift
        left = (self.values[start + jump.end :] - jump.before) * np.sign(jump.after - jump.before)
        if not shift.worse or left.min() < self._unseen(is_confirmed=False):
            return replace(shift, undone=self.line[start + jump.end][0])
        return replace(shift, peak=shift.after, after=math.exp(np.median(self.values[start + jump.end :])))

    def _unseen(self, is_confirmed: bool) -> float:
        """The most that may be left of a shift that counts as undone."""
        return max(self._least, self._noise * (NOISE_OF_A_LEVEL if is_confirmed else NOISE_OF_A_RUN))

    def _own_error(self) -> float:
        if self.metric not in BY_CHAIN:
            return 0.0
        errors = np.array([cell.standard_errors.get(self.metric) or 0 for _, cell in self.line])
        return float(np.median(errors / self._plain if self.ratio else errors))

    def _shift(self, index: int, before: float, after: float, is_confirmed: bool) -> Shift:
        (previous_run, _), (run, cell) = self.line[index - 1 : index + 1]
        old, new = (math.exp(level) if self.ratio else level for level in (before, after))
        seen = ((cell.hardware,), self.line[-1][0])
        return Shift(self.track, self.metric, previous_run, run, old, new, is_confirmed, *seen)

    def doubted(self, found: Sequence[Shift]) -> Iterator[Shift]:
        """A few spikes in a row can pass for a good level, whose end then passes for a slowdown."""
        runs = [run for run, _ in self.line]
        for earlier, shift in zip([None, *found], found, strict=False):
            held = runs.index(shift.run) - (runs.index(earlier.run) if earlier else 0)
            was_brief = held <= 2 * steps.PERSISTENCE and not (earlier and earlier.worse)
            is_weak = shift.is_doubtful or was_brief or not shift.is_confirmed
            yield replace(shift, is_doubtful=is_weak and not self.track.new_packages(shift.run))

    def paired(self, found: list[Shift]) -> list[Shift]:
        """Marks each shift that later ones undid, in whole or in part."""
        level = math.log if self.ratio else float
        for first in range(len(found)):
            for second in range(first + 1, len(found)):
                shift, later = found[first], found[second]
                if shift.undone is not None or shift.is_recovery:
                    break
                if later.undone is not None or later.worse == shift.worse:
                    continue
                size = level(shift.after) - level(shift.before)
                left = (level(later.after) - level(shift.before)) * math.copysign(1, size)
                unseen = min(self._unseen(later.is_confirmed), abs(size) / 2)
                if left < unseen:
                    found[first] = replace(shift, undone=later.run)
                    is_recovery = later.is_recovery or (shift.worse and left > -unseen)
                    found[second] = replace(later, is_recovery=is_recovery)
                elif shift.worse and left < abs(size) + unseen:
                    found[first] = replace(shift, peak=shift.peak or later.before, after=later.after)
                    found[second] = replace(later, is_recovery=True)
        return found


def of_tracks(tracks: Sequence[Track]) -> dict[Track, list[Shift]]:
    """Each track's, oldest first."""
    series = [
        each
        for track in tracks
        for line in track.lines.values()
        for right in [[(run, cell) for run, cell in line if cell.has_right_answer]]
        for metric in WATCHED
        if len((each := _Series(track, metric, right)).line) > 1
    ]
    p_max = FALSE_ALERTS / (max(len(tracks), FEWEST_TRACKS) * WATCHED_A_CELL * RECENT_RUNS)
    found: dict[Track, list[Shift]] = {track: [] for track in tracks}
    for metric in WATCHED:
        for each, shifts in _of_metric([each for each in series if each.metric == metric], p_max).items():
            found[each.track] += each.doubted(each.paired(shifts))
    return {track: gate_verdicts.applied(track, _across_hardware(shifts)) for track, shifts in found.items()}


def _of_metric(series: Sequence[_Series], p_max: float) -> dict[_Series, list[Shift]]:
    """Spikes come from the machines, so those of every cell speak for all."""
    latest = [each.values[-steps.WINDOW :] for each in series if len(each.values) >= FEWEST_FOR_SPIKES]
    spike = max(map(jumps.largest_spike, latest), default=math.inf)
    found = {each: each.shifts(p_max, jumps.bar_above(spike)) for each in series}
    small = {each: shift for each in series if (shift := each.beyond_own_noise(found[each]))}
    together = Counter((shift.track.cell.ppl, shift.run, shift.worse) for shift in small.values())
    cells = Counter(each.track.cell.ppl for each in series)
    for each, shift in small.items():
        ppl = shift.track.cell.ppl
        is_common = together[ppl, shift.run, shift.worse] >= max(FEWEST_TOGETHER, cells[ppl] / 2)
        if shift.severity >= jumps.SPIKES * spike or (is_common and shift.track.new_packages(shift.run)):
            found[each].append(shift)
    return found


def _across_hardware(shifts: Sequence[Shift]) -> list[Shift]:
    """Each kind of hardware sees a change at its own next run. These are one shift."""
    merged: list[Shift] = []
    for shift in sorted(shifts, key=lambda each: each.run):
        for place, earlier in enumerate(merged):
            is_alike = (earlier.metric, earlier.worse) == (shift.metric, shift.worse)
            is_elsewhere = shift.hardware[0] not in earlier.hardware
            if is_alike and is_elsewhere and shift.previous_run < earlier.run + REACH:
                merged[place] = _together(earlier, shift)
                break
        else:
            merged.append(shift)
    return merged


def _together(earlier: Shift, later: Shift) -> Shift:
    """It has the larger one's values, and the latest one says whether it was undone."""
    latest = max(earlier, later, key=lambda each: each.last_run)
    return replace(
        max(earlier, later, key=lambda each: each.severity),
        previous_run=max(each.previous_run for each in (earlier, later) if each.previous_run < earlier.run),
        run=earlier.run,
        is_confirmed=earlier.is_confirmed or later.is_confirmed,
        hardware=earlier.hardware + later.hardware,
        last_run=latest.last_run,
        undone=latest.undone,
        is_recovery=earlier.is_recovery or later.is_recovery,
    )
