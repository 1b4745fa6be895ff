"""What each launch of a side-by-side comparison does: as little as can still settle what is in doubt."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pplbench.checks import quality
from pplbench.comparison import pair_launches
from pplbench.comparison.pair_launches import Pair, ReloadError, Work
from pplbench.comparison.regression import Rules
from pplbench.core.comparison import Method
from pplbench.core.errors import BaselineError, CellError, PplbenchError
from pplbench.core.files import has_files
from pplbench.core.fit import Call, Chain, Fit
from pplbench.measure import fitting, scoring
from pplbench.measure.cell_setup import CellSetup
from pplbench.metrics.launch import Launch
from pplbench.metrics.score import Result
from pplbench.metrics.table import BY_CHAIN, BY_LAUNCH
from pplbench.runner import launches
from pplbench.runner.execution import Execution
from pplbench.runner.sides import AtOnce, InTurn, Sides

# CPU seconds a side. Launches are short only while they may be enough.
SHORT_S, LONG_S = 0.4, 1.5
SHORT_LAUNCHES = 3
MOST_CHAINS_A_LAUNCH = 24
OF_COMPILING = [name for name, each in BY_LAUNCH.items() if each.needs_compiling]


@dataclass
class PairLauncher:
    setup: CellSetup
    result: Result  # of the candidate alone
    executions: Sequence[Execution]  # the baseline's, and then the candidate's
    method: Method
    rules: Rules
    first: Pair | None = None  # if that launch has been made already
    chains: tuple[list[Chain], list[Chain]] = field(default_factory=lambda: ([], []))  # each side's, so far
    _samplers: Sequence[bytes] = ()
    _caches: Sequence[Path] = ()  # each side's, for calls
    _can_reload: bool = True
    _compilations: int = 0  # the launches that gave a compile time
    _draws_differ: bool = False  # between the sides, so that it takes more chains to compare them

    def __call__(self, done: int, doubted: set[str]) -> tuple[Launch, Launch]:
        if done == 0 and self.first:
            return self._measured(self.first)
        try:
            return self._launch(done, doubted)
        except ReloadError:
            self._samplers, self._can_reload = (), False
            return self._launch(done, doubted)

    def _launch(self, done: int, doubted: set[str]) -> tuple[Launch, Launch]:
        if self.setup.workload.session.starts_cold:
            return self._calling(done, doubted)
        # Slow code may come from an unlucky compilation, so a time that is in doubt gets a second one.
        second_opinion = self._compilations < 2 and not doubted.issubset(BY_CHAIN)
        if not self._samplers or second_opinion or doubted.intersection(OF_COMPILING):
            return self._measured(self._compiling(done, doubted))
        work, sides = self._work(done, doubted), self._sides(done)
        pair = pair_launches.reloading(self.setup.task, self.executions, work, self._samplers, sides)
        return self._measured(pair, has_compiled=False)

    def _calling(self, done: int, doubted: set[str]) -> tuple[Launch, Launch]:
        """It keeps the last launch's caches on disk, unless a metric that needs empty ones is in doubt."""
        is_cold = not (
            self._caches and all(map(has_files, self._caches)) and doubted.isdisjoint(OF_COMPILING)
        )
        if is_cold:
            self.executions[-1].run_folder.mkdir(exist_ok=True)
            self._caches = [
                Path(tempfile.mkdtemp(prefix="caches-", dir=each.run_folder)) for each in self.executions
            ]
        executions = [
            replace(each, caches=caches) for each, caches in zip(self.executions, self._caches, strict=True)
        ]
        task = self.setup.task
        check = None if done else fitting.equivalence_check(self.setup.problem, task)
        fits = launches.fit(task, executions, self.setup.seeds(done), check, self._sides(done))
        return self._measured(Pair(fits), has_compiled=is_cold)

    def _compiling(self, done: int, doubted: set[str]) -> Pair:
        task, sides = self.setup.task, self._sides(done)
        check = None if done else fitting.equivalence_check(self.setup.problem, task)
        # A build that several cells share is judged once, by the cell that made it.
        is_judged = self.result.fit.build == "cold" and self.rules.tolerances["compile_s"] is not None
        anew = is_judged and (not self._compilations or "compile_s" in doubted)
        with launches.building(self.executions, anew) as executions:
            return pair_launches.compiling(task, executions, self._work(done, doubted), check, sides)

    def _work(self, done: int, doubted: set[str]) -> Work:
        in_turns = self.method == "alternating"
        work = work_for(
            self.setup, self.result.fit, done, thorough=bool(doubted) or self._draws_differ or in_turns
        )
        return replace(work, may_reload=self._can_reload and not in_turns)

    def _sides(self, done: int) -> Sides:
        def progress(_stage: str) -> None:
            self.executions[-1].progress(f"{self.method}, launch {done + 1} of at most {self.rules.launches}")

        candidate_first = done % 2 == 0
        if self.method == "alternating":
            return InTurn(2, progress, candidate_first)
        return AtOnce(progress, candidate_first)

    def _measured(self, pair: Pair, has_compiled: bool = True) -> tuple[Launch, Launch]:
        self._samplers = pair.samplers
        fits = [fitting.as_scored(self.setup.problem, fit) for fit in pair.fits]
        self._compilations += fits[-1].compile_cpu_s is not None
        old, new = scoring.launches_of(self.setup, fits, self.result.reference)
        self._draws_differ = not scoring.same_draws(*fits)
        for fit, launch, error in ((fits[1], new, CellError), (fits[0], old, BaselineError)):
            require_whole(self.setup, self.result, fit, launch, error)
        for chains, fit in zip(self.chains, fits, strict=True):
            chains += fit.chains
        unmeasured = dict.fromkeys(() if has_compiled else OF_COMPILING)
        old, new = (
            replace(each, metrics={**each.metrics, **unmeasured}, is_costly=pair.is_costly)
            for each in (old, new)
        )
        return old, new


