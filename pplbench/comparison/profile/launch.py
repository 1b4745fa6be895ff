"""A launch whose rounds run under profilers. One that is missing or forbidden only leaves a note."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from pplbench.comparison.profile.functions import Sources
from pplbench.comparison.profile.timed_stacks import Round, seconds
from pplbench.core.where import Sampled
from pplbench.measure.cell_setup import CellSetup
from pplbench.runner import launches
from pplbench.runner.execution import Execution
from pplbench.runner.process import Child
from pplbench.runner.profilers import ProfilerError
from pplbench.runner.session import Session
from pplbench.runner.sides import AtOnce, InTurn, Sides

MOST_ROUNDS = 24  # under one profiler
FEWEST_ITERATIONS = 4

Profiler = Callable[[Child], AbstractContextManager[Sampled]]


class ProfiledLaunch:
    sessions: Sequence[Session]

    def __init__(self, setup: CellSetup, executions: Sequence[Execution], at_once: bool) -> None:
        def progress(_stage: str) -> None:
            executions[-1].progress("profiling")

        self.task, self.executions, self.at_once = setup.task, executions, at_once
        self.notes: list[str] = []
        self.sources = [Sources() for _ in executions]
        self._sides: Sides = AtOnce(progress, False) if at_once else InTurn(len(executions), progress)
        self._unused_seeds = iter(seeds := setup.seeds(0, 3 * MOST_ROUNDS))
        launches.draw_starts(setup.task, seeds)

    @contextmanager
    def started(self, anew: bool = False, throughout: Profiler | None = None) -> Iterator[list[Sampled]]:
        """With `anew`, no build is used again. `throughout` runs from before the import."""
        found: list[Sampled] = []
        with ExitStack() as children, ExitStack() as profiling:

            def begin(child: Child) -> None:
                found.append(profiling.enter_context(self._if_possible(throughout, child)))

            executions = children.enter_context(launches.building(self.executions, anew))
            self.sessions = children.enter_context(
                launches.started(self.task, executions, self._sides, None, begin)
            )
            yield found

    def compile(self) -> None:
        self._sides.each(lambda side: self.sessions[side].compile())

    def rounds(self, until_s: float = 0) -> list[list[Round]]:
        """By side. There is at least one, and they go on until the candidate's have taken so long."""

        def run(seed: int, side: int) -> Round:
            self.sessions[side].run(seed, "profiling")
            fit = self.sessions[side].finish(None)
            return fit.calls[-1] if fit.calls else fit.chains[-1]

        done: list[list[Round]] = []
        for seed in itertools.islice(self._unused_seeds, MOST_ROUNDS):
            done.append(self._sides.each(partial(run, seed)))
            if sum(seconds(each[-1]) for each in done) >= until_s:
                break
        return [list(each) for each in zip(*done, strict=True)]

    def shorten(self, share: float) -> None:
        """From now on, a round has this share of its iterations."""
        settings, longer = self.task.settings, self.sessions
        warmup, draws, iterations = (
            max(round(share * each), FEWEST_ITERATIONS)
            for each in (settings.warmup, settings.draws, settings.iterations)
        )
        task = replace(
            self.task, settings=replace(settings, warmup=warmup, draws=draws, iterations=iterations)
        )
        self.sessions = self._sides.each(
            lambda side: type(longer[side])(longer[side].child, task, longer[side].build)
        )
        self.compile()
        self.rounds()  # a first call compiles

    def find_sources(self) -> set[str]:
        """Also returns the top modules that Python has imported on both sides."""
        if self.sessions[0].child.interpreter.ppl.language != "python":
            return set()
        files = [each.child.ask("profiling", do="top_modules")["files"] for each in self.sessions]
        for sources, of_side in zip(self.sources, files, strict=True):
            sources.add(of_side.values())
        return set(files[0]) & set(files[-1])

    @contextmanager
    def under(self, profiler: Profiler | None) -> Iterator[list[Sampled]]:
        with ExitStack() as stack:
            yield [stack.enter_context(self._if_possible(profiler, each.child)) for each in self.sessions]

    @contextmanager
    def _if_possible(self, profiler: Profiler | None, child: Child) -> Iterator[Sampled]:
        has_begun = False
        try:
            if profiler:
                with profiler(child) as found:
                    has_begun = True
                    yield found
        except ProfilerError as error:
            self.notes.append(str(error))
        if not has_begun:
            yield []
