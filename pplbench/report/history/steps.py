"""Lasting steps in a noisy history. A best fit proposes them, and each must then pass a test of its own."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from pplbench.core.split import Array

PERSISTENCE = 4  # runs that must lie on each side of a step, among the 5 nearest
WINDOW = 30  # the most runs on either side that speak for a step
BLOCK = 120  # runs searched at once, so that time grows linearly
SHIFT = 3  # runs by which smoothing may have moved a cut; the commit that is blamed must be the right one
SPIKE_SDS = 3.0
PENALTY = 5.0  # in variances; low, since the test has the last word
SD_PER_MAD = 1.4826


@dataclass(frozen=True)
class Step:
    index: int  # of the first value at the new level
    before: float
    after: float
    p: float


@dataclass(frozen=True)
class Rule:
    least: float  # the smallest step worth marking
    p_max: float
    own_error: float = 0.0  # the Monte Carlo error of one value, which runs with one seed have in common


def find(values: Array, rule: Rule) -> list[Step]:
    if len(values) < 2 * PERSISTENCE:
        return []
    cuts = [0, *sorted(set(_proposals(values, rule))), len(values)]

    def test(position: int) -> Step:
        return _test(values, cuts[position - 1], cuts[position], cuts[position + 1], rule)

    steps = [test(position) for position in range(1, len(cuts) - 1)]
    # A false cut shortens its neighbours' windows, so they are tested again without it.
    while steps and (weakest := max(steps, key=lambda step: step.p)).p > rule.p_max:
        at = steps.index(weakest)
        del steps[at], cuts[at + 1]
        for neighbour in {at - 1, at} & set(range(len(steps))):
            steps[neighbour] = test(neighbour + 1)
    return steps


def noise(values: Array) -> float:
    """The sd of one value, which neither spikes nor steps inflate."""
    return SD_PER_MAD * float(np.median(np.abs(np.diff(values)))) / 2**0.5


def _proposals(values: Array, rule: Rule) -> Iterator[int]:
    smooth = ndimage.median_filter(values, size=5, mode="mirror")
    for start in range(0, len(values), BLOCK):
        block = slice(max(start - WINDOW, 0), start + BLOCK + WINDOW)
        scaled = (smooth[block] - smooth[start]) / max(noise(values[block]), rule.least / 4)
        cuts = (cut + block.start for cut in best_cuts(scaled))
        yield from (cut for cut in cuts if start <= cut < start + BLOCK)


def best_cuts(values: Array) -> list[int]:
    """The cuts into flat levels that give the least squared error, at a cost of PENALTY for each cut."""
    places = np.arange(len(values) + 1)
    sums = np.concatenate([[0], np.cumsum(values - values.mean())])
    lengths = places[:, None] - places  # by a level's end and its start
    # The sum of squares is the same wherever the cuts are, so only the part that a level explains counts.
    costs = PENALTY - (sums[:, None] - sums) ** 2 / np.maximum(lengths, 1)
    costs[lengths < PERSISTENCE] = np.inf
    least, last_cut = np.where(places == 0, 0, np.inf), np.zeros_like(places)
    # No level is shorter than PERSISTENCE, so that many ends depend only on earlier ones.
    for end in range(PERSISTENCE, len(places), PERSISTENCE):
        ends = slice(end, end + PERSISTENCE)
        totals = costs[ends] + least
        least[ends], last_cut[ends] = totals.min(axis=1), totals.argmin(axis=1)
    cuts = [len(values)]
    while cut := int(last_cut[cuts[0]]):
        cuts.insert(0, cut)
    return cuts[:-1]


def _test(values: Array, start: int, cut: int, end: int, rule: Rule) -> Step:
    start, end = max(start, cut - WINDOW), min(end, cut + WINDOW)
    places = range(max(cut - SHIFT, start + PERSISTENCE), min(cut + SHIFT, end - PERSISTENCE) + 1)
    if not places:
        return Step(cut, np.nan, np.nan, 1.0)
    spike = SPIKE_SDS * noise(values[start:end]) or rule.least

    def misfit(place: int) -> float:
        distances = np.concatenate([_distances(values[start:place]), _distances(values[place:end])])
        # A spike counts for little, but a value far from both levels still goes to the nearer.
        return float((np.minimum(distances, spike) ** 2 + 0.1 * spike * distances).sum())

    cut = min(places, key=misfit)
    before, after = values[start:cut], values[cut:end]
    old, new = (side[_distances(side) <= spike] for side in (before, after))
    size = new.mean() - old.mean()
    nearest = PERSISTENCE + 1
    moves = (new.mean() - before[-nearest:], after[:nearest] - old.mean())
    lasting = abs(size) >= rule.least and all((each / size > 1 / 3).sum() >= PERSISTENCE for each in moves)
    return Step(cut, float(old.mean()), float(new.mean()), _p_value(old, new, rule) if lasting else 1.0)


def _distances(values: Array) -> Array:
    """From the median; of two middle values the lower, since spikes in time go upward."""
    return np.asarray(np.abs(values - np.sort(values)[(len(values) - 1) // 2]))


def _p_value(old: Array, new: Array, rule: Rule) -> float:
    freedom = max(len(old) + len(new) - 2, 1)
    sd = np.sqrt((len(old) * old.var() + len(new) * new.var()) / freedom)
    error = sd * np.sqrt(1 / len(old) + 1 / len(new))
    repeated = rule.own_error * np.sqrt(1 / len(set(old)) + 1 / len(set(new)))
    return float(2 * special.stdtr(freedom, -abs(new.mean() - old.mean()) / max(error, repeated, 1e-12)))
