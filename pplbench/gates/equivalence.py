"""Is a PPL's program the model? Their log densities must differ by a constant."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from pplbench.core.failure import Failure
from pplbench.core.split import Arrays

# By precision: the error allowed relative to the change in log density, and to the log density itself.
TOLERANCES = {"float64": (1e-8, 1e-12), "float32": (1e-4, 1e-5)}


@dataclass(frozen=True, eq=False)
class Probe:
    moved: str | None  # the one parameter in which it differs from the first probe
    point: Arrays


def probes(points: Sequence[Arrays]) -> list[Probe]:
    """The first point; then each other point, whole and one parameter at a time."""
    base, *others = points
    single = [Probe(name, {**base, name: other[name]}) for other in others for name in base]
    return [*(Probe(None, point) for point in points), *single]


def judge(
    tried: Sequence[Probe], expected: Sequence[float], found: Sequence[float], precision: str
) -> Failure | None:
    (tolerance, rounding), wrong = TOLERANCES[precision], []
    for probe, model_value, program_value in zip(tried, expected, found, strict=True):
        model_change, program_change = model_value - expected[0], program_value - found[0]
        allowed = tolerance * max(abs(model_change), 1) + rounding * max(abs(model_value), abs(expected[0]))
        if not abs(program_change - model_change) <= allowed:
            wrong.append((probe.moved, model_change, program_change))
    if not wrong:
        return None
    names = list(dict.fromkeys(name for name, _, _ in wrong if name)) or ["several parameters together"]
    moved, model_change, program_change = next((each for each in wrong if each[0]), wrong[0])
    return Failure(
        "equivalence",
        f"the program is not the model: they disagree on {', '.join(names)} (a move in"
        f" {moved or 'all'} changes the model's log density by {model_change:.10g}, and the program's"
        f" by {program_change:.10g})",
    )
