"""Many runs as one track for each cell."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

from pplbench.core import software
from pplbench.core.cell import Cell
from pplbench.core.software import Software
from pplbench.record.entry import Entry
from pplbench.record.runs import Run
from pplbench.record.schema import UntimedCell

RECENT_RUNS = 14
LONGEST_PAUSE = timedelta(days=8)  # so that a weekly tier stays current beside a nightly one
BROKEN = ("failed", "error")
NOT_RUN = "not run"

Line = list[tuple[int, Entry]]  # results that may be joined, each with its run


@dataclass(frozen=True)
class Night:
    """A cell in one run."""

    run: int  # its place among all the runs
    cell: Entry | UntimedCell | None  # None if the run lacks the cell
    software: Software | None = None  # None if the record does not tell

    @property
    def timed(self) -> Entry | None:
        return self.cell if isinstance(self.cell, Entry) else None

    @property
    def status(self) -> str:
        if self.cell is None:
            return NOT_RUN
        return self.cell.verdict if isinstance(self.cell, Entry) else self.cell.status

    @property
    def reason(self) -> str:
        return self.cell.reason if self.cell else "the run did not select it, or the suite no longer has it"

    @property
    def was_tried(self) -> bool:
        return bool(self.timed) or self.status == "error"


@dataclass(eq=False)
class Track:
    """One cell in one tier, from the first run that has it."""

    cell: Cell
    tier: str | None
    name: str = ""  # with its tier, if there are several
    is_current: bool = True  # whether its tier still runs
    nights: list[Night] = field(default_factory=list)

    @cached_property
    def lines(self) -> dict[tuple[str, str], Line]:
        """By hardware, and by data, program and settings."""
        lines: dict[tuple[str, str], Line] = {}
        for night in self.nights:
            if cell := night.timed:
                lines.setdefault((cell.hardware, cell.fingerprint), []).append((night.run, cell))
        return lines

    @property
    def recent(self) -> list[Night]:
        return self.nights[-RECENT_RUNS:]

    def is_recent(self, run: int) -> bool:
        return self.is_current and run >= self.recent[0].run

    def new_packages(self, run: int) -> list[str]:
        """In words, those that changed in this run."""
        known = [night for night in self.nights if night.software and night.run <= run][-2:]
        if len(known) < 2 or known[1].run != run:
            return []
        return software.describe(known[0].software or {}, known[1].software or {})

    @cached_property
    def tried(self) -> list[Night]:
        return [night for night in self.nights if night.was_tried]

    @property
    def why_missing(self) -> str | None:
        if not self.is_current:
            return f"the {self.tier} tier has not run lately"
        return None if self.nights[-1].was_tried else self.nights[-1].reason

    @cached_property
    def breakage(self) -> tuple[Night | None, Night] | None:
        """If it failed in the latest run: its last night before it began to fail, and the first since."""
        if self.why_missing or self.tried[-1].status not in BROKEN:
            return None
        sound = [place for place, night in enumerate(self.tried) if night.status not in BROKEN]
        return (self.tried[sound[-1]], self.tried[sound[-1] + 1]) if sound else (None, self.tried[0])


def _follow_renaming(runs: Sequence[Run]) -> None:
    """Where a later run makes the same measurement under another instance's name, give it that name."""
    names: dict[tuple[str, str, str], list[str]] = {}  # of each measurement, in the latest run that has it
    for run in reversed(runs):
        found: dict[tuple[str, str, str], list[Entry]] = {}
        for cell in run.cells:
            found.setdefault((cell.tier, cell.key.without_instance.name, cell.fingerprint), []).append(cell)
        taken = {cell.name for cell in run.cells}
        for measurement, cells in found.items():
            latest = names.setdefault(measurement, [cell.name for cell in cells])
            if len(cells) == len(latest) == 1 and latest[0] not in taken:
                cells[0].name = latest[0]


def of_runs(runs: Sequence[Run]) -> list[Track]:
    """`runs` come oldest first."""
    by_tier: dict[str | None, dict[str, Track]] = {}
    _follow_renaming(runs)
    for place, run in enumerate(runs):
        known = by_tier.setdefault(run.tier, {})
        found: dict[str, Entry | UntimedCell] = {each.name: each for each in run.untimed}
        found |= {each.name: each for each in run.cells}
        for name, cell in found.items():
            if name not in known and Night(place, cell).was_tried:
                known[name] = Track(cell.key, run.tier)
        # An error may have no software. Another cell of the same PPL had the same.
        of_ppl = {cell.key.ppl: cell.software for cell in run.cells} if run.untimed else {}
        for name, track in known.items():
            result = found.get(name)
            packages = (result.software or of_ppl.get(track.cell.ppl)) if result else None
            track.nights.append(Night(place, result, packages))
    tracks = [track for known in by_tier.values() for track in known.values()]
    for track in tracks:
        track.name = f"{track.cell.name} ({track.tier})" if len(by_tier) > 1 else track.cell.name
        track.is_current = runs[-1].when - runs[track.nights[-1].run].when < LONGEST_PAUSE
    return sorted(tracks, key=lambda track: track.name)
