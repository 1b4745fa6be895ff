"""One cell against its baseline: measure until the verdict is clear."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

from pplbench.core import software
from pplbench.core.comparison import Change, Comparison, Measurement, Method, Stored
from pplbench.core.errors import BaselineError, CellError, InstallError
from pplbench.core.result import Result
from pplbench.core.software import Software
from pplbench.gates import evidence, regression
from pplbench.gates.regression import Rules
from pplbench.runner import baselines, fitting
from pplbench.runner.baselines import Plan
from pplbench.runner.fitting import Conditions, Task
from pplbench.runner.interpreters import Interpreter
from pplbench.runner.locks import own_core
from pplbench.runner.pairing import Pair
from pplbench.workflow import tasks
from pplbench.workflow.cell import Bench

CPU_S_A_LAUNCH = 1.5  # a side; less would be mostly noise, and more would not shrink a launch's own offset
MOST_CHAINS_A_LAUNCH = 24
FEWEST_LAUNCHES = 2
STORED_LAUNCHES = 3  # the cell's own included


class Environments:
    """Baselines' interpreters. One that cannot be made is tried once a run."""

    def __init__(self) -> None:
        self._made: dict[str, Interpreter | InstallError] = {}

    def get(self, candidate: Interpreter, plan: Plan, say: Callable[[str], None]) -> Interpreter:
        key = repr((candidate, plan))
        if key not in self._made:
            try:
                self._made[key] = baselines.obtain(candidate, plan, say)
            except InstallError as error:
                self._made[key] = error
        if isinstance(made := self._made[key], InstallError):
            raise made
        return made


@dataclass(frozen=True)
class Comparer:
    bench: Bench
    environments: Environments
    result: Result  # of the candidate alone
    candidate: Interpreter
    conditions: Conditions
    rules: Rules

    def against(self, label: str, baseline: Plan | Interpreter) -> Comparison:
        """Side by side. Raises BaselineError if the baseline cannot be made or run."""
        try:
            if isinstance(baseline, Plan):
                baseline = self.environments.get(self.candidate, baseline, self.conditions.progress)
            packages = self._changes_since(baseline.software)
        except (InstallError, CellError) as error:
            raise BaselineError(str(error)) from None
        with self.bench.one_thread(), own_core(self.conditions.worker, self._waiting) as core:
            notes = self._why_alternate(core)
            method: Method = "alternating" if notes else "side by side"
            pair = Pair((baseline, self.candidate), self._task, self.conditions, core, shared=not notes)
            launches, changes = self._in_pairs(pair, method)
        if "off_cpu" not in changes and self.rules.tolerances.off_cpu is not None:
            notes += ("time off the CPU could not be measured, so a new wait would be missed",)
        return Comparison(label, method, launches, changes, packages, notes)

    def against_stored(self, stored: Stored, hardware: str, rebuild: bool) -> Comparison:
        packages, notes = self._changes_since(stored.software), []
        if stored.hardware != hardware:
            notes.append(f"the hardware changed from {stored.hardware} to {hardware}")
        if packages and rebuild:
            try:
                comparison = self.against(stored.run, baselines.plan_record(self.candidate, stored.software))
                if "python" in packages and "python" not in comparison.packages:
                    notes.append(f"it had Python {packages['python'][0]}, but both sides ran on today's")
                return replace(comparison, notes=(*notes, *comparison.notes))
            except (InstallError, BaselineError) as error:
                notes.append(f"the baseline could not be rebuilt: {error}")
        if stored.hardware != hardware:
            notes.append("times and memory from other hardware are not judged")
        noise = self.rules.tolerances.machine_noise if stored.hardware == hardware else None
        launches, changes = self._alone(stored.measurement, noise)
        return Comparison(stored.run, "stored", launches, changes, packages, tuple(notes))

    def _in_pairs(self, pair: Pair, method: Method) -> tuple[int, dict[str, Change]]:
        old: list[Measurement] = []
        new: list[Measurement] = []
        chains = self.result.fit.chains
        typical_s = sum(chain.cpu_s or chain.wall_s for chain in chains) / len(chains)
        count = min(math.ceil(CPU_S_A_LAUNCH / typical_s), MOST_CHAINS_A_LAUNCH)
        # A shared build is judged once, by the cell that made it.
        cold = self.result.fit.build == "cold" and self.rules.tolerances.compile_s is not None
        while True:
            first = len(new) * count
            fits = pair.launch(
                f"{method}, launch {len(new) + 1} of at most {self.rules.launches}",
                self.result.settings.chain_seeds(range(first, first + count)),
                cold,
                check=None if new else partial(tasks.require_equivalence, split=self.result.split),
            )
            for side, measurement in zip((old, new), self.bench.measure(self.result, fits), strict=True):
                side.append(measurement)
            changes = regression.judge(
                evidence.of_pairs(old, new, method, self.rules.chance), self.rules.tolerances
            )
            if len(new) >= self.rules.launches or (
                len(new) >= FEWEST_LAUNCHES and regression.clear_in_pairs(changes)
            ):
                return len(new), changes
            cold = "compile_s" in {*regression.suspects(changes), *regression.regressed(changes)}

    def _alone(self, stored: Measurement, noise: float | None) -> tuple[int, dict[str, Change]]:
        launches = [self.result.score.measurement]
        rules = replace(self.rules, launches=STORED_LAUNCHES)
        while True:
            changes = regression.judge(
                evidence.of_stored(stored, launches, noise, rules.chance), rules.tolerances
            )
            if len(launches) == rules.launches or regression.clear_against_stored(changes):
                return len(launches), changes
            launches.append(self._again(len(launches), cold="compile_s" in regression.regressed(changes)))

    def _again(self, index: int, cold: bool) -> Measurement:
        settings = self.result.settings
        seeds = settings.chain_seeds(range(index * settings.chains, (index + 1) * settings.chains))
        conditions = replace(
            self.conditions, progress=lambda stage: self.conditions.progress(f"again, {stage}")
        )
        with ExitStack() as stack:
            stack.enter_context(self.bench.one_thread())
            if cold:
                conditions = stack.enter_context(fitting.without_builds(conditions))
            launched = stack.enter_context(fitting.launch(self.candidate, self._task, conditions))
            launched.compile()
            tasks.require_equivalence(launched, self.result.split)  # the stored peak memory includes it
            fit = launched.fit(seeds)
            # Another cell's build is the same figure again, and no new measurement.
            [measurement] = self.bench.measure(
                self.result, [fit if fit.build == "cold" else replace(fit, compile_cpu_s=None)]
            )
        return measurement

    @property
    def _task(self) -> Task:
        return tasks.task_for(self.candidate.ppl, self.result.split, self.result.settings, self.result.cell)

    def _waiting(self) -> None:
        self.conditions.progress("waiting for a free core")

    def _why_alternate(self, core: int | None) -> tuple[str, ...]:
        took_turns = "so the two sides took turns, which is far less precise"
        if core is None:
            return (f"cores cannot be pinned here, {took_turns}",)
        if any(chain.off_cpu_s is None for chain in self.result.fit.chains):
            return (f"waiting cannot be told from sharing a core here, {took_turns}",)
        return ()

    def _changes_since(self, old: Software) -> dict[str, tuple[str | None, str | None]]:
        changed = software.changes(old, self.candidate.software)
        return {name: (str(a) if a else None, str(b) if b else None) for name, (a, b) in changed.items()}
