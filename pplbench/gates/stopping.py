"""When a comparison has measured enough. Each function asks for launches until its verdict is clear."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeVar

from pplbench.core.comparison import Change, Measurement, Method, speed_metric
from pplbench.gates import evidence, regression
from pplbench.gates.regression import Rules, regressed, suspects

FEWEST_PAIRS = 2
STORED_LAUNCHES = 3  # the cell's own included

T = TypeVar("T")
# Takes the number of launches so far, and whether to make the PPL's builds anew so that they are timed.
Launcher = Callable[[int, bool], T]


class Finding(NamedTuple):
    launches: int
    changes: dict[str, Change]


def in_pairs(
    launch: Launcher[tuple[Measurement, Measurement]], method: Method, rules: Rules, time_build: bool
) -> Finding:
    """Each launch measures the baseline and the candidate. `time_build` applies to the first."""
    old: list[Measurement] = []
    new: list[Measurement] = []
    while True:
        baseline, candidate = launch(len(new), time_build)
        old.append(baseline)
        new.append(candidate)
        changes = regression.judge(evidence.of_pairs(old, new, method, rules.chance), rules.tolerances)
        clear = len(new) >= FEWEST_PAIRS and _clear_in_pairs(changes)
        if clear or _compiles_more(changes) or len(new) >= rules.launches:
            return Finding(len(new), changes)
        time_build = "compile_s" in {*suspects(changes), *regressed(changes)}


def against_stored(
    stored: Measurement, first: Measurement, launch: Launcher[Measurement], noise: float | None, rules: Rules
) -> Finding:
    """Each launch measures the candidate again. `noise` is what the machine alone may add to a time."""
    launches, rules = [first], replace(rules, launches=STORED_LAUNCHES)
    while True:
        changes = regression.judge(
            evidence.of_stored(stored, launches, noise, rules.chance), rules.tolerances
        )
        if len(launches) == rules.launches or _compiles_more(changes) or _clear_against_stored(changes):
            return Finding(len(launches), changes)
        launches.append(launch(len(launches), "compile_s" in regressed(changes)))


def _compiles_more(changes: Mapping[str, Change]) -> bool:
    """No further launch could clear this."""
    return "compilations_per_call" in regressed(changes)


def _clear_in_pairs(changes: Mapping[str, Change]) -> bool:
    """The speed is settled or something regressed, and no suspect is left to name."""
    if regressed(changes):
        return suspects(changes) <= {"run_s"}  # which only follows from its factors
    speed = changes.get(speed_metric(changes))
    speed_is_open = speed is not None and speed.verdict == "inconclusive"
    return not speed_is_open and not suspects(changes)


def _clear_against_stored(changes: Mapping[str, Change]) -> bool:
    """More launches can help in two ways: they may clear a regression, or settle what comes from draws."""
    return not regressed(changes) and suspects(changes).isdisjoint(evidence.OF_A_CHAIN)
