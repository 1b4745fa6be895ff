"""How far each metric moved between a baseline's launches and a candidate's, and how sure that is."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from pplbench.core.comparison import PER_GRADIENT, Method
from pplbench.core.split import Array
from pplbench.metrics.launch import ChainFigures, Launch, rss_growths_mb
from pplbench.metrics.table import BY_CHAIN, BY_LAUNCH, COMPARED, COUNTS, STORED_MEMORY_NOISE
from pplbench.workloads import WORKLOADS

GROWTH = "rss_growth_mb_per_call"
# Two launches can agree by luck. So their spread is pooled with the usual one, worth this many more.
USUAL_LAUNCHES = 4
# Some PPLs and machines are far noisier than usual. A change must also show without trust in that figure.
NOISY_SD = 0.05
MOST_PARTS = 4  # of a launch. More would narrow an interval beyond what one process can tell of the next
USUAL_GROWTH_SD_MB = 1.0
STORED_GROWTH_NOISE_MB = 5.0


@dataclass(frozen=True)
class Evidence:
    """A change, as the log of a ratio or as a difference, and half the width of its interval."""

    change: float
    margin: float
    wary_margin: float = 0.0  # the same if the noise may be far above the usual

    @property
    def widest(self) -> float:
        return max(self.margin, self.wary_margin)

    def __add__(self, other: Evidence) -> Evidence:
        margins = math.hypot(self.margin, other.margin), math.hypot(self.widest, other.widest)
        return Evidence(self.change + other.change, *margins)


def of_pairs(
    baseline: Sequence[Launch],
    candidate: Sequence[Launch],
    method: Method,
    chance: float,
    imagined: int = 0,
) -> dict[str, Evidence]:
    """The launches come in pairs. `chance` is that of the truth lying beyond one end of an interval.

    `imagined` adds so many launches without any noise, to show the most that more could settle.
    """
    found, is_alternating = {}, method == "alternating"
    for name in _of_its_workload(candidate[0], BY_LAUNCH):
        usual_sd = BY_LAUNCH[name].alternating_sd if is_alternating else BY_LAUNCH[name].side_by_side_sd
        figure = Launch.stretch_alone if is_alternating and name == "off_cpu" else _figure_of(name)
        if name == PER_GRADIENT and all(launch.cpu_s_by_copy for launch in candidate):
            found[name] = _of_copies(baseline, candidate, usual_sd, chance, imagined)
        elif ratios := _log_ratios(map(figure, baseline), map(figure, candidate)):
            found[name] = _of_ratios(ratios + [statistics.fmean(ratios)] * imagined, usual_sd, chance)
            if candidate[0].is_costly and not BY_LAUNCH[name].needs_compiling:
                old, new = (
                    [part for each in side for part in each.parts(MOST_PARTS)]
                    for side in (baseline, candidate)
                )
                found[name] = _narrowed(
                    found[name], _log_ratios(map(figure, old), map(figure, new)), usual_sd, chance
                )
    if _of_its_workload(candidate[0], [GROWTH]):
        found[GROWTH] = _of_growths([*zip(baseline, candidate, strict=True)], chance)
    return _completed(found, found.get("off_cpu"), baseline, candidate, chance)


def _of_its_workload(launch: Launch, names: Iterable[str]) -> list[str]:
    has = {each.name for each in WORKLOADS[launch.workload].metrics}
    return [name for name in names if name in has]


def _figure_of(name: str) -> Callable[[Launch], float | None]:
    return BY_LAUNCH[name].figure or (lambda launch: launch.metrics.get(name))


def _of_copies(
    baseline: Sequence[Launch],
    candidate: Sequence[Launch],
    usual_sd: float,
    chance: float,
    imagined: int,
) -> Evidence:
    """Each copy has an offset of its own, so copies can show "unchanged". A change needs whole launches."""

    def logs(launch: Launch) -> Array:
        return np.log(np.divide(launch.cpu_s_by_copy, [chain.gradients or 1 for chain in launch.chains]))

    # The median of a copy's chains, since one hiccup of the machine can double so brief a time.
    pairs = zip(baseline, candidate, strict=True)
    ratios = np.array([np.median(logs(new) - logs(old), axis=1) for old, new in pairs])  # (launch, copy)
    ratios = np.pad(ratios, [(0, imagined), (0, 0)], constant_values=ratios.mean())
    by_copy = _over_launches(list(ratios.flat), usual_sd * math.sqrt(ratios.shape[1]), chance)
    return replace(by_copy, wary_margin=_of_ratios(list(ratios.mean(axis=1)), usual_sd, chance).widest)


def _narrowed(by_launch: Evidence, of_parts: Sequence[float], usual_sd: float, chance: float) -> Evidence:
    """As with copies, the rounds of one launch can show "unchanged", but a change needs whole launches."""
    margin = min(by_launch.margin, _over_launches(of_parts, usual_sd, chance).margin)
    return Evidence(by_launch.change, margin, by_launch.widest)


def _of_ratios(ratios: Sequence[float], usual_sd: float, chance: float) -> Evidence:
    """Many launches tell their own noise, and a large change beats a noisy one. Each test gets half."""
    wary = [_over_launches(ratios, max(usual_sd, NOISY_SD), chance / 2)]
    if len(ratios) > 1:
        wary.append(_over_launches(ratios, 0, chance / 2, worth=0))
    return replace(_over_launches(ratios, usual_sd, chance), wary_margin=min(each.margin for each in wary))


def _over_launches(
    changes: Sequence[float], sd: float, chance: float, worth: int = USUAL_LAUNCHES
) -> Evidence:
    """Their spread is pooled with `sd`, which counts as `worth` more launches."""
    degrees = len(changes) - 1 + worth
    squares = len(changes) * np.var(changes) + worth * sd**2
    return _student(np.mean(changes), squares / degrees / len(changes), degrees, chance)


def _extra_growth_mb(baseline: Launch, candidate: Launch) -> float:
    return (candidate.metrics[GROWTH] or 0) - (baseline.metrics[GROWTH] or 0)


def _of_growths(pairs: Sequence[tuple[Launch, Launch]], chance: float) -> Evidence:
    """A leak adds as much to every call. The uneven lumps that threads and compilers take are noise."""
    by_call = [np.subtract(rss_growths_mb(new.calls), rss_growths_mb(old.calls)) for old, new in pairs]
    sd = max(USUAL_GROWTH_SD_MB, math.sqrt(np.var(by_call, axis=1, ddof=1).mean()))
    return _over_launches([_extra_growth_mb(old, new) for old, new in pairs], sd, chance)


def of_stored(
    baseline: Launch, candidate: Sequence[Launch], noise: float | None, chance: float
) -> dict[str, Evidence]:
    """A change in a cost has to show in all of the candidate's launches.

    No repeat can shrink the noise in the one stored launch, so the margins are fixed. A `noise` of None
    leaves costs out.
    """
    if noise is None:
        return _completed({}, None, [baseline], candidate, chance)
    found = {}
    for name in _of_its_workload(baseline, BY_LAUNCH):
        if launches := [
            each for launch in candidate for each in _of_one_stored(name, baseline, launch, noise)
        ]:
            found[name] = _in_all(launches)
    if _of_its_workload(baseline, [GROWTH]):
        margin = STORED_GROWTH_NOISE_MB + STORED_MEMORY_NOISE * abs(baseline.metrics[GROWTH] or 0)
        margin += statistics.stdev(rss_growths_mb(baseline.calls))
        found[GROWTH] = _in_all([Evidence(_extra_growth_mb(baseline, each), margin) for each in candidate])
    # One machine's noise counts once in the product that is run time.
    stretch = Evidence(found["off_cpu"].change, 0) if "off_cpu" in found else None
    return _completed(found, stretch, [baseline], candidate, chance)


def _of_one_stored(name: str, baseline: Launch, launch: Launch, noise: float) -> Iterator[Evidence]:
    rule, figure = BY_LAUNCH[name], _figure_of(name)
    machine = sum(_log_ratios([baseline.yardstick_s], [launch.yardstick_s])) if rule.is_cpu_time else 0
    for ratio in _log_ratios([figure(baseline)], [figure(launch)]):
        # The yardstick's correction may be wholly wrong. Where it adds to the change, that is a second
        # error, independent of the machine's noise.
        change, margins = ratio - machine, (math.log1p(rule.stored_noise or noise), abs(machine))
        yield Evidence(change, math.hypot(*margins) if change * machine < 0 else max(margins))


def _in_all(launches: Sequence[Evidence]) -> Evidence:
    """The best launch counts. If that shows a gain, its interval must reach as far as any launch's."""
    best = min(launches, key=lambda each: each.change - each.margin)
    if best.change + best.margin >= 0:
        return best
    return Evidence(best.change, max(each.change + each.margin for each in launches) - best.change)


