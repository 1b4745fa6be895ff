"""The launch sequence: build, start a fresh child, compile, check the program, and run the timed rounds.

A launch has one side, or two for a comparison. Both sides finish each step before the next begins.
"""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from pplbench.core.fit import Fit
from pplbench.ppls.terms import PLAIN
from pplbench.runner import imports
from pplbench.runner.builds import build_for, precompile
from pplbench.runner.cores import reserve_cores, reserve_gpu
from pplbench.runner.execution import Execution
from pplbench.runner.process import Allowance, Child
from pplbench.runner.session import Build, Session, Task
from pplbench.runner.sides import InTurn, Sides


def fit(
    task: Task,
    executions: Sequence[Execution],
    seeds: Sequence[int],
    check: Callable[[Session], None] | None = None,
    sides: Sides | None = None,
    for_the_record: bool = False,
) -> list[Fit]:
    """A fit for each execution, of which the candidate's comes last."""
    sides = sides or InTurn(len(executions), executions[-1].progress)
    draw_starts(task, seeds)
    with started(task, executions, sides) as sessions:
        sides.each(lambda side: sessions[side].compile())
        # The check warms the PPL's caches, so it comes after all that must be timed from cold.
        cold_fits = sides.sample(sessions, seeds) if sessions[0].starts_cold else None
        if cold_fits and for_the_record:
            cold_fits[-1] = sessions[-1].completed(cold_fits[-1])
        if check:
            sides.each(lambda side: check(sessions[side]))
        fits = cold_fits or sides.sample(sessions, seeds)
        if for_the_record:
            fits[-1] = imports.added_to(fits[-1], sessions[-1])
        return [replace(fit, verify_s=session.verify_s) for fit, session in zip(fits, sessions, strict=True)]


def draw_starts(task: Task, seeds: Sequence[int]) -> None:
    """Before a launch, since a start may come from another child, which must not work during a round."""
    for seed in (0, *seeds):
        task.start(seed)


@contextmanager
def started(
    task: Task,
    executions: Sequence[Execution],
    sides: Sides | None = None,
    kind: type[Session] | None = None,
    before_import: Callable[[Child], object] = lambda _child: None,
) -> Iterator[list[Session]]:
    """Fresh children that have imported their PPLs, all on cores that no other cell is using."""
    candidate, kind = executions[-1], kind or task.session
    assert kind is not None
    sides = sides or InTurn(len(executions), candidate.progress)
    # Two sides have one core between them, so each may take twice as long.
    executions = [
        replace(each, timeout_s=len(executions) * each.timeout_s, progress=sides.report)
        for each in executions
    ]
    sides.each(lambda side: executions[side].interpreter.require_packages(task.settings))
    with ExitStack() as stack:
        if task.settings.device == "gpu":
            stack.enter_context(reserve_gpu(lambda: candidate.progress("waiting for the GPU")))
        cores = stack.enter_context(
            reserve_cores(
                task.settings.cores, candidate.worker, lambda: candidate.progress("waiting for a free core")
            )
        )
        sides.core = next(iter(cores), None)
        sides.each(lambda side: precompile(executions[side], cores, task.settings))

        def build_of(side: int) -> Build | None:
            for_a_cell = side == len(executions) - 1 and not candidate.is_pilot
            if (
                task.settings.runtime
            ):  # which is checked against the PPL's plain build, and has no other use for it
                plain = replace(task, workload_file=None, settings=PLAIN)
                build = build_for(plain, executions[side], cores[:1], for_a_cell=False)
                return build and Build(build.folder, "shared")
            return None if kind.starts_cold else build_for(task, executions[side], cores[:1], for_a_cell)

        builds = sides.each(build_of)
        children = []
        for execution, build in zip(executions, builds, strict=True):
            # The time-out counts this cell's own build, but not a wait for another's.
            spent_s = (build.seconds or 0) if build and build.state == "cold" else 0
            allowance = Allowance(execution.timeout_s, execution.memory_mb, time.monotonic() - spent_s)
            child = Child(
                execution.interpreter, allowance, cores, sides.report, task.settings, execution.caches
            )
            child.shares_core = execution.shares_core
            children.append(stack.enter_context(child))
            before_import(child)
        yield sides.each(lambda side: kind(children[side], task, builds[side]))


@contextmanager
def building(executions: Sequence[Execution], anew: bool) -> Iterator[Sequence[Execution]]:
    """The same executions. If `anew`, none of them uses a build that is there already."""
    if not anew:
        yield executions
        return
    with tempfile.TemporaryDirectory(prefix="pplbench-") as folder:
        yield [replace(each, run_folder=Path(folder), keep_builds=False) for each in executions]
