"""Sharing out the seconds that the clock gave among the stacks that were sampled, and among phases."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pplbench.comparison.profile import phases
from pplbench.comparison.profile.functions import Sources
from pplbench.comparison.profile.gains import Difference
from pplbench.core.fit import Call, Chain, Fit
from pplbench.core.where import Frame, Gain, Sampled, Stack, Where

Round = Chain | Call


def seconds(each: Round) -> float:
    """On a core of its own."""
    return (each.wall_s or 0) if each.cpu_s is None or each.off_cpu_s is None else each.cpu_s + each.off_cpu_s


class TimedStacks:
    def __init__(self, sides: int) -> None:
        self._parts: list[str] = []
        self._stacks: list[list[tuple[str, Stack, float]]] = [[] for _ in range(sides)]  # with their phases
        self._warm_up_s = [0.0] * sides
        self._grain = 0.0

    def add(self, part: str, stacks: Sequence[Sampled], rounds: Sequence[Sequence[Round]]) -> None:
        """The mean of each side's rounds."""
        times = [statistics.fmean(map(seconds, each)) for each in rounds]
        self._add(part, stacks, times, phases.SAMPLING)
        shares = [statistics.fmean(map(_warm_up_share, each)) for each in rounds]
        self._warm_up_s = [share * time for share, time in zip(shares, times, strict=True)]

    def add_compilation(self, stacks: Sequence[Sampled], fits: Sequence[Fit]) -> None:
        times = [each.compile_cpu_s or each.compile_s or 0 for each in fits]
        self._add("compilation", stacks, times, phases.COMPILING)

    def _add(self, part: str, stacks: Sequence[Sampled], times: Sequence[float], usual: str) -> None:
        self._parts.append(part)
        counts = [Counter(phases.in_phases(each, usual)) for each in stacks]
        if not all(counts):  # one side's functions alone would all pass for gains
            counts = [Counter([(usual, ())]) for _ in stacks]
        for kept, counted, time in zip(self._stacks, counts, times, strict=True):
            kept += [
                (phase, stack, time * count / counted.total()) for (phase, stack), count in counted.items()
            ]
            if any(stack for _, stack in counted):
                self._grain = max(self._grain, time / counted.total())

    def added_to(self, where: Where, sources: Sequence[Sources]) -> Where:
        bare = [[(stack, time) for _, stack, time in each] for each in self._stacks]
        functions = Difference(bare, sources, self._grain).gains()
        named = {(each.file, each.name) for each in functions}
        by_phase = [[((Frame(phase), *stack), time) for phase, stack, time in each] for each in self._stacks]
        flames = Difference(by_phase, sources).flames(named.__contains__)
        timed = " and ".join(self._parts)
        return replace(where, timed=timed, phases=self._phases(), functions=functions, flames=flames)

    def _phases(self) -> tuple[Gain, ...]:
        sides = []
        for stacks, warm_up_s in zip(self._stacks, self._warm_up_s, strict=True):
            totals = {phase: 0.0 for side in self._stacks for phase, _, _ in side}
            for phase, _, time in stacks:
                totals[phase] += time
            if all(self._warm_up_s) and phases.SAMPLING in totals:
                totals[phases.WARM_UP] = min(warm_up_s, totals[phases.SAMPLING])
                totals[phases.SAMPLING] -= totals[phases.WARM_UP]
            sides.append(totals)
        *before, after = sides
        gains = (Gain(phase, before[0][phase] if before else None, time) for phase, time in after.items())
        return tuple(sorted(gains, key=lambda each: -each.size))


def _warm_up_share(each: Round) -> float:
    """By the PPL's own clock, or else by gradients. A call tells neither."""
    if isinstance(each, Call):
        return 0
    if each.warmup_s and each.wall_s:
        return each.warmup_s / each.wall_s
    return (each.warmup_gradients or 0) / (each.gradients or 1)
