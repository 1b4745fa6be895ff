"""When a comparison has measured enough. Each function asks for launches until its verdict is clear."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeVar

from pplbench.comparison import evidence, regression
from pplbench.comparison.evidence import Evidence
from pplbench.comparison.regression import LOOKS, Rules, regressed, suspects
from pplbench.core.comparison import MOVED, Change, Method, speed_metric
from pplbench.metrics.launch import Launch
from pplbench.metrics.table import BY_CHAIN

FEWEST_PAIRS = 2
STORED_LAUNCHES = 3  # the cell's own included

T = TypeVar("T")
# Takes the number of launches so far, and the metrics that look worse in them.
Launcher = Callable[[int, set[str]], T]


class Finding(NamedTuple):
    launches: int
    changes: dict[str, Change]


def in_pairs(launch: Launcher[tuple[Launch, Launch]], method: Method, rules: Rules) -> Finding:
    """Each launch measures the baseline and the candidate."""
    old: list[Launch] = []
    new: list[Launch] = []
    changes: dict[str, Change] = {}
    while True:
        baseline, candidate = launch(len(new), {*suspects(changes), *regressed(changes)})
        old.append(baseline)
        new.append(candidate)
        changes = regression.judge(evidence.of_pairs(old, new, method, rules.chance), rules.tolerances)
        left = rules.launches - len(new)
        if left <= 0 or _compiles_more(changes):
            return Finding(len(new), changes)
        if len(new) > LOOKS and regressed(changes):
            continue
        at_best = evidence.of_pairs(old, new, method, rules.chance, imagined=left)
        is_enough = len(new) >= FEWEST_PAIRS or (candidate.is_costly and _shows_no_change(changes))
        if is_enough and _clear_in_pairs(changes, at_best):
            return Finding(len(new), changes)


def against_stored(
    stored: Launch, first: Launch, launch: Launcher[Launch] | None, noise: float | None, rules: Rules
) -> Finding:
    """Each launch, if there can be any, measures the candidate again.

    `noise` is what the machine alone may add to a time.
    """
    launches, rules = [first], replace(rules, launches=STORED_LAUNCHES if launch else 1)
    while True:
        changes = regression.judge(
            evidence.of_stored(stored, launches, noise, rules.chance), rules.tolerances
        )
        if len(launches) == rules.launches or _compiles_more(changes) or _clear_against_stored(changes):
            return Finding(len(launches), changes)
        assert launch is not None
        launches.append(launch(len(launches), set(regressed(changes))))


def _compiles_more(changes: Mapping[str, Change]) -> bool:
    """No further launch could clear this."""
    return "compilations_per_call" in regressed(changes)


def _shows_no_change(changes: Mapping[str, Change]) -> bool:
    """One process may be fast by luck, so its speed must be well within the tolerance."""
    speed = changes.get(speed_metric(changes))
    if not (speed and speed.verdict == "unchanged" and speed.value <= 1 + speed.tolerance / 2):
        return False
    return not any(change.verdict in MOVED for change in changes.values())


def _clear_in_pairs(changes: Mapping[str, Change], at_best: Mapping[str, Evidence]) -> bool:
    """No suspect is left to name, and something regressed or the speed is as settled as it can be."""
    if regressed(changes):
        return suspects(changes) <= {"run_s"}  # which only follows from its factors
    if suspects(changes):
        return False
    speed = changes.get(name := speed_metric(changes))
    return speed is None or speed.verdict != "inconclusive" or _is_hopeless(at_best[name], speed.tolerance)


def _is_hopeless(at_best: Evidence, tolerance: float) -> bool:
    """Even at best, the interval would be too wide both for "unchanged" and for a change."""
    return at_best.margin > 2 * math.log1p(tolerance) and at_best.widest > abs(at_best.change)


def _clear_against_stored(changes: Mapping[str, Change]) -> bool:
    """More launches may show that a change was the machine's, or settle what comes from draws."""
    moved = any(change.verdict in MOVED for change in changes.values())
    return not moved and suspects(changes).isdisjoint(BY_CHAIN)