def _completed(
    by_launch: dict[str, Evidence],
    stretch: Evidence | None,
    baseline: Sequence[Launch],
    candidate: Sequence[Launch],
    chance: float,
) -> dict[str, Evidence]:
    """With the counts, the figures of chains, and run time: gradients × CPU time per gradient × stretch."""
    found, first = dict(by_launch), candidate[0]
    for name in _of_its_workload(first, COUNTS):
        old, new = baseline[0].metrics[name], first.metrics[name]
        found |= {} if old is None or new is None else {name: Evidence(new - old, 0.0)}
    for name in _of_its_workload(first, BY_CHAIN):
        if evidence := _of_chains(baseline, candidate, BY_CHAIN[name].figure, COMPARED[name].ratio, chance):
            found[name] = evidence
    if PER_GRADIENT in found and _of_its_workload(first, ["run_s"]):
        gradients = _of_chains(baseline, candidate, lambda chain: chain.gradients or 1, True, chance)
        assert gradients is not None
        found["run_s"] = found[PER_GRADIENT] + gradients + (stretch or Evidence(0, 0))
    if not first.chains[0].gradients:
        found.pop(PER_GRADIENT, None)
    return found


def _log_ratios(old: Iterable[float | None], new: Iterable[float | None]) -> list[float]:
    return [math.log(b / a) for a, b in zip(old, new, strict=True) if a and b]


