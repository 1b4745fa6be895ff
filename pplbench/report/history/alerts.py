"""What needs a look: an alert for each cause, the packages that changed, and a command to bisect them."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from pplbench.core import software
from pplbench.core.option_names import option
from pplbench.core.software import Package
from pplbench.record.runs import Run
from pplbench.report.history import jumps
from pplbench.report.history.shift import REACH, Shift
from pplbench.report.history.tracks import Night, Track

PPL_SETTING = option("setting")


@dataclass(frozen=True)
class Cause:
    good: int  # the runs on its two sides
    bad: int
    packages: dict[str, tuple[Package | None, Package | None]] = field(default_factory=dict)
    is_known: bool = True  # whether the records have the software of both
    is_exact: bool = True  # or else the packages changed a run or two away
    # In words, each change of a package from one run to the next: between the two, and also near them.
    events: frozenset[str] = frozenset()
    nearby: frozenset[str] = frozenset()

    @property
    def changes(self) -> list[str]:
        return [f"{name} {old or 'absent'} → {new or 'absent'}" for name, (old, new) in self.packages.items()]

    @property
    def others_nearby(self) -> list[str]:
        return sorted(event for event in self.nearby if event.partition(" ")[0] not in self.packages)


def _cause_between(track: Track, previous_run: int, run: int, reach: int = 0) -> Cause:
    """If no package changed between these two runs, it looks up to `reach` runs either side."""
    known = [night for night in track.nights if night.software]
    places = {night.run: place for place, night in enumerate(known)}
    if previous_run not in places or run not in places:
        return Cause(previous_run, run, is_known=False)
    start, end = places[previous_run], places[run] + 1
    nearby = _events(known[max(start - reach, 0) : end + reach])
    sides = [(start - back, end + on) for k in range(reach + 1) for back, on in ((k, 0), (0, k))]
    for first, last in sides:
        span = known[max(first, 0) : last]
        if changed := software.changes(span[0].software or {}, span[-1].software or {}):
            is_exact = (first, last) == (start, end)
            return Cause(span[0].run, span[-1].run, changed, True, is_exact, _events(span), nearby)
    return Cause(previous_run, run)


def _events(nights: Sequence[Night]) -> frozenset[str]:
    pairs = pairwise(night.software or {} for night in nights)
    return frozenset(event for old, new in pairs for event in software.describe(old, new))


def bisect_command(track: Track, cause: Cause, runs: Sequence[Run]) -> str:
    good, bad = _specs(cause) or (str(runs[cause.good].file), str(runs[cause.bad].file))
    tier = [option("tier"), "full"] if track.tier == "full" else []
    options = ["--good", good, "--bad", bad, *tier, *_settings(runs[cause.bad])]
    return shlex.join(["pplbench", "bisect", *options, track.cell.name])


def _specs(cause: Cause) -> tuple[str, str] | None:
    """The two ends in a form that needs no file, if what changed allows it."""
    both = {name: (old, new) for name, (old, new) in cause.packages.items() if old and new}
    sides = [side for pair in both.values() for side in pair]
    if not both or any(side.edits for side in sides) or {"python", "julia"} & {*both}:
        return None
    if not any(side.commit for side in sides):
        good, bad = (
            " ".join(f"{name}=={pair[end].version}" for name, pair in both.items()) for end in (0, 1)
        )
        return good, bad
    if len(both) == 1 and all(side.commit and not side.imported for side in sides):
        return f"git:{sides[0].commit}", f"git:{sides[1].commit}"
    return None


def _settings(run: Run) -> Iterator[str]:
    """Those that its command line gave."""
    for previous, word in pairwise(shlex.split(run.commands[0]) if run.commands else ()):
        if previous == PPL_SETTING:
            yield f"{PPL_SETTING}={word}"
        elif word.startswith(f"{PPL_SETTING}="):
            yield word


@dataclass
class AlertRow:
    """One cell of an alert."""

    track: Track
    cause: Cause
    shifts: list[Shift]  # the worst first


@dataclass
class Alert:
    """The shifts that have one cause. Those of its first row founded it."""

    rows: dict[Track, AlertRow] = field(default_factory=dict)

    @property
    def first(self) -> AlertRow:
        return next(iter(self.rows.values()))

    @property
    def lead(self) -> Shift:
        return self.first.shifts[0]

    @property
    def is_confirmed(self) -> bool:
        return self.lead.is_confirmed or any(
            shift.is_confirmed and shift.worse == self.lead.worse and shift.severity >= jumps.SMALLEST
            for row in self.rows.values()
            for shift in row.shifts
        )

    @property
    def to_bisect(self) -> list[AlertRow]:
        """The worst row for each set of changed packages that each PPL saw."""
        worse = [row for row in self.rows.values() if row.shifts[0].worse and self.shares_packages(row)]
        distinct = {(row.track.cell.ppl, *row.cause.changes): row for row in reversed(worse)}
        return [row for row in worse if row in distinct.values()]

    def shares_packages(self, row: AlertRow) -> bool:
        return bool(row.cause.events & self.first.cause.events)

    def explains(self, shift: Shift, cause: Cause) -> bool:
        events = self.first.cause.events
        if (shift.undone is None) != (self.lead.undone is None):
            return False
        is_small = shift.severity < jumps.SMALLEST  # so noise may have misplaced it
        if events and cause.events:
            return cause.events <= events or events <= (cause.nearby if is_small else cause.events)
        is_alike = (shift.worse, shift.is_confirmed) == (self.lead.worse, self.lead.is_confirmed)
        return (
            not (events or cause.events) and is_alike and abs(shift.run - self.lead.run) <= REACH * is_small
        )

    def add(self, shift: Shift, cause: Cause) -> None:
        self.rows.setdefault(shift.track, AlertRow(shift.track, cause, [])).shifts.append(shift)


@dataclass(frozen=True)
class Breakage:
    """The cells that fail now, and began to in one run, with the same change."""

    run: int
    cause: Cause | None  # None if they never passed
    tracks: list[Track]


def of_shifts(shifts: Mapping[Track, Sequence[Shift]]) -> list[Alert]:
    """The worst first. Those that are all for the better come last."""
    alerts: list[Alert] = []
    listed = [shift for of_track in shifts.values() for shift in of_track if _needs_an_alert(shift)]
    for shift in sorted(listed, key=lambda each: (not each.worse, -each.severity)):
        cause = _cause_between(shift.track, shift.previous_run, shift.run, REACH)
        if (alert := next((each for each in alerts if each.explains(shift, cause)), None)) is None:
            alerts.append(alert := Alert())
        alert.add(shift, cause)
    return alerts


def _needs_an_alert(shift: Shift) -> bool:
    """A change for the worse does until it is undone or accepted, and other news while it is recent."""
    if shift.undone is not None:
        return shift.worse and shift.track.is_recent(shift.undone)
    if shift.is_recovery or (shift.worse and shift.is_accepted):
        return False
    return shift.track.is_recent(shift.run) or (
        shift.worse and not (shift.is_doubtful or shift.track.why_missing)
    )


def breakages(tracks: Sequence[Track]) -> list[Breakage]:
    """The newest first."""
    found: dict[tuple[object, ...], Breakage] = {}
    for track in tracks:
        if track.breakage:
            sound, broken = track.breakage
            cause = _cause_between(track, sound.run, broken.run) if sound else None
            key = (broken.run, cause and (cause.is_known, *cause.changes))
            found.setdefault(key, Breakage(broken.run, cause, [])).tracks.append(track)
    return sorted(found.values(), key=lambda each: -each.run)


def other_changes(track: Track) -> Iterator[str]:
    """What else than packages changed on the night that a cell began to fail."""
    assert track.breakage is not None
    old, new = (night and night.timed for night in track.breakage)
    if old and new and old.hardware != new.hardware:
        yield f"its hardware changed to {new.hardware}"
    if old and new and old.fingerprint != new.fingerprint:
        yield "its data, program or settings changed"


def missing(tracks: Sequence[Track]) -> dict[tuple[int, str], list[Track]]:
    """The cells that the latest run lacks, by their last run and the reason. The latest to go come first."""
    found: dict[tuple[int, str], list[Track]] = {}
    for track in tracks:
        if reason := track.why_missing:
            found.setdefault((track.tried[-1].run, reason), []).append(track)
    return dict(sorted(found.items(), key=lambda pair: -pair[0][0]))
