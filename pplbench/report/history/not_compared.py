"""The results that no earlier one can be compared with, so that a slowdown there would raise no alert."""

from collections.abc import Sequence
from dataclasses import dataclass

from pplbench.report.history import gate_verdicts
from pplbench.report.history.tracks import Night, Track

TIMES = ("repeat_call_s", "run_s", "s_per_gradient")


@dataclass(frozen=True)
class Break:
    """A recent run in which a track's times start afresh."""

    track: Track
    before: Night | None
    night: Night

    @property
    def reason(self) -> str:
        old, new = self.before and self.before.timed, self.night.timed
        if not (old and new):
            return "there is no earlier result that passed"
        if old.hardware != new.hardware:
            return f"the hardware changed from {old.hardware} to {new.hardware}"
        return "the data, program or settings changed"

    @property
    def ratio(self) -> float | None:
        """Of its time to the one before, whatever the cause."""
        old, new = self.before and self.before.timed, self.night.timed
        pairs = ((old.metrics[name], new.metrics[name]) for name in TIMES) if old and new else ()
        return next((after / before for before, after in pairs if before and after), None)


def of_tracks(tracks: Sequence[Track]) -> dict[tuple[int, str], list[Break]]:
    """By run and reason, the latest first."""
    found: dict[tuple[int, str], list[Break]] = {}
    for each in filter(None, map(_latest_break, tracks)):
        found.setdefault((each.night.run, each.reason), []).append(each)
    return dict(sorted(found.items(), key=lambda pair: -pair[0][0]))


def _latest_break(track: Track) -> Break | None:
    """None if an earlier set-up has run again since, or if the gate or the user has judged that run."""
    right = [(night, night.timed) for night in track.nights if night.timed and night.timed.has_right_answer]
    if track.why_missing or track.breakage or not right:
        return None
    setups = [(cell.hardware, cell.fingerprint) for _, cell in right]
    first = setups.index(setups[-1])
    night = right[first][0]
    if not first:
        return Break(track, None, night) if len(right) == 1 else None
    is_bridged = not {*setups[:first]}.isdisjoint(setups[first:])
    is_judged = gate_verdicts.comparison_of(night) or any(cell.is_accepted for _, cell in right[first:])
    if is_bridged or is_judged or not track.is_recent(night.run):
        return None
    return Break(track, right[first - 1][0], night)
