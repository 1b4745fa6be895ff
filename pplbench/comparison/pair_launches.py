"""The launches of a comparison. Each has two sides: the baseline, and then the candidate."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

from pplbench.core.errors import BaselineError, CellError
from pplbench.core.fit import Chain, Fit
from pplbench.runner import launches
from pplbench.runner.execution import Execution
from pplbench.runner.process import Child
from pplbench.runner.session import Session, Task
from pplbench.runner.sides import Sides
from pplbench.workloads.chain import ChainSession

REQUEST_S = 0.004  # what asking for a round costs
BRIEF_S = 0.025  # a chain that is shorter is cheap to repeat
COSTLY_ROUNDS = 3  # of a first launch, if they may spare a costly second one
COPIES = 5  # of a sampler whose chains are brief


class ReloadError(Exception):
    """A saved sampler did not run. If the fault is the PPL's own, one that is compiled will meet it too."""


@dataclass(frozen=True)
class Work:
    """As many rounds as fill `cpu_s`, and at most one for each seed."""

    seeds: Sequence[int]
    round_s: float
    cpu_s: float
    may_reload: bool = True
    is_first: bool = False

    @property
    def copies(self) -> int:
        return COPIES if self.round_s < BRIEF_S else 1

    def seeds_for(self, copies: int = 1) -> Sequence[int]:
        return self.seeds[: math.ceil(min(self.cpu_s / copies / (self.round_s + REQUEST_S), len(self.seeds)))]


@dataclass(frozen=True)
class Pair:
    fits: Sequence[Fit]
    samplers: Sequence[bytes] = ()  # saved, if that is possible on both sides
    is_costly: bool = True  # as in `Launch`


class ReloadedSession(ChainSession):
    """It may load several copies and run each seed on all, since code is 5% slower at some addresses."""

    @staticmethod
    def load(child: Child, task: Task) -> float:
        return 0.0

    def load_sampler(self, sampler: bytes, copies: int) -> None:
        self._copies, file = copies, self.child.scratch / "sampler.message"
        file.write_bytes(sampler)
        files = {"job_file": self._job_file, "file": str(file)}
        self.child.ask("loading the sampler", do="load_sampler", copies=copies, **files)

    def finish(self, yardstick_s: float | None) -> Fit:
        """With one chain for each seed, whose times are the means over the copies."""
        runs, copies = self._chains, self._copies
        fit = self._fit([_mean(runs[at : at + copies]) for at in range(0, len(runs), copies)], yardstick_s)
        by_copy = tuple(tuple(run.cpu_s or 0 for run in runs[copy::copies]) for copy in range(copies))
        return replace(fit, cpu_s_by_copy=by_copy if copies > 1 else ())


def _mean(runs: Sequence[Chain]) -> Chain:
    def of(name: str) -> float | None:
        values = [getattr(run, name) for run in runs]
        return None if None in values else statistics.fmean(values)

    return replace(runs[0], wall_s=of("wall_s"), cpu_s=of("cpu_s"), off_cpu_s=of("off_cpu_s"))


def compiling(
    task: Task,
    executions: Sequence[Execution],
    work: Work,
    check: Callable[[Session], None] | None,
    sides: Sides,
) -> Pair:
    """Both sides start afresh and compile."""
    launches.draw_starts(task, [*work.seeds_for(), *work.seeds[:COSTLY_ROUNDS]])
    with launches.started(task, executions, sides) as sessions:
        sides.each(lambda side: sessions[side].compile())
        if check:
            sides.each(lambda side: check(sessions[side]))
        return of_compiled(sessions, work, sides)


def of_compiled(sessions: Sequence[Session], work: Work, sides: Sides) -> Pair:
    """A build's time counts only if the other side was building beside it."""
    samplers: list[bytes] = []
    if work.may_reload:
        saved = sides.in_turn(lambda side: sessions[side].saved_sampler())
        samplers = [each for each in saved if each] if all(saved) else []
    is_costly = not samplers and (sessions[-1].build is None or bool(sessions[-1].task.settings.runtime))
    if samplers and work.copies > 1:
        copies = [ReloadedSession(each.child, each.task, None) for each in sessions]
        fits = [
            replace(fit, compile_cpu_s=session.finish(None).compile_cpu_s)
            for fit, session in zip(_of_copies(copies, samplers, work, sides), sessions, strict=True)
        ]
    else:
        least = COSTLY_ROUNDS if is_costly and work.is_first else 1
        fits = sides.sample(sessions, max(work.seeds_for(), work.seeds[:least], key=len))
    builds = [each.build for each in sessions if each.build]  # two sides may have one between them
    if {build.folder for build in builds} != {build.folder for build in builds if build.is_new}:
        fits = [replace(fit, compile_cpu_s=None) for fit in fits]
    return Pair(fits, samplers, is_costly)


def reloading(
    task: Task, executions: Sequence[Execution], work: Work, samplers: Sequence[bytes], sides: Sides
) -> Pair:
    """Both sides start afresh, and load what an earlier launch compiled."""
    launches.draw_starts(task, work.seeds_for(work.copies))
    with launches.started(task, executions, sides, ReloadedSession) as sessions:
        return Pair(_of_copies(cast(list[ReloadedSession], sessions), samplers, work, sides), samplers, False)


def _of_copies(
    sessions: Sequence[ReloadedSession], samplers: Sequence[bytes], work: Work, sides: Sides
) -> list[Fit]:
    def run(seed: int) -> None:
        sides.in_turn(lambda side: sessions[side].run(seed, "a chain"))

    try:
        sides.each(lambda side: sessions[side].load_sampler(samplers[side], work.copies))
        if work.copies == 1:
            return sides.sample(sessions, work.seeds_for())
        for seed in work.seeds_for(work.copies):  # in turn, which is steadier than at once for brief chains
            for _ in range(work.copies):
                run(seed)
    except (BaselineError, CellError) as error:
        raise ReloadError from error
    return [session.finish(None) for session in sessions]
