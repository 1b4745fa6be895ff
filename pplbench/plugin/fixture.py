"""What the `ppl_benchmark` fixture returns."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from dataclasses import asdict
from numbers import Real
from pathlib import Path
from typing import Any, NoReturn

import pytest

from pplbench import ppls
from pplbench.core.cell import Cell
from pplbench.core.errors import CellError, InputError, require_known
from pplbench.core.result import Result
from pplbench.core.split import Split
from pplbench.core.verdict import Failure, Verdict
from pplbench.gates import quality
from pplbench.gates.thresholds import Thresholds
from pplbench.gates.tolerances import Tolerances
from pplbench.plugin import bridge, endings, naming
from pplbench.plugin.progress import Progress
from pplbench.plugin.suite import RUNNING, Suite
from pplbench.record import schema
from pplbench.record.strict import strict
from pplbench.runner import discovery
from pplbench.runner.fitting import Conditions
from pplbench.runner.interpreters import Interpreter
from pplbench.workflow import checkpoints, conformance, extensions, references, tasks
from pplbench.workflow.checkpoints import Checkpoint

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class PPLBenchmark:
    def __init__(self, suite: Suite, request: pytest.FixtureRequest, benchmark: Any) -> None:
        self._suite, self._item, self._bench = suite, request.node, suite.bench
        self._run_folder = suite.run_folder(request.getfixturevalue("tmp_path_factory"))
        self._thresholds = suite.choices.limits(Thresholds(), self._item, {})
        self.benchmark = benchmark
        self.cell: Cell | None = None
        self.info: schema.Entry | None = None
        self.failures: list[Failure] = []
        self._gate_failures: list[Failure] = []
        self.why_skipped = "skipped"
        self._checkpoint: Checkpoint
        self._unwritten: str | None = None
        legend = self._item.get_closest_marker("ppl_legend")
        self._legend = legend and schema.legend(*legend.args, **legend.kwargs)
        self._case = naming.case(self._item)
        self._item.stash[RUNNING] = self

    def __call__(self, split: Split, ppl: str, algorithm: str = "nuts", **settings: float | str) -> Result:
        """Run the cell. If it fails a check, the test fails once its own body has finished."""
        __tracebackhide__ = True
        if self.cell is not None:
            raise InputError("ppl_benchmark runs one cell a test; parametrize the test for more")
        if not isinstance(split, Split):
            raise InputError(f"ppl_benchmark takes an instance's .split(), not a {type(split).__name__}")
        choices = self._suite.choices
        require_known("PPL", ppl, ppls.labels(split.model))
        cell, like = naming.cell(self._item, split.model, ppl, algorithm), ppls.like(algorithm)
        declared = self._case.settings_of(cell, like) if self._case else {}
        overrides = {"seed": choices.seed, **declared, **settings, **choices.settings.get(algorithm, {})}
        checked = tasks.settings_for(ppls.get(cell.ppl), algorithm, split, choices.tier, overrides)
        self.cell = cell
        bridge.expect_no_call(self.benchmark)
        own = self._case.tolerances_of(cell, like) if self._case else {}
        tolerances = choices.limits(Tolerances(), self._item, own)
        if not choices.selects(self.cell.instance, ppl, algorithm):
            self._skip("skipped", "not selected by the --ppl options")
        try:
            if choices.make_references:
                self._make_reference(self.cell, split)
            interpreter = self._interpreter(self.cell)
            conditions = self._conditions(self.cell.name)
            if choices.conformance:
                find, folder = self._suite.interpreter, choices.references
                conformance.before(self._bench, cell, split, find, conditions, folder)
            terms = checkpoints.terms(cell, split, checked, interpreter, self._suite.machine.hardware)
            self._checkpoint = Checkpoint(self._checkpoint_file(cell), terms, choices.resume)
            result = self._bench.run(cell, split, checked, interpreter, conditions, self._checkpoint)
            unrepeatable = choices.conformance and conformance.repeat(result, interpreter, conditions)
        except CellError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
            advice = "make room, or set TMPDIR and PPLBENCH_HOME to folders on another disk"
            raise pytest.fail.Exception(f"{error}; {advice}", pytrace=False) from None
        self._record(result)
        if unrepeatable:
            self.failures.append(unrepeatable)
        if choices.save_draws:
            self._save_draws(result, choices.save_draws)
        self._ask_hooks(result)
        if choices.comparing and not self._broken:
            assert self.info is not None
            self._gate_failures = list(
                self._suite.gate.judge(
                    result, self.info, self.benchmark, tolerances, conditions, self._checkpoint
                )
            )
            self.failures += self._gate_failures
        return result

    def _checkpoint_file(self, cell: Cell) -> Path | None:
        """Nothing would remove one from a remote worker's machine."""
        suite, choices = self._suite, self._suite.choices
        path = checkpoints.path_of(endings.folder(suite.config), cell.name, choices.tier, choices.seed)
        return None if suite.is_remote else path

    def _save_draws(self, result: Result, folder: Path) -> None:
        from pplbench.record import draws_file

        try:
            draws_file.save(result, folder)
        except OSError as error:
            self._unwritten = f"draws could not be written in {folder}: {error.strerror}"

    @property
    def kept(self) -> dict[str, str | None]:
        """What became of a measured cell's files."""
        checkpoint = self._checkpoint
        return {"checkpoint": checkpoint.name, "warning": checkpoint.problem, "unwritten": self._unwritten}

    @property
    def _broken(self) -> bool:
        return any(each.check in quality.INTEGRITY for each in self.failures)

    @property
    def expected_failure(self) -> str | None:
        """A declaration excuses a poor posterior, but neither broken draws nor a regression."""
        if not (self._case and self.cell) or self._broken or self._gate_failures:
            return None
        return self._case.why_it_fails(self.cell, ppls.like(self.cell.algorithm))

    def conclude(self, test_failure: str | None) -> None:
        """Write the verdict. A failure of the test's own body is a failure of the cell."""
        assert self.info is not None
        failures = list(self.failures)
        if test_failure is not None and test_failure != "\n".join(failure.message for failure in failures):
            failures.append(Failure("test", test_failure))
        self.info.update(schema.judged(Verdict(tuple(failures))))
        self.info["expected_failure"] = self.expected_failure if failures == self.failures != [] else None
        self.benchmark.extra_info.update({**strict(self.benchmark.extra_info), **self.info})

    def _skip(self, status: str, reason: str) -> NoReturn:
        __tracebackhide__ = True
        self.why_skipped = status
        pytest.skip(reason)

    def _interpreter(self, cell: Cell) -> Interpreter:
        __tracebackhide__ = True
        choices = self._suite.choices
        if reason := tasks.unsupported(cell):
            self._skip("unsupported", reason)
        if not choices.slow and (reason := naming.why_slow(self._item, cell)):
            self._skip("slow", reason)
        interpreter = self._suite.interpreter(cell.ppl)
        if interpreter is None and (
            cell.ppl in choices.ppls or (choices.conformance and extensions.added_ppl(cell.ppl))
        ):
            pytest.fail(discovery.missing(cell.ppl), pytrace=False)
        if interpreter is None:
            pytest.skip(discovery.missing(cell.ppl))
        if reason := interpreter.lacks(cell.algorithm):
            if cell.algorithm in choices.algorithms or choices.conformance:
                pytest.fail(reason, pytrace=False)
            pytest.skip(reason)
        return interpreter

    def _conditions(self, label: str) -> Conditions:
        choices = self._suite.choices
        return Conditions(
            run_folder=self._run_folder,
            timeout_s=choices.timeout_s,
            memory_mb=choices.memory_mb,
            keep_builds=choices.tier != "full" or choices.make_references,
            worker=self._suite.worker,
            progress=Progress(self._suite.config, label),
        )

    def _make_reference(self, cell: Cell, split: Split) -> NoReturn:
        """The first test to reach a split makes its reference. No test goes on, since there is no result."""
        __tracebackhide__ = True
        self._run_folder.mkdir(exist_ok=True)
        try:
            (self._run_folder / f"reference-{split.data_hash}").touch(exist_ok=False)
        except FileExistsError:
            self._skip("silent", "another test makes this reference")
        conditions = self._conditions(f"the reference of {cell.instance}")
        path = references.make(split, self._suite.interpreter, conditions, self._suite.choices.references)
        self._skip("reference", f"wrote {path}")

    def _record(self, result: Result) -> None:
        self.failures = quality.judge(result, self._thresholds)
        self.info = schema.measured(result, asdict(self._thresholds), self._suite.machine)
        self.info |= {"resumed": self._checkpoint.resumed, "legend": self._legend}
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
