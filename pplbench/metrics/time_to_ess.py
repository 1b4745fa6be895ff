"""The seconds until a fit's worst parameter has the wanted ESS.

Set-up and warm-up are paid once. The time for sampling is scaled by the wanted ESS over the one reached.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pplbench.core.fit import Call, Chain, ShortCall
from pplbench.metrics.launch import ChainFigures
from pplbench.metrics.score import Estimate

REPEATED, WARM, COLD = "seconds_to_ess", "warm_seconds_to_ess", "cold_seconds_to_ess"
ESS_METRICS = ("ess_bulk_min", "ess_tail_min")


TimedChain = Chain | ChainFigures


class Timings(Protocol):
    """A fit, or a record's entry."""

    @property
    def chains(self) -> Sequence[TimedChain]: ...
    @property
    def compile_s(self) -> float | None: ...
    @property
    def calls(self) -> Sequence[Call]: ...
    @property
    def short_call(self) -> ShortCall | None: ...


@dataclass(frozen=True)
class FitTimes:
    """What each repeat says that a whole fit takes, and how much of that is sampling."""

    whole_s: Sequence[float]
    sampling_s: Sequence[float]
    typical_s: float  # of `whole_s`
    cold_s: float | None  # a fit with its compilation
    sampling_se: float = 0.0  # beyond what the repeats show
    warm_s: float | None = None  # a first fit with the caches on disk


def sampling_seconds(chain: TimedChain, warmup: int, draws: int) -> float:
    """A compiled sampler may have no clock for warm-up. Its time is then shared out by gradients.

    If it takes none, the time is shared out by iterations.
    """
    wall_s = chain.wall_s or 0.0
    if chain.warmup_s is not None:
        return wall_s - chain.warmup_s
    if chain.gradients:
        return wall_s * (1 - (chain.warmup_gradients or 0) / chain.gradients)
    return wall_s * draws / (warmup + draws)


def of_chains(chains: Sequence[TimedChain], compile_s: float | None, warmup: int, draws: int) -> FitTimes:
    """A fit is all the chains, one after another."""
    whole_s = [len(chains) * (each.wall_s or 0.0) for each in chains]
    sampling_s = [len(chains) * sampling_seconds(each, warmup, draws) for each in chains]
    mean_s = statistics.fmean(whole_s)
    return FitTimes(whole_s, sampling_s, mean_s, None if compile_s is None else compile_s + mean_s)


def of_calls(calls: Sequence[Call], short: ShortCall | None, warmup: int, draws: int) -> FitTimes:
    """What the short call saves is sampling. Without one, the time is shared out by iterations."""
    whole_s = [each.wall_s for each in calls[1:]]
    share, sampling_se = draws / (warmup + draws), 0.0
    if short:
        left_out = 1 - short.draws / draws
        ratio = _own_s(short) / _own_s(calls[-1])
        share = min(max((1 - ratio) / left_out, 0), 1)
        if len(whole_s) > 1:
            sampling_se = math.sqrt(2) * statistics.stdev(whole_s) * ratio / left_out
    sampling_s = [share * each for each in whole_s]
    return FitTimes(whole_s, sampling_s, statistics.median(whole_s), calls[0].wall_s, sampling_se)


def _own_s(call: Call | ShortCall) -> float:
    return call.wall_s - (call.queued_s or 0)


def lesser_ess(*sizes: Estimate) -> Estimate:
    """Of the bulk and the tail ESS. None if either is missing or NaN."""
    is_known = all((each.value or 0) > 0 for each in sizes)
    return min(sizes, key=lambda each: each.value or 0) if is_known else Estimate(None)


def estimates(times: FitTimes, reached: Estimate, wanted: float) -> dict[str, Estimate]:
    """Only a time that was repeated gets an error, and only if the ESS that it `reached` has one."""
    ess, ess_se = reached
    if not (times.typical_s and ess):
        return dict.fromkeys((REPEATED, WARM, COLD), Estimate(None))
    more = wanted / ess - 1
    sampling_s = times.typical_s * sum(times.sampling_s) / sum(times.whole_s)
    firsts = {
        name: Estimate(whole_s and whole_s + more * min(sampling_s, whole_s))
        for name, whole_s in {WARM: times.warm_s, COLD: times.cold_s}.items()
    }
    error = None
    if ess_se is not None and len(times.whole_s) > 1:
        repeats = [whole + more * part for whole, part in zip(times.whole_s, times.sampling_s, strict=True)]
        of_times = statistics.stdev(repeats) / math.sqrt(len(repeats))
        error = math.hypot(of_times, more * times.sampling_se, (more + 1) * sampling_s * ess_se / ess)
    return {REPEATED: Estimate(times.typical_s + more * sampling_s, error), **firsts}
