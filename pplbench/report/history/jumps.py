"""Changes so large that they are worth showing before they have lasted. All values are logarithms."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pplbench.core.split import Array
from pplbench.report.history import steps

SMALLEST = math.log(1.5)  # however quiet the machine
ALWAYS = math.log(3)  # however noisy
MARGIN = math.log(1.2)  # beyond the largest spike
LEVEL_RUNS = 14  # whose median is the level that a value departs from
SEARCHED_RUNS = 45  # and the first few, in which no step can be confirmed
# A smaller change in the latest runs must pass all of these.
SMALLEST_IF_QUIET, NOISE_SDS, SPIKES = math.log(1.15), 6, 1.5
FEWEST_FOR_NOISE = 7  # runs before it


@dataclass(frozen=True)
class Jump:
    index: int  # of the first value at the new level
    end: int | None  # of the first value that is back, if any
    before: float
    after: float


def largest_spike(values: Array) -> float:
    """The furthest that one value lay from both of its neighbours, on the same side."""
    rises, falls = values[1:-1] - values[:-2], values[1:-1] - values[2:]
    return float(np.max(np.minimum(abs(rises), abs(falls)) * (rises * falls > 0), initial=0))


def bar_above(spike: float) -> float:
    """How large a jump must be in its first run, on a machine that has shown such a spike."""
    return min(max(spike + MARGIN, SMALLEST), ALWAYS)


def find(values: Array, bar: float) -> Iterator[Jump]:
    """The bar falls with the square root of the number of runs on each side of a jump."""
    if np.ptp(values) < SMALLEST:
        return
    index, usual = 1, values.tolist()  # without the jumps that have ended
    while index < len(usual):
        index = max(index, len(usual) - SEARCHED_RUNS) if index >= steps.PERSISTENCE else index
        earlier = sorted(usual[max(index - LEVEL_RUNS, 0) : index])
        level = earlier[(len(earlier) - 1) // 2]
        runs = _runs_away(values[index:] - level, len(earlier), bar)
        # Of the first few runs, only a jump that still holds is of interest.
        if not runs or (index < len(usual) - SEARCHED_RUNS and index + runs < len(usual)):
            index += 1
            continue
        end = index + runs
        yield Jump(index, end if end < len(usual) else None, level, float(np.median(values[index:end])))
        usual[index:end], index = [level] * runs, end


def latest(values: Array) -> Jump | None:
    """The latest runs, if they lie far outside the noise and the spikes of those before them."""
    for index in range(max(len(values) - 2 * steps.PERSISTENCE, FEWEST_FOR_NOISE), len(values)):
        if abs(values[index] - values[index - 1]) < SMALLEST_IF_QUIET / 2:
            continue
        earlier = values[max(index - steps.WINDOW, 0) : index]
        level = float(np.median(earlier[-LEVEL_RUNS:]))
        away = (values[index:] - level) * np.sign(values[-1] - level)
        bar = max(SMALLEST_IF_QUIET, NOISE_SDS * steps.noise(earlier), SPIKES * largest_spike(earlier))
        if np.median(away) >= bar and away.min() >= bar / 2:
            return Jump(index, None, level, float(np.median(values[index:])))
    return None


def _runs_away(distances: Array, runs_before: int, bar: float) -> int:
    """How many of the first values make a jump. It is 0 if they never clear the bar."""
    if abs(distances[0]) < SMALLEST:
        return 0
    nearest = np.minimum.accumulate(distances * np.sign(distances[0]))
    away = nearest[nearest >= SMALLEST]
    held = np.minimum(1 + np.arange(len(away)), runs_before)
    return len(away) if (away * np.sqrt(held) >= bar).any() else 0
