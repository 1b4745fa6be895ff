"""A cell's comparison in words. It reads the record's form, so a saved run can be explained too."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from pplbench.core.metric_table import COMPARED

Fields = Mapping[str, Any]


def headline(comparison: Fields) -> str:
    if comparison["method"] is None:
        return f"not compared ({comparison['verdict']}): {comparison['reason']}"
    launches = f"{comparison['launches']} launch{'es' * (comparison['launches'] != 1)}"
    method = {"stored": "stored times"}.get(comparison["method"], comparison["method"])
    verdict = comparison["verdict"] + " (accepted)" * comparison["accepted"]
    return f"{verdict} against {comparison['baseline']} ({method}, {launches})"


def findings(comparison: Fields) -> Iterator[str]:
    """What moved, the speed in any case, and what could have been missed."""
    changes = comparison["changes"]
    speed = "s_per_gradient" if "s_per_gradient" in changes else "run_s"
    for name, change in changes.items():
        if change["verdict"] in ("regressed", "improved") or name == speed:
            yield f"{COMPARED[name].label} {_finding(name, change)}"
    missed = [
        _missed(name, change) for name, change in changes.items() if change["verdict"] == "inconclusive"
    ]
    if missed:
        yield f"could have missed: {', '.join(missed)}"


def context(comparison: Fields) -> Iterator[str]:
    """What a PPL's cells have in common."""
    if comparison["method"] is None:
        return
    changed = [
        f"{name} {old or 'absent'} → {new or 'absent'}" for name, (old, new) in comparison["packages"].items()
    ]
    yield f"changed: {', '.join(changed)}" if changed else "no package changed"
    yield from comparison["notes"]


def shared(ppl: str, comparison: Fields | None) -> tuple[str, ...]:
    """The context, for a list that has the lines of many cells."""
    return (
        tuple(f"{ppl} against {comparison['baseline']}: {line}" for line in context(comparison))
        if comparison
        else ()
    )


def moves(comparison: Fields) -> Iterator[str]:
    for name, change in comparison["changes"].items():
        if change["verdict"] in ("regressed", "improved"):
            yield f"{COMPARED[name].label} {size(name, change)} ({interval(name, change)})"


def urgency(comparison: Fields | None) -> int:
    """A sort key that puts regressions first."""
    return {"regressed": 0, "improved": 1}.get(comparison["verdict"] if comparison else "", 2)


def size(name: str, change: Fields) -> str:
    return _show(name, change["ratio"] if COMPARED[name].ratio else change["difference"])


def interval(name: str, change: Fields) -> str:
    return " to ".join(_show(name, end) for end in change["interval"])


def failure(comparison: Fields) -> str:
    held = [
        COMPARED[name].label
        for name, change in comparison["changes"].items()
        if change["verdict"] == "unchanged"
    ]
    lines = [headline(comparison), *findings(comparison)]
    lines += [f"unchanged: {', '.join(held)}"] if held else []
    return "\n  ".join([*lines, *context(comparison), "if this is deliberate, see --ppl-accept"])


def _finding(name: str, change: Fields) -> str:
    tolerance = f"{100 * change['tolerance']:g}%" if COMPARED[name].ratio else f"{change['tolerance']:g}"
    return f"{change['verdict']}: {size(name, change)} ({interval(name, change)}; tolerance {tolerance})"


def _missed(name: str, change: Fields) -> str:
    worst = change["interval"][COMPARED[name].better == "lower"]
    unbounded = worst is None or (COMPARED[name].ratio and worst == 0)
    return f"{COMPARED[name].label} {'of any size' if unbounded else _show(name, worst)}"


def _show(name: str, value: float | None) -> str:
    if value is None:
        return "unbounded"
    metric = COMPARED[name]
    if metric.ratio:
        return f"{value:.3f}×" if 0.8 < value < 1.25 else f"{value:.3g}×"
    return f"{value:+.2f} {metric.unit.split()[-1]}"
