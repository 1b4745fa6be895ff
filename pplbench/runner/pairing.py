"""Launching a baseline and a candidate together, so that the machine treats both alike."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TypeVar

from pplbench.core.errors import BaselineError, CellError
from pplbench.core.fit import Chain, Fit
from pplbench.runner import cores, fitting
from pplbench.runner.fitting import Conditions, Launch, Task
from pplbench.runner.interpreters import Interpreter
from pplbench.runner.process import Child, Limits

BASELINE, CANDIDATE = 0, 1
PROGRESS_S = 0.5

T = TypeVar("T")


class Pair:
    """Both sides at once on `core` or, if `shared` is false, in turn."""

    def __init__(
        self, sides: Sequence[Interpreter], task: Task, conditions: Conditions, core: int | None, shared: bool
    ) -> None:
        self._sides, self._task, self._core, self._shared = sides, task, core, shared
        self._progress, self._abandoned = conditions.progress, threading.Event()
        self._conditions = replace(conditions, timeout_s=2 * conditions.timeout_s, progress=self._look)
        self._order = [BASELINE, CANDIDATE]
        self._stage = ""

    def launch(
        self, label: str, seeds: Sequence[int], cold: bool, check: Callable[[Launch], None] | None
    ) -> list[Fit]:
        """Start both afresh, and run the same chains. `check` then gets the baseline."""
        self._stage, self._order = label, self._order[::-1]
        task, conditions = self._task, self._conditions
        with ExitStack() as stack:
            if cold:
                conditions = stack.enter_context(fitting.without_builds(conditions))
            builds = self._both(lambda i: fitting.build_for(self._sides[i], task, conditions, self._core))
            limits = Limits(conditions.timeout_s, conditions.memory_mb)
            children = [
                stack.enter_context(Child(side, limits, self._core, self._look)) for side in self._sides
            ]
            launches = self._both(lambda i: Launch(children[i], task, builds[i]))
            self._both(lambda i: launches[i].compile())
            fits = [
                each.finish(chains)
                for each, chains in zip(launches, self._chains(launches, seeds), strict=True)
            ]
            if check:
                with _blaming(BASELINE):
                    check(launches[BASELINE])
        # A build's time counts only if the other side was building beside it.
        return (
            fits if cold or builds[CANDIDATE] is None else [replace(fit, compile_cpu_s=None) for fit in fits]
        )

    def _chains(self, launches: Sequence[Launch], seeds: Sequence[int]) -> list[list[Chain]]:
        if self._shared:
            return self._both(lambda i: [launches[i].chain(seed) for seed in seeds])
        chains: list[list[Chain]] = [[], []]
        for seed in seeds:
            for side in self._order:
                with _blaming(side):
                    chains[side].append(launches[side].chain(seed))
        return chains

    def _both(self, step: Callable[[int], T]) -> list[T]:
        if not self._shared:
            results = {side: _blaming(side)(step)(side) for side in self._order}
            return [results[BASELINE], results[CANDIDATE]]
        finished = [threading.Event(), threading.Event()]

        def run(side: int) -> T:
            try:
                with _blaming(side):
                    result = step(side)
            except BaseException:
                self._abandoned.set()
                raise
            finally:
                finished[side].set()
            cores.keep_busy(self._core, until=finished[1 - side])  # the other must not get the whole core
            return result

        with ThreadPoolExecutor(2) as threads:
            try:
                futures = {side: threads.submit(run, side) for side in self._order}
                while wait(futures.values(), PROGRESS_S).not_done:
                    self._progress(self._stage)
            except BaseException:
                self._abandoned.set()
                raise
        for future in futures.values():
            if (error := future.exception()) and not isinstance(error, CancelledError):
                raise error
        return [futures[BASELINE].result(), futures[CANDIDATE].result()]

    def _look(self, _stage: str) -> None:
        """Called while a child is awaited. Only the main thread may write to the terminal."""
        if self._abandoned.is_set():
            raise CancelledError
        if not self._shared:
            self._progress(self._stage)


@contextmanager
def _blaming(side: int) -> Iterator[None]:
    try:
        yield
    except CellError as error:
        if side == CANDIDATE:
            raise
        raise BaselineError(str(error)) from None
