"""Is a program's gradient the derivative of its log density? Finite differences tell."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from pplbench.core.split import Array, Arrays
from pplbench.runner.consultants import View

POINTS = 3  # a parameter must be wrong at most of them
STEPS = (1e-3, 1e-4, 1e-5, 1e-6)  # shares of the way to another point
TOLERANCE = 0.03  # an ODE solver's gradient is not exactly that of its solution
STEADY = 1e-3  # finite differences are trusted once two steps agree this well
ROUNDING = 1e-15


def wrong_gradient(view: View, points: Sequence[Arrays]) -> str | None:
    """In words, what is wrong with it near these points."""
    points = points[:: max(len(points) // POINTS, 1)][:POINTS]
    wrong: dict[str, list[tuple[float, float]]] = {}
    for point, other in zip(points, [*points[1:], points[0]], strict=True):
        for name, slopes in _disagreements(view, point, other):
            wrong.setdefault(name, []).append(slopes)
    if not (names := [name for name, found in wrong.items() if 2 * len(found) > len(points)]):
        return None
    slope, difference = wrong[names[0]][0]
    return (
        f"{view.task.program}: the gradient is wrong in {', '.join(names)} (along a move in {names[0]} it"
        f" gives a slope of {slope:.6g}, and finite differences of the log density give {difference:.6g})"
    )


def _disagreements(view: View, point: Arrays, other: Arrays) -> Iterator[tuple[str, tuple[float, float]]]:
    """Each parameter moves alone towards the other point."""
    position, *ends = view.unconstrained([point, *({**point, name: other[name]} for name in point)])
    if not position.size:
        return
    [found] = view.gradients([position])
    for name, end in zip(point, ends, strict=True):
        if end.size and np.isfinite([*end, *position, *found]).all():
            terms = found[1:] * (end - position)
            if (difference := _contradiction(view, position, end - position, terms)) is not None:
                yield name, (float(terms.sum()), difference)


def _contradiction(view: View, position: Array, move: Array, terms: Array) -> float | None:
    """The slope by finite differences, if that is steady and is not the sum of the gradient's terms."""
    steady, last = None, np.nan
    for step in STEPS:
        ahead, behind = (each[0] for each in view.gradients([position + step * move, position - step * move]))
        difference = (ahead - behind) / (2 * step)
        size = max(float(np.linalg.norm(terms)), abs(difference))
        if not ROUNDING * abs(ahead) / step < STEADY * size:  # the step is lost in rounding
            continue
        if abs(difference - terms.sum()) <= TOLERANCE * size:
            return None
        steady, last = float(difference) if abs(difference - last) <= STEADY * size else steady, difference
    return steady
