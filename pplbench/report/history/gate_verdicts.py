"""What the gate found by running old and new software together. That outweighs the times of two nights."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from pplbench.core.comparison import PER_GRADIENT, Change, Comparison
from pplbench.metrics.table import METRICS
from pplbench.report.history.shift import REACH, WATCHED, Shift
from pplbench.report.history.tracks import Night, Track

Versions = Mapping[str, str]


def applied(track: Track, shifts: Sequence[Shift]) -> list[Shift]:
    """The shifts that the times show, with the gate's in the place of any that it judged."""
    if not any(map(comparison_of, track.nights)):
        return list(shifts)
    kept = [each for each in shifts if not _is_refuted(each)]
    for metric in WATCHED:
        for shift in _regressions(track, metric):
            same = [
                each
                for each in kept
                if each.metric == metric and each.worse and abs(each.run - shift.run) <= REACH
            ]
            kept = [each for each in kept if each not in same]
            kept.append(replace(shift, undone=shift.undone or next((each.undone for each in same), None)))
    return sorted(kept, key=lambda each: each.run)


def comparison_of(night: Night) -> Comparison | None:
    comparison = night.timed and night.timed.comparison
    return comparison if isinstance(comparison, Comparison) and comparison.method != "stored" else None


def _change(night: Night, metric: str) -> Change | None:
    comparison = comparison_of(night)
    changes = comparison.changes if comparison else {}
    return changes.get(PER_GRADIENT if metric == "s_per_gradient" else metric)


def _versions(night: Night) -> Versions:
    return {name: str(package) for name, package in (night.software or {}).items()}


def _baseline(night: Night) -> Versions:
    """The software that it was compared with."""
    comparison = comparison_of(night)
    assert comparison
    versions = {**_versions(night), **{name: old for name, (old, _) in comparison.packages.items()}}
    return {name: version for name, version in versions.items() if version}


def _is_refuted(shift: Shift) -> bool:
    """If the software of the night before was no faster in that same run, then the machine moved."""
    nights = {night.run: night for night in shift.track.nights}
    before, night = nights[shift.previous_run], nights[shift.run]
    change = _change(night, shift.metric)
    return bool(change and change.verdict == "unchanged" and _baseline(night) == _versions(before))


def _regressions(track: Track, metric: str) -> Iterator[Shift]:
    """A baseline that stays makes every later night regress too, and those are one shift."""
    shift, baseline, is_ratio = None, None, METRICS[metric].ratio
    for before, night in pairwise(track.tried):
        change, cell = _change(night, metric), night.timed
        if not (change and cell and (value := cell.metrics[metric]) and 0 < abs(change.value) < float("inf")):
            continue
        is_same_baseline = _baseline(night) == baseline
        old = value / change.value if is_ratio else value - change.value
        if change.verdict == "regressed" and not is_same_baseline:
            yield from filter(None, [shift])
            seen = ((cell.hardware,), track.tried[-1].run)
            shift = Shift(track, metric, before.run, night.run, old, value, True, *seen, is_from_gate=True)
            baseline = _baseline(night)
        elif shift and (
            _versions(night) == baseline or (is_same_baseline and change.verdict in ("unchanged", "improved"))
        ):
            yield replace(shift, undone=night.run)
            shift = baseline = None
    yield from filter(None, [shift])