def _of_chains(
    baseline: Sequence[Launch],
    candidate: Sequence[Launch],
    figure: Callable[[ChainFigures], float | None],
    is_ratio: bool,
    chance: float,
) -> Evidence | None:
    """Chains are independent, so their spread is the Monte Carlo error, whatever the random stream."""

    def by_seed(launches: Sequence[Launch]) -> dict[int, float]:
        values = {chain.seed: figure(chain) for launch in launches for chain in launch.chains}
        finite = {seed: each for seed, each in values.items() if each is not None and math.isfinite(each)}
        return {seed: math.log(each) for seed, each in finite.items() if each > 0} if is_ratio else finite

    if not ((old := by_seed(baseline)) and (new := by_seed(candidate))):
        return None
    # Pairing wins where the two streams agree, and pooling where they do not. Each gets half.
    tests = (_paired(old, new, chance / 2), _pooled([*old.values()], [*new.values()], chance / 2))
    return min(tests, key=lambda each: each.margin)


def _paired(old: dict[int, float], new: dict[int, float], chance: float) -> Evidence:
    differences = [new[seed] - old[seed] for seed in old if seed in new]
    # Counts of gradients can differ equally by chance. Only equal values prove an equal stream.
    if len(differences) < 2 or (np.ptp(differences) == 0 and differences[0] != 0):
        return Evidence(float(np.mean([*new.values()]) - np.mean([*old.values()])), math.inf)
    variance = np.var(differences, ddof=1) / len(differences)
    return _student(np.mean(differences), variance, len(differences) - 1, chance)


def _pooled(old: Sequence[float], new: Sequence[float], chance: float) -> Evidence:
    change, degrees = np.mean(new) - np.mean(old), len(old) + len(new) - 2
    if degrees < 1:
        return Evidence(float(change), math.inf)
    variance = (len(old) * np.var(old) + len(new) * np.var(new)) / degrees
    return _student(change, variance * (1 / len(old) + 1 / len(new)), degrees, chance)


def _student(change: np.floating, variance: np.floating, degrees: int, chance: float) -> Evidence:
    return Evidence(float(change), float(-stdtrit(degrees, chance) * np.sqrt(variance)))
