"""The regression gate: which baseline a cell meets, and what follows from the comparison."""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import pytest

from pplbench.core.comparison import Comparison, NotCompared, Stored
from pplbench.core.errors import BaselineError, CellError, InputError, InstallError
from pplbench.core.verdict import Failure
from pplbench.gates.regression import Rules
from pplbench.plugin import bridge, saved_runs
from pplbench.record import schema
from pplbench.report import diagnosis
from pplbench.runner import baselines
from pplbench.runner.baselines import Plan
from pplbench.runner.fitting import Conditions
from pplbench.runner.interpreters import Interpreter
from pplbench.workflow.compare import Comparer, Environments

if TYPE_CHECKING:
    from pplbench.core.result import Result
    from pplbench.gates.tolerances import Tolerances
    from pplbench.plugin.suite import Suite
    from pplbench.workflow.checkpoints import Checkpoint


class Gate:
    def __init__(self, suite: Suite) -> None:
        self._suite, self._config, self._choices = suite, suite.config, suite.choices
        self._environments = Environments()

    @cached_property
    def plans(self) -> dict[str, Plan | Interpreter]:
        """A git ref is read once, so that every cell meets the same commit."""
        plans = {}
        for name, spec in self._choices.against.items():
            try:
                if (candidate := self._suite.interpreter(name)) is None:
                    raise InputError(f"{name} itself is not installed; run `pplbench install {name}`")
                plans[name] = baselines.plan_spec(candidate, spec, self._config.invocation_params.dir)
            except (InputError, InstallError, CellError) as error:
                raise pytest.UsageError(f"pplbench: --ppl-against {name}: {error}") from None
        return plans

    def judge(
        self,
        result: Result,
        info: schema.Entry,
        benchmark: Any,
        tolerances: Tolerances,
        conditions: Conditions,
        checkpoint: Checkpoint,
    ) -> Iterator[Failure]:
        """Compare the cell, and write the comparison into `info`."""
        history = saved_runs.history(self._config)
        stored = history.baseline(info) if history else None
        candidate = self._suite.interpreter(result.cell.ppl)
        assert candidate is not None
        rules = Rules(tolerances, self._suite.cell_count, self._choices.launches)
        comparer = Comparer(self._suite.bench, self._environments, result, candidate, conditions, rules)
        try:
            baseline = (self._identity(result.cell.ppl) or stored, rules, self._choices.rebuild)
            outcome = checkpoint.comparison(baseline, partial(self._compare, comparer, stored))
        except BaselineError as error:
            outcome = NotCompared("no baseline", str(error))
            yield Failure(schema.NO_BASELINE, f"the baseline of --ppl-against could not be run: {error}")
        except CellError as error:
            outcome = NotCompared("no baseline", "it could not be measured again")
            yield Failure("comparison", f"it failed when it was measured again: {error}")
        else:
            if isinstance(outcome, NotCompared) and (self._choices.require_baseline or self._compare_fail):
                yield from self._lacks_baseline(outcome)
        found = (
            bridge.compare_fail(self._config, benchmark, stored.stats) if isinstance(stored, Stored) else []
        )
        regressed = isinstance(outcome, Comparison) and outcome.verdict == "regressed"
        accepted = (regressed or bool(found)) and self._accepts(result.cell.name)
        info["comparison"] = schema.compared(outcome, stored, accepted)
        if regressed and not accepted and not self._choices.warn_only:
            yield Failure("regression", diagnosis.failure(info["comparison"]))
        if not accepted:
            yield from (Failure("compare_fail", f"--benchmark-compare-fail: {each}") for each in found)

    def _identity(self, ppl: str) -> object:
        plan = self.plans.get(ppl)
        return (plan.place, plan.software) if isinstance(plan, Interpreter) else plan

    def _compare(self, comparer: Comparer, stored: Stored | NotCompared | None) -> Comparison | NotCompared:
        name = comparer.result.cell.ppl
        if name in self.plans:
            return comparer.against(self._choices.against[name], self.plans[name])
        if isinstance(stored, Stored):
            return comparer.against_stored(stored, self._suite.machine.hardware, self._choices.rebuild)
        return stored or NotCompared("no baseline", f"--ppl-against does not name {name}")

    @property
    def _compare_fail(self) -> bool:
        return bool(self._config.getoption("benchmark_compare_fail"))

    def _lacks_baseline(self, outcome: NotCompared) -> Iterator[Failure]:
        # pytest-benchmark's own rule is that --benchmark-compare-fail needs some saved run.
        history = saved_runs.history(self._config)
        if self._choices.require_baseline or history is None or history.empty:
            yield Failure(schema.NO_BASELINE, f"nothing to compare with: {outcome.reason}")

    def _accepts(self, cell: str) -> bool:
        return any(cell == pattern or fnmatchcase(cell, pattern) for pattern in self._choices.accept)
