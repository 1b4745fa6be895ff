"""Gathers every cell's report into the record, the summary and the exit code."""

import os
import shlex
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import pytest

from pplbench.comparison import whole_run
from pplbench.core.cell import Cell, told_apart
from pplbench.core.comparison import StoredFigures
from pplbench.core.errors import InputError
from pplbench.core.failure import SCOREBOARD, Failure
from pplbench.measure import checkpoints
from pplbench.plugin import benchmark_internals, interruptions, saved_runs
from pplbench.plugin.cell_report import CellReport
from pplbench.plugin.context import Context
from pplbench.plugin.progress import TimeLeft
from pplbench.record import draws_file, encoding, schema
from pplbench.record.entry import Entry
from pplbench.record.schema import Json, Shard, UntimedCell
from pplbench.report import terminal

ENDED = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)


class Recorder:
    def __init__(self, context: Context) -> None:
        self._context, self._config, self._choices = context, context.config, context.choices
        self._reports: dict[str, CellReport] = {}  # the latest of each test
        self._problems: list[str] = []
        self._headers: list[list[str]] = []
        self._page: Path | None = None
        self._unwritten: list[str] = []
        self._finishing: pytest.Session | None = None
        self._time_left = TimeLeft()
        self.expect_cells = False
        interruptions.interrupt_once(self._config)
        benchmark_internals.save_safely(self._config, self._unwritten.append)

    def receive(self, test: str, packed: str) -> None:
        report = self._reports[test] = CellReport.unpack(packed)
        lines: list[str | None] = []
        if report.header and report.header not in self._headers:
            self._headers.append(report.header)
            lines += report.header
        if report.is_finished:
            lines.append(self._time_left.after(test, report.count, report.files.resumed))
        if reporter := self._config.pluginmanager.getplugin("terminalreporter"):
            for line in filter(None, lines):
                reporter.write_line(line)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport) -> None:
        if crashitem in self._reports and self._reports[crashitem].status == "error":
            self._reports[crashitem].reason = str(report.longrepr)

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # before pytest-benchmark saves
    def pytest_sessionfinish(self, session: pytest.Session) -> Any:
        self._reports = dict(sorted(self._reports.items(), key=lambda pair: pair[1].place))
        benchmark_internals.add_rounds(
            self._config, [each.rounds for each in self._reports.values() if each.rounds]
        )
        if self._shard or any(each.status == "error" for each in self._reports.values()):
            benchmark_internals.save_even_without_timings(self._config)
        if self._config.getoption("benchmark_compare", None) and self._reports:
            saved_runs.show(self._config, self._baselines())
        self._problems = self._omissions()
        self._report_late_failures()
        self._unwritten += _distinct(each.files.unwritten for each in self._reports.values())
        self._name_draws()
        self._report()
        self._finishing = session
        result = yield
        if (
            self._problems or self._unwritten or self._late_failures
        ) and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        if not self._cut_short:
            checkpoints.discard(interruptions.checkpoint_folder(self._config), self._checkpoints)
        return result

    @cached_property
    def _keys(self) -> dict[str, Cell]:
        """Each test's cell, told apart from the others. Like `_cells`, it is read after the last test."""
        return told_apart({test: each.cell for test, each in self._reports.items() if each.cell})

    def _decoded(self, test: str, failure: Failure | None = None) -> Entry:
        entry = self._reports[test].entry
        assert entry is not None
        if failure:
            entry = msgspec.json.encode(encoding.with_failure(msgspec.json.decode(entry), failure))
        cell = encoding.decode(entry)
        cell.test, cell.name = test, self._keys[test].name
        return cell

    @cached_property
    def _late_failures(self) -> dict[str, Failure]:
        measured = [self._decoded(test) for test, each in self._reports.items() if each.entry]
        return whole_run.failures(measured, is_shard=self._shard is not None)

    @cached_property
    def _cells(self) -> list[Entry | UntimedCell]:
        found: list[Entry | UntimedCell] = []
        for test, each in self._reports.items():
            if each.entry:
                found.append(self._decoded(test, self._late_failures.get(test)))
            elif each.status not in ("measured", "reference", "silent"):
                found.append(UntimedCell(test, self._keys.get(test), each.status, each.reason, each.software))
        return found

    @property
    def _measured(self) -> list[Entry]:
        return [cell for cell in self._cells if isinstance(cell, Entry)]

    @property
    def _references_made(self) -> list[str]:
        return [each.reason for each in self._reports.values() if each.status == "reference"]

    @property
    def _shard(self) -> Shard | None:
        return next((each.shard for each in self._reports.values()), None)

    @property
    def _checkpoints(self) -> list[str]:
        return _distinct(each.files.checkpoint for each in self._reports.values())

    @property
    def _cut_short(self) -> bool:
        ended = self._finishing and self._finishing.exitstatus in ENDED and not self._finishing.shouldfail
        return bool(self._unwritten or not ended)

    def _report_late_failures(self) -> None:
        """Their tests have ended, so pytest is told of each as of an error in a teardown."""
        told = set()
        for test, failure in self._late_failures.items():
            if failure.check == SCOREBOARD and failure in told:  # hundreds of cells may share it
                continue
            told.add(failure)
            path, _, name = test.partition("::")
            report = pytest.TestReport(test, (path, None, name), {}, "failed", failure.message, "teardown")
            self._config.hook.pytest_runtest_logreport(report=report)

    def _name_draws(self) -> None:
        for test, each in self._reports.items():
            # A remote worker's file is not here, and keeps the name that it has.
            if each.files.draws and (path := Path(each.files.draws)).exists():
                path.replace(draws_file.path_of(self._keys[test], path.parent))

    def _report(self) -> None:
        if self._choices.make_references or not (self._reports and (folder := self._choices.report)):
            return
        from pplbench.report import write_files

        try:
            self._page = write_files.of_record(benchmark_internals.record(self._config), folder)
        except (InputError, OSError) as error:
            self._unwritten.append(f"the report could not be written: {error}")

    def _command(self) -> str:
        added = shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
        return shlex.join(["pytest", *added, *map(str, self._config.invocation_params.args)])

    def _baselines(self) -> dict[str, StoredFigures | None]:
        """By test, the saved result that it met."""
        met = {cell.test: cell.comparison.stored for cell in self._measured if cell.comparison}
        return {test: met.get(test) for test in self._reports}

    def _gone(self) -> list[str]:
        """The saved cells that this run's options select, but that it did not try to time."""
        if (history := saved_runs.history(self._config)) is None:
            return []
        tried = {
            test: key
            for test, key in self._keys.items()
            if self._reports[test].status in ("measured", "error")
        }
        present = {*tried.values(), *(key.owned_by(test) for test, key in tried.items())}
        saved = history.cells_beside(tried.values(), self._choices.measurer.tier)
        return [cell.name for cell in saved if cell not in present and self._choices.selects_cell(cell)]

    def _omissions(self) -> list[str]:
        """What would let a run be green without having done its work."""
        option = self._config.option
        if option.collectonly or option.setuponly or getattr(option, "benchmark_skip", False):
            return []
        missing = [each.missing for each in self._reports.values()] or [self._context.missing]
        problems = _distinct(line for lines in missing for line in lines)
        if (self._reports or self.expect_cells) and not self._measured and not self._references_made:
            problems.append("no cell ran to its end")
        applied = any(cell.comparison and cell.comparison.stored for cell in self._measured)
        if self._config.getoption("benchmark_compare_fail", None) and self._measured and not applied:
            problems.append("--benchmark-compare-fail was not applied: no cell had a comparable saved result")
        timed = {cell.key.ppl for cell in self._measured}
        unmet = [name for name in self._choices.gate.against if name not in timed and not self._shard]
        return problems + [f"--ppl-against names {name}, but none of its cells was timed" for name in unmet]

    @pytest.hookimpl(optionalhook=True)
    def pytest_benchmark_update_json(self, output_json: Json) -> None:
        if self._reports:
            untimed = [cell for cell in self._cells if isinstance(cell, UntimedCell)]
            section = schema.section(
                self._choices.measurer.tier, [self._command()], self._shard, untimed, self._gone()
            )
            encoding.complete(output_json, section, self._keys, self._late_failures)

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not (self._reports or self._problems):
            return
        terminalreporter.section("pplbench")
        for line in terminal.summary(self._cells):
            terminalreporter.write_line(line)
        if self._choices.comparing and self._measured:
            terminalreporter.section("pplbench: against the baseline")
            gone = [] if self._shard else self._gone()  # only a merge can tell
            for line, loud in terminal.comparisons(self._measured, gone, self._choices.gate.warn_only):
                terminalreporter.write_line(line, yellow=loud, bold=loud)
        for line in self._references_made:
            terminalreporter.write_line(line)
        if self._page:
            terminalreporter.write_line(f"wrote {self._page}")
        if resumed := sum(cell.resumed for cell in self._measured):
            terminalreporter.write_line(f"resumed: {resumed} of these cells were measured by an earlier run")
        for warning in _distinct(each.files.warning for each in self._reports.values()):
            terminalreporter.write_line(warning, yellow=True, bold=True)
        for problem in (*self._problems, *self._unwritten):
            terminalreporter.write_line(f"FAILED: {problem}", red=True, bold=True)
        if self._cut_short and (kept := len(self._checkpoints)):
            advice = "to go on, run the command again with --ppl-resume"
            terminalreporter.write_line(f"finished cells are kept ({kept}); {advice}", bold=True)


def _distinct(lines: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, lines)))
