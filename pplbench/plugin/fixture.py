"""The `ppl_benchmark` fixture's work. It turns a test into a cell, and the cell's outcome into the test's."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, NoReturn

import msgspec
import numpy as np
import pytest
from msgspec import structs

from pplbench.checks.outcome import Measured, NotMeasured
from pplbench.checks.quality import Thresholds
from pplbench.core.cell import DEFAULT_WORKLOAD, Cell
from pplbench.core.errors import CellError, InputError
from pplbench.core.failure import Failure
from pplbench.core.files import digest
from pplbench.core.software import Package
from pplbench.core.split import Split
from pplbench.measure.cell_setup import CellSetup
from pplbench.measure.checkpoints import Checkpoint
from pplbench.metrics.score import Result
from pplbench.metrics.table import Tolerances
from pplbench.plugin import benchmark_internals, cell_names
from pplbench.plugin.cell_report import INTERRUPTED, CellFiles, CellReport, CellStatus
from pplbench.plugin.context import Context
from pplbench.plugin.marks import is_cell
from pplbench.plugin.progress import ProgressLines
from pplbench.problems.problem import Problem
from pplbench.record import draws_file, encoding
from pplbench.record.entry_parts import Legend
from pplbench.record.schema import Json, strict
from pplbench.workloads import workload_of

RUNNING: pytest.StashKey[PPLBenchmark] = pytest.StashKey()
BODY_PASSED = pytest.StashKey[bool]()


class PPLBenchmark:
    def __init__(
        self, context: Context, request: pytest.FixtureRequest, benchmark: Any, further_seed: int | None
    ) -> None:
        self._seed = context.choices.seeds[0] if further_seed is None else further_seed
        self._context, self._choices, self._item = context, context.choices, request.node
        self._measurer = context.measurer(request.getfixturevalue("tmp_path_factory"))
        self._thresholds = self._choices.limits(Thresholds(), self._item, {})
        legend = self._item.get_closest_marker("ppl_legend")
        self._legend = Legend.of(*legend.args, **legend.kwargs) if legend else None
        self._checkpoint = Checkpoint()
        self._draws = CellFiles()
        self.benchmark = benchmark
        self.cell: Cell | None = None
        self.outcome: Measured | None = None
        self.software: dict[str, Package] | None = None  # only after an error
        self.why_skipped: CellStatus = "skipped"
        self._item.stash[RUNNING] = self

    def __call__(
        self, split: Split | Problem, ppl: str, algorithm: str = "nuts", **settings: float | str
    ) -> Result:
        """Run the cell. If it fails a check, the test fails once its own body has finished."""
        __tracebackhide__ = True
        if self.cell is not None:
            raise InputError("ppl_benchmark runs one cell a test; parametrize the test for more")
        setup = self._setup(split, ppl, algorithm, settings)
        self.cell = setup.cell
        benchmark_internals.expect_no_call(self.benchmark)
        if not self._choices.selects_cell(setup.cell):
            self._end_early("skipped", "not selected by the --ppl options")
        if self._choices.make_references:
            self._make_reference(setup)
        progress = ProgressLines(self._context.config, setup.cell.name)
        gate = self._context.gate(self._measurer, self._compare_fail)
        outcome = gate.run(setup, progress, self._on_measured, self._on_checkpoint)
        if isinstance(outcome, NotMeasured):
            if outcome.status == "error":
                self.software = self._measurer.installations.software(setup.cell.ppl)
            self._end_early(outcome.status, outcome.reason)
        self.outcome = outcome
        return outcome.result

    @property
    def files(self) -> CellFiles:
        checkpoint, draws = self._checkpoint, self._draws
        return CellFiles(
            checkpoint.file_name, checkpoint.resumed, checkpoint.warning, draws.draws, draws.unwritten
        )

    def write_entry(self, test_failure: str | None) -> Json:
        """Put the outcome in the test's benchmark. A failure of the test's own body fails the cell too."""
        assert self.outcome is not None
        outcome = self.outcome.with_failures([] if test_failure is None else [Failure("test", test_failure)])
        entry = encoding.encode(encoding.of_outcome(outcome, self._context.machine, self._legend))
        self.benchmark.extra_info.update({**strict(self.benchmark.extra_info), **entry})
        return entry

    def _setup(
        self, split: Split | Problem, ppl: str, algorithm: str, settings: Mapping[str, float | str]
    ) -> CellSetup:
        """Of the settings, each overrides the one before: the case's, the call's, the command line's."""
        if not isinstance(split, Split | Problem):
            wanted = "an instance's .split() or a pplbench.problem(...)"
            raise InputError(f"ppl_benchmark takes {wanted}, not a {type(split).__name__}")
        choices, catalogue = self._choices, self._context.catalogue
        problem = catalogue.problem_of(split)
        cell = cell_names.cell(self._item, problem.split.model, ppl, algorithm)
        declared = cell_names.declarations(self._item, cell)
        overrides = {
            "seed": self._seed,
            **declared.settings,
            **settings,
            **choices.settings.get((cell.ppl, cell.algorithm), {}),
        }
        return replace(
            CellSetup.of(
                catalogue, replace(problem, name=cell.problem), cell, choices.measurer.tier, overrides
            ),
            thresholds=self._thresholds,
            tolerances=choices.limits(Tolerances(), self._item, declared.tolerances),
            expected_failure=declared.expected_failure,
            why_slow=declared.why_slow,
            test=self._item.nodeid,
        )

    def _end_early(self, status: CellStatus, reason: str) -> NoReturn:
        __tracebackhide__ = True
        if status == "error":
            raise pytest.fail.Exception(reason, pytrace=False) from None
        self.why_skipped = status
        pytest.skip(reason)

    def _make_reference(self, setup: CellSetup) -> NoReturn:
        """The first test to reach a problem makes its reference. No test goes on, since it has no result."""
        __tracebackhide__ = True
        progress = ProgressLines(self._context.config, f"the reference of {setup.cell.problem}")
        try:
            path = self._measurer.make_reference(setup.problem, progress)
        except CellError as error:
            self._end_early("error", str(error))
        if path is None:
            self._end_early("silent", "another test makes this reference")
        self._end_early("reference", f"wrote {path}")

    def _on_checkpoint(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint

    def _on_measured(self, outcome: Measured) -> Measured:
        """Hand the timing to pytest-benchmark at once, so that Ctrl-C from here on does not lose it."""
        self.outcome = outcome
        self.write_entry(INTERRUPTED)  # until the test's report says otherwise
        self.benchmark.group = self.benchmark.group or _group(outcome.cell)
        seconds = workload_of(outcome.cell).round_seconds(outcome.result.fit)
        benchmark_internals.replay(self._item, self.benchmark, seconds)
        self._save_draws(outcome.result)
        self.outcome = self._with_hooks(outcome)
        return self.outcome

    def _save_draws(self, result: Result) -> None:
        if (folder := self._choices.save_draws) is None or not result.draws:
            return
        path = draws_file.path_of(result.cell, folder)
        if self._item.nodeid in self._context.namesakes:  # the recorder gives the file its final name
            path = draws_file.path_of(replace(result.cell, owner=digest(self._item.nodeid)), folder)
            self._draws.draws = str(path)
        try:
            draws_file.save(result, path)
        except OSError as error:
            self._draws.unwritten = f"draws could not be written in {folder}: {error.strerror}"

    def _with_hooks(self, outcome: Measured) -> Measured:
        """With the metrics and the failures that the user's hooks add."""
        hooks, result = self._item.ihook, outcome.result
        custom: dict[str, float | None] = {}
        self.outcome = outcome = replace(outcome, custom_metrics=custom)  # kept even if a hook raises
        for added in hooks.pytest_pplbench_metrics(item=self._item, result=result):
            for name, value in added.items():
                if name in result.metrics or name in custom:
                    raise InputError(f"pytest_pplbench_metrics: there is already a metric called {name!r}")
                if not (value is None or isinstance(value, Real)):
                    raise InputError(f"pytest_pplbench_metrics: {name} must be a number, not {value!r}")
                custom[name] = None if value is None else float(value)
        answers = hooks.pytest_pplbench_check(item=self._item, result=result, metrics=result.metrics | custom)
        return outcome.with_failures(
            Failure("custom", reason) for each in answers for reason in _reasons(each)
        )

    def _compare_fail(self, stats: Mapping[str, object]) -> list[Failure]:
        messages = benchmark_internals.compare_fail(self._context.config, self.benchmark, stats)
        return [Failure("compare_fail", f"--benchmark-compare-fail: {each}") for each in messages]


def _group(cell: Cell) -> str:
    """pytest-benchmark ranks the tests of a group, so each workload has its own."""
    return cell.problem if cell.workload == DEFAULT_WORKLOAD else f"{cell.problem} ({cell.workload})"


def _reasons(answer: Any) -> Iterable[str]:
    is_array = isinstance(answer, np.ndarray) and answer.dtype.kind != "U"
    if is_array or not isinstance(answer, Iterable):  # True, say, could mean either "good" or "bad"
        raise InputError(
            f"pytest_pplbench_check must return a message, or None to pass the cell, not {answer!r}"
        )
    return map(str, [answer] if isinstance(answer, str) else answer)


class CellReporter:
    """Fails the test of a cell that failed, and describes each cell in its test's report."""

    def __init__(self, context: Context, header: Callable[[], list[str]]) -> None:
        self._context, self._header = context, header

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """Forget an earlier try of the same test, such as --reruns makes."""
        item.stash[BODY_PASSED] = False
        if RUNNING in item.stash:
            del item.stash[RUNNING]
            benchmark_internals.forget(item.config, item.nodeid)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        """Fail the test here, and not in the fixture, so that its body sees the result first."""
        yield
        running = item.stash.get(RUNNING, None)
        if running and (outcome := running.outcome) and not outcome.passed:
            item.stash[BODY_PASSED] = True
            if outcome.expected_failure:
                pytest.xfail(outcome.expected_failure)
            lines = [*(failure.message for failure in outcome.failures), outcome.why_not_excused]
            pytest.fail("\n".join(filter(None, lines)), pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if is_cell(item) and call.when != "teardown":
            report.pplbench = self._cell_report(item, call).pack()  # type: ignore[attr-defined]
        return report

    def _cell_report(self, item: pytest.Item, call: pytest.CallInfo[None]) -> CellReport:
        context, running = self._context, item.stash.get(RUNNING, None)
        error = call.excinfo.value if call.excinfo else None
        cell = (running and running.cell) or cell_names.declared(item).cell
        unfinished = CellReport(
            count=len(context.places),
            place=context.places.get(item.nodeid, len(context.places)),
            header=self._header() if context.is_worker else None,
            missing=context.missing,
            shard=context.shard,
            cell=cell and cell_names.seeded(item, cell),
            files=running.files if running else CellFiles(),
        )
        if running and running.outcome and call.when == "call":
            was_skipped = isinstance(error, pytest.skip.Exception | pytest.xfail.Exception)
            body_failed = error is not None and not was_skipped and not item.stash[BODY_PASSED]
            entry = msgspec.json.encode(running.write_entry(_error_text(error) if body_failed else None))
            rounds = None
            if context.is_worker:
                rounds = benchmark_internals.take_rounds(context.config, running.benchmark)
            return structs.replace(unfinished, status="measured", entry=entry, rounds=rounds)
        if isinstance(error, pytest.skip.Exception):
            return structs.replace(
                unfinished, status=running.why_skipped if running else "skipped", reason=str(error)
            )
        if error is not None:
            return structs.replace(
                unfinished, reason=_error_text(error), software=running and running.software
            )
        if call.when == "setup":
            return unfinished
        return structs.replace(unfinished, status="skipped", reason="the test did not call ppl_benchmark")


def _error_text(error: BaseException | None) -> str:
    return str(error) if isinstance(error, pytest.fail.Exception) else f"{type(error).__name__}: {error}"
