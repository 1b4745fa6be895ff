"""Is a PPL's program the model? Their log densities must differ by a constant."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pplbench.core.split import Arrays

# By precision: the error allowed relative to the change in log density, and to the log density itself.
TOLERANCES = {"float64": (1e-8, 1e-12), "float32": (1e-4, 1e-5)}
HAIR, NUDGES = 1e-13, 4  # the relative size and the number of the moves that show a density's own noise
NOISE_MARGIN = 5
MOST_NOISE, SLIGHT = 1e-5, 1e-3  # shares of the change in log density, which counts as at least 1


@dataclass(frozen=True, eq=False)
class Probe:
    moved: str | None  # the one parameter in which it differs from the first probe
    point: Arrays


def probes(points: Sequence[Arrays]) -> list[Probe]:
    """The first point; then each other point, whole and one parameter at a time."""
    base, *others = points
    single = [Probe(name, {**base, name: other[name]}) for other in others for name in base]
    return [*(Probe(None, point) for point in points), *single]


@dataclass(frozen=True)
class Disagreement:
    """How far each of two log densities changes between the first probe and another."""

    probe: Probe
    expected: float
    found: float


@dataclass(frozen=True)
class Mismatch:
    disagreements: Sequence[Disagreement]

    @property
    def is_slight(self) -> bool:
        return all(
            math.isclose(each.expected, each.found, rel_tol=SLIGHT, abs_tol=SLIGHT)
            for each in self.disagreements
        )

    def describe(self, expected_by: str, found_in: str) -> str:
        single = [each for each in self.disagreements if each.probe.moved]
        names = ", ".join(dict.fromkeys(str(each.probe.moved) for each in single))
        example = (single or self.disagreements)[0]
        return (
            f"they disagree on {names or 'several parameters together'} (a move in"
            f" {example.probe.moved or 'all'} changes {expected_by}'s log density by {example.expected:.10g},"
            f" and {found_in}'s by {example.found:.10g})"
        )


def noise(tried: Sequence[Probe], densities: Callable[[Sequence[Arrays]], Sequence[float]]) -> list[float]:
    """How far a log density jumps when each probe moves by a hair, as with a nearly singular matrix."""
    rng, points = np.random.RandomState(0), [probe.point for probe in tried]

    def nudged(point: Arrays) -> Arrays:
        return {name: np.asarray(value * (1 + rng.uniform(-HAIR, HAIR))) for name, value in point.items()}

    repeats = [densities(points), *(densities([*map(nudged, points)]) for _ in range(NUDGES))]
    with np.errstate(invalid="ignore"):
        return list(np.nan_to_num(np.ptp(repeats, axis=0), nan=0, posinf=0))


def mismatch(
    tried: Sequence[Probe],
    expected: Sequence[float],
    found: Sequence[float],
    precision: str,
    noises: Sequence[float] = (),
) -> Mismatch | None:
    (tolerance, rounding), wrong, noises = TOLERANCES[precision], [], noises or [0.0] * len(tried)
    for probe, expected_value, found_value, own_noise in zip(tried, expected, found, noises, strict=True):
        if probe is not tried[0] and expected_value == found_value == -math.inf:
            continue  # both rule it out
        wanted, seen = expected_value - expected[0], found_value - found[0]
        allowed = tolerance * max(abs(wanted), 1) + rounding * max(abs(expected_value), abs(expected[0]))
        allowed += min(NOISE_MARGIN * (own_noise + noises[0]), MOST_NOISE * max(abs(wanted), 1))
        if not (math.isfinite(wanted) and abs(seen - wanted) <= allowed):
            wrong.append(Disagreement(probe, wanted, seen))
    return Mismatch(wrong) if wrong else None