def seeds_of_pair(setup: CellSetup, done: int) -> list[int]:
    return setup.seeds(done + 1, MOST_CHAINS_A_LAUNCH)


def work_for(setup: CellSetup, alone: Fit, done: int, thorough: bool = False) -> Work:
    """`alone` is the candidate's first fit, which tells how long a round takes."""
    round_s = setup.workload.typical_round_s(alone)
    cpu_s = LONG_S if thorough or done >= SHORT_LAUNCHES else SHORT_S
    return Work(seeds_of_pair(setup, done), round_s, cpu_s, is_first=not done)


def why_alternate(setup: CellSetup, alone: Fit) -> tuple[str, ...]:
    took_turns = "so the two sides took turns, which is far less precise"
    if setup.settings.is_concurrent:
        return (f"its work overlaps and is timed by the wall clock, {took_turns}",)
    if alone.core is None:
        return (f"cores cannot be pinned here, {took_turns}",)
    rounds: Sequence[Call | Chain] = alone.calls or alone.chains
    if any(each.off_cpu_s is None for each in rounds):
        return (f"waiting cannot be told from sharing a core here, {took_turns}",)
    return ()


def require_whole(
    setup: CellSetup, alone: Result, fit: Fit, launch: Launch, error: type[PplbenchError]
) -> None:
    """Raise if a chain of this launch is broken. A stuck one is allowed, and counts with an ESS of 1."""
    failures = quality.integrity(fit.draws, fit.constants)
    if broken := [each.message for each in failures if each.check != "constant_chains"]:
        raise error("; ".join(broken))
    had_a_pll = all(math.isfinite(chain.pll or 0) for chain in alone.score.chains)
    if had_a_pll and not all(math.isfinite(chain.pll or 0) for chain in launch.chains):
        raise error("a chain's PLL is not finite")
