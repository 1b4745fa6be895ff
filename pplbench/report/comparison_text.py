"""A cell's comparison in words."""

import math
from collections.abc import Iterator, Mapping

from pplbench.core.comparison import MOVED, PER_GRADIENT, Change, Comparison, NotCompared, speed_metric
from pplbench.core.option_names import option
from pplbench.metrics.table import COMPARED
from pplbench.report import where_text


def headline(comparison: Comparison | NotCompared) -> str:
    if isinstance(comparison, NotCompared):
        accepted = ", accepted" if comparison.accepted else ""
        return f"not compared ({comparison.verdict}{accepted}): {comparison.reason}"
    launches = "1 launch" if comparison.launches == 1 else f"{comparison.launches} launches"
    method = "stored times" if comparison.method == "stored" else comparison.method
    verdict = f"{comparison.verdict} (accepted)" if comparison.accepted else comparison.verdict
    return f"{verdict} against {comparison.baseline} ({method}, {launches})"


def findings(comparison: Comparison) -> Iterator[str]:
    """What moved, the speed in any case, and what could have been missed."""
    changes = comparison.changes
    for name, change in changes.items():
        if change.verdict in MOVED or name == speed_metric(changes):
            figures = f"{size(name, change)} ({interval(name, change)}; tolerance {tolerance(name, change)})"
            yield f"{COMPARED[name].label} {change.verdict}: {figures}"
    yield from remarks(comparison)
    if (compilations := changes.get("compilations_per_call")) and compilations.verdict == "regressed":
        yield "repeated calls compile again what the baseline's did not"
    if unsure := [
        missed(name, change) for name, change in changes.items() if change.verdict == "inconclusive"
    ]:
        yield f"could have missed: {', '.join(unsure)}"


def remarks(comparison: Comparison) -> Iterator[str]:
    """What the figures alone do not say."""
    if comparison.disagreement:
        yield f"the baseline and the candidate found different posteriors: {comparison.disagreement}"
    if comparison.gradient:
        yield _cause(comparison.gradient, comparison.changes[PER_GRADIENT])
    yield from lax_tolerances({name: change.tolerance for name, change in comparison.changes.items()})


def _cause(alone: Change, whole: Change) -> str:
    """A step costs its gradient and the rest. If the whole grew more than the gradient, so did the rest."""
    figure = f"the gradient alone takes {size(PER_GRADIENT, alone)} ({interval(PER_GRADIENT, alone)})"
    rest_is_slower = alone.high < whole.low
    if alone.verdict == "regressed":
        also = ", and so did the sampler around it" if rest_is_slower else ""
        return f"the model's gradient got slower{also}: {figure}"
    if rest_is_slower or alone.verdict != "inconclusive":
        return f"the sampler around the gradient got slower: {figure}"
    return f"either the model's gradient or the sampler got slower: {figure}"


def lax_tolerances(tolerances: Mapping[str, float | None]) -> Iterator[str]:
    """A warning for each that lets a figure double, as one does whose per cent sign was forgotten."""
    for name, value in tolerances.items():
        metric = COMPARED.get(name)
        if metric and metric.ratio and value is not None and value >= 1:
            yield f"WARNING: the tolerance on {metric.label} is {100 * value:g}%; did you mean {value:g}%?"


def context(comparison: Comparison) -> list[str]:
    """The changed packages and the notes, which a PPL's cells have in common."""
    changed = [
        f"{name} {old or 'absent'} → {new or 'absent'}" for name, (old, new) in comparison.packages.items()
    ]
    return [f"changed: {', '.join(changed)}" if changed else "no package changed", *comparison.notes]


def shared(ppl: str, comparison: Comparison | NotCompared | None) -> tuple[str, ...]:
    """The context, worded for a list that has the lines of many cells."""
    if not isinstance(comparison, Comparison):
        return ()
    return tuple(f"{ppl} against {comparison.baseline}: {line}" for line in context(comparison))


def moves(comparison: Comparison) -> Iterator[str]:
    for name, change in comparison.changes.items():
        if change.verdict in MOVED:
            yield reading(name, comparison)


def reading(name: str, comparison: Comparison) -> str:
    if (change := comparison.changes.get(name)) is None:
        return f"{COMPARED[name].label} was not measured"
    return f"{COMPARED[name].label} {size(name, change)} ({interval(name, change)})"


def urgency(comparison: Comparison | NotCompared | None) -> int:
    """A sort key that puts regressions first."""
    return {"regressed": 0, "improved": 1}.get(comparison.verdict if comparison else "", 2)


def size(name: str, change: Change) -> str:
    return _show(name, change.value)


def interval(name: str, change: Change) -> str:
    return f"{_show(name, change.low)} to {_show(name, change.high)}"


def tolerance(name: str, change: Change) -> str:
    return f"{100 * change.tolerance:g}%" if COMPARED[name].ratio else f"{change.tolerance:g}"


def account(comparison: Comparison) -> list[str]:
    """All that there is to say, a line each."""
    held = [
        COMPARED[name].label for name, change in comparison.changes.items() if change.verdict == "unchanged"
    ]
    unchanged = [f"unchanged: {', '.join(held)}"] if held else []
    return [
        headline(comparison),
        *findings(comparison),
        *unchanged,
        *context(comparison),
        *where_text.lines(comparison.where),
    ]


def failure(comparison: Comparison) -> str:
    return "\n  ".join([*account(comparison), f"if this is deliberate, see {option('accept')}"])


def missed(name: str, change: Change) -> str:
    """The worst change that an inconclusive verdict leaves open."""
    metric = COMPARED[name]
    worst = change.high if metric.better == "lower" else change.low
    unbounded = not math.isfinite(worst) or (metric.ratio and worst == 0)
    return f"{metric.label} {'of any size' if unbounded else _show(name, worst)}"


def _show(name: str, value: float) -> str:
    if not math.isfinite(value):
        return "unbounded"
    metric = COMPARED[name]
    if metric.ratio:
        return f"{value:.3f}×" if 0.8 < value < 1.25 else f"{value:.3g}×"
    return f"{value:+{metric.spec}} {metric.unit.split()[-1]}"
