"""What the `ppl_benchmark` fixture returns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from numbers import Real
from typing import Any

import pytest

from pplbench import ppls
from pplbench.core.cell import Cell
from pplbench.core.errors import CellError, InputError
from pplbench.core.result import Result
from pplbench.core.settings import Settings
from pplbench.core.split import Split
from pplbench.core.verdict import Failure, Verdict
from pplbench.gates import quality
from pplbench.plugin import bridge, naming
from pplbench.plugin.progress import Progress
from pplbench.plugin.suite import RUNNING, Suite
from pplbench.record import schema
from pplbench.record.strict import strict
from pplbench.runner import interpreters
from pplbench.runner.fitting import Conditions
from pplbench.runner.interpreters import Interpreter


class PPLBenchmark:
    def __init__(self, suite: Suite, request: pytest.FixtureRequest, benchmark: Any) -> None:
        self._suite, self._item, self._bench = suite, request.node, suite.bench
        self._run_folder = suite.run_folder(request.getfixturevalue("tmp_path_factory"))
        self._thresholds = suite.choices.thresholds(self._item)
        self.benchmark = benchmark
        self.cell: Cell | None = None
        self.info: schema.Entry | None = None
        self.failures: list[Failure] = []
        self.unsupported = False
        self._item.stash[RUNNING] = self

    def __call__(self, split: Split, ppl: str, algorithm: str = "nuts", **settings: float) -> Result:
        """Run the cell. If it fails a check, the test fails once its own body has finished."""
        __tracebackhide__ = True
        if self.cell is not None:
            raise InputError("ppl_benchmark runs one cell a test; parametrize the test for more")
        if not isinstance(split, Split):
            raise InputError(f"ppl_benchmark takes an instance's .split(), not a {type(split).__name__}")
        choices = self._suite.choices
        checked = Settings.of(algorithm, choices.tier, {"seed": choices.seed, **settings})
        self.cell = naming.cell(self._item, split.model, ppls.get(ppl).name, algorithm)
        bridge.expect_no_call(self.benchmark)
        result = self._fit(self.cell, split, checked)
        self._record(result)
        if choices.save_draws:
            from pplbench.record import draws_file

            draws_file.save(result, choices.save_draws)
        self._ask_hooks(result)
        return result

    def conclude(self, test_failure: str | None) -> None:
        """Write the verdict. A failure of the test's own body is a failure of the cell."""
        assert self.info is not None
        failures = list(self.failures)
        if test_failure is not None and test_failure != "\n".join(failure.message for failure in failures):
            failures.append(Failure("test", test_failure))
        self.info.update(schema.judged(Verdict(tuple(failures))))
        self.benchmark.extra_info.update({**strict(self.benchmark.extra_info), **self.info})

    def _interpreter(self, cell: Cell) -> Interpreter:
        __tracebackhide__ = True
        choices = self._suite.choices
        if not choices.selects(cell.instance, cell.ppl, cell.algorithm):
            pytest.skip("not selected by the --ppl options")
        if reason := ppls.get(cell.ppl).unsupported(cell.model, cell.algorithm):
            self.unsupported = True
            pytest.skip(reason)
        interpreter = self._suite.interpreter(cell.ppl)
        if interpreter is None and cell.ppl in choices.ppls:
            pytest.fail(interpreters.missing(cell.ppl), pytrace=False)
        if interpreter is None:
            pytest.skip(interpreters.missing(cell.ppl))
        return interpreter

    def _fit(self, cell: Cell, split: Split, settings: Settings) -> Result:
        __tracebackhide__ = True
        choices, interpreter = self._suite.choices, self._interpreter(cell)
        conditions = Conditions(
            run_folder=self._run_folder,
            timeout_s=choices.timeout_s,
            memory_mb=choices.memory_mb,
            keep_builds=choices.tier != "full",
            worker=self._suite.worker,
            progress=Progress(self._suite.config, cell.name),
        )
        try:
            return self._bench.run(cell, split, settings, interpreter, conditions)
        except CellError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    def _record(self, result: Result) -> None:
        self.failures = quality.judge(result, self._thresholds)
        self.info = schema.measured(result, asdict(self._thresholds))
        self.conclude("interrupted before it finished")  # until the test's report says otherwise
        self.benchmark.group = self.benchmark.group or result.cell.instance
        bridge.replay(self._item, self.benchmark, [chain.wall_s for chain in result.fit.chains])

    def _ask_hooks(self, result: Result) -> None:
        assert self.info is not None
        hooks, metrics = self._item.ihook, result.metrics
        for added in hooks.pytest_pplbench_metrics(item=self._item, result=result):
            for name, value in added.items():
                if name in metrics:
                    raise InputError(f"pytest_pplbench_metrics: there is already a metric called {name!r}")
                if not (value is None or isinstance(value, Real)):
                    raise InputError(f"pytest_pplbench_metrics: {name} must be a number, not {value!r}")
                metrics[name] = None if value is None else float(value)
                self.info["custom"][name] = strict(metrics[name])
        for answer in hooks.pytest_pplbench_check(item=self._item, result=result, metrics=metrics):
            self.failures.extend(Failure("custom", reason) for reason in _reasons(answer))


def _reasons(answer: Any) -> Iterator[str]:
    if isinstance(answer, bool):  # True could mean either "good" or "bad"
        raise InputError("pytest_pplbench_check must return a message, or None to pass the cell")
    return map(str, [answer] if isinstance(answer, str) else answer)
