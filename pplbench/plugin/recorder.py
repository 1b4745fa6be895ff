"""Gathers every cell's news into the record, the summary and the exit code."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import pytest

from pplbench.core.cell import Cell, told_apart
from pplbench.core.comparison import StoredFigures
from pplbench.core.errors import InputError
from pplbench.core.failure import Failure
from pplbench.plugin import bridge, endings, saved_runs
from pplbench.plugin.context import Context
from pplbench.plugin.news import News
from pplbench.record import cells, draws_file, entries, schema
from pplbench.record.cells import DetailedCell
from pplbench.record.schema import Json, Share, UntimedCell
from pplbench.report import comparisons, terminal
from pplbench.workflow import whole_run

ENDED = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)


class Recorder:
    def __init__(self, context: Context) -> None:
        self._context, self._config, self._choices = context, context.config, context.choices
        self._news: dict[str, News] = {}  # the latest of each test
        self._problems: list[str] = []
        self._headers: list[list[str]] = []
        self._page: Path | None = None
        self._unwritten: list[str] = []
        self._finishing: pytest.Session | None = None
        self.expect_cells = False
        endings.interrupt_once(self._config)
        bridge.save_with_care(self._config, self._unwritten.append)

    def receive(self, test: str, packed: str) -> None:
        news = self._news[test] = News.unpack(packed)
        if news.header and news.header not in self._headers:
            self._print_header(news.header)

    def _print_header(self, lines: list[str]) -> None:
        self._headers.append(lines)
        if reporter := self._config.pluginmanager.getplugin("terminalreporter"):
            for line in lines:
                reporter.write_line(line)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport) -> None:
        if crashitem in self._news and self._news[crashitem].status == "error":
            self._news[crashitem].reason = str(report.longrepr)

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # before pytest-benchmark saves
    def pytest_sessionfinish(self, session: pytest.Session) -> Any:
        self._news = dict(sorted(self._news.items(), key=lambda pair: pair[1].place))
        bridge.land(self._config, [news.rounds for news in self._news.values() if news.rounds])
        if self._share or any(news.status == "error" for news in self._news.values()):
            bridge.save_even_without_timings(self._config)
        if self._config.getoption("benchmark_compare", None) and self._news:
            saved_runs.show(self._config, self._baselines())
        self._problems = self._omissions()
        self._report_late_failures()
        self._unwritten += _distinct(news.leftovers.unwritten for news in self._news.values())
        self._name_draws()
        self._report()
        self._finishing = session
        result = yield
        if (
            self._problems or self._unwritten or self._late_failures
        ) and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        if not self._cut_short:
            endings.discard_checkpoints(self._config, self._checkpoints)
        return result

    @cached_property
    def _keys(self) -> dict[str, Cell]:
        """Each test's cell, told apart from the others. Like `_cells`, it is read after the last test."""
        return told_apart({test: news.cell for test, news in self._news.items() if news.cell})

    def _decoded(self, test: str, failure: Failure | None = None) -> DetailedCell:
        entry = self._news[test].entry
        assert entry is not None
        if failure:
            entry = msgspec.json.encode(entries.with_failure(msgspec.json.decode(entry), failure))
        cell = cells.decode(entry, DetailedCell)
        cell.test, cell.name = test, self._keys[test].name
        return cell

    @cached_property
    def _late_failures(self) -> dict[str, Failure]:
        measured = [self._decoded(test) for test, news in self._news.items() if news.entry]
        return whole_run.failures(measured, is_shard=self._share is not None)

    @cached_property
    def _cells(self) -> list[DetailedCell | UntimedCell]:
        found: list[DetailedCell | UntimedCell] = []
        for test, news in self._news.items():
            if news.entry:
                found.append(self._decoded(test, self._late_failures.get(test)))
            elif news.status not in ("measured", "reference", "silent"):
                found.append(UntimedCell(test, self._keys.get(test), news.status, news.reason, news.software))
        return found

    @property
    def _measured(self) -> list[DetailedCell]:
        return [cell for cell in self._cells if isinstance(cell, DetailedCell)]

    @property
    def _references_made(self) -> list[str]:
        return [news.reason for news in self._news.values() if news.status == "reference"]

    @property
    def _share(self) -> Share | None:
        return next((news.share for news in self._news.values()), None)

    @property
    def _checkpoints(self) -> list[str]:
        return _distinct(news.leftovers.checkpoint for news in self._news.values())

    @property
    def _cut_short(self) -> bool:
        ended = self._finishing and self._finishing.exitstatus in ENDED and not self._finishing.shouldfail
        return bool(self._unwritten or not ended)

    def _report_late_failures(self) -> None:
        """Their tests have ended, so pytest is told of each as of an error in a teardown."""
        for test, failure in self._late_failures.items():
            path, _, name = test.partition("::")
            report = pytest.TestReport(test, (path, None, name), {}, "failed", failure.message, "teardown")
            self._config.hook.pytest_runtest_logreport(report=report)

    def _name_draws(self) -> None:
        for test, news in self._news.items():
            # A remote worker's file is not here, and keeps the name that it has.
            if news.leftovers.draws and (path := Path(news.leftovers.draws)).exists():
                path.replace(draws_file.path_of(self._keys[test], path.parent))

    def _report(self) -> None:
        if self._choices.make_references or not (self._news and (folder := self._choices.report)):
            return
        from pplbench.workflow import reports

        try:
            self._page = reports.of_record(bridge.record(self._config), folder)
        except (InputError, OSError) as error:
            self._unwritten.append(f"the report could not be written: {error}")

    def _command(self) -> str:
        added = shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
        return shlex.join(["pytest", *added, *map(str, self._config.invocation_params.args)])

    def _baselines(self) -> dict[str, StoredFigures | None]:
        """By test, the saved result that it met."""
        met = {cell.test: cell.comparison.stored for cell in self._measured if cell.comparison}
        return {test: met.get(test) for test in self._news}

    def _gone(self) -> list[str]:
        """The saved cells that this run's options select, but that it did not try to time."""
        if (history := saved_runs.history(self._config)) is None:
            return []
        tried = {
            test: key for test, key in self._keys.items() if self._news[test].status in ("measured", "error")
        }
        present = {*tried.values(), *(key.owned_by(test) for test, key in tried.items())}
        saved = history.cells_beside(tried.values(), self._choices.engine.tier)
        return [cell.name for cell in saved if cell not in present and self._choices.selects_cell(cell)]

    def _omissions(self) -> list[str]:
        """What would let a run be green without having done its work."""
        option = self._config.option
        if option.collectonly or option.setuponly or getattr(option, "benchmark_skip", False):
            return []
        missing = [news.missing for news in self._news.values()] or [self._context.missing]
        problems = _distinct(line for lines in missing for line in lines)
        if (self._news or self.expect_cells) and not self._measured and not self._references_made:
            problems.append("no cell ran to its end")
        applied = any(cell.comparison and cell.comparison.stored for cell in self._measured)
        if self._config.getoption("benchmark_compare_fail", None) and self._measured and not applied:
            problems.append("--benchmark-compare-fail was not applied: no cell had a comparable saved result")
        timed = {cell.key.ppl for cell in self._measured}
        unmet = [name for name in self._choices.gate.against if name not in timed and not self._share]
        return problems + [f"--ppl-against names {name}, but none of its cells was timed" for name in unmet]

    @pytest.hookimpl(optionalhook=True)
    def pytest_benchmark_update_json(self, output_json: Json) -> None:
        if self._news:
            untimed = [cell for cell in self._cells if isinstance(cell, UntimedCell)]
            section = schema.section(
                self._choices.engine.tier, [self._command()], self._share, untimed, self._gone()
            )
            entries.complete(output_json, section, self._keys, self._late_failures)

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not (self._news or self._problems):
            return
        terminalreporter.section("pplbench")
        for line in terminal.summary(self._cells):
            terminalreporter.write_line(line)
        if self._choices.comparing and self._measured:
            terminalreporter.section("pplbench: against the baseline")
            gone = [] if self._share else self._gone()  # only a merge can tell
            for line, loud in comparisons.summary(self._measured, gone, self._choices.gate.warn_only):
                terminalreporter.write_line(line, yellow=loud, bold=loud)
        for line in self._references_made:
            terminalreporter.write_line(line)
        if self._page:
            terminalreporter.write_line(f"wrote {self._page}")
        if resumed := sum(cell.resumed for cell in self._measured):
            terminalreporter.write_line(f"resumed: {resumed} of these cells were measured by an earlier run")
        for warning in _distinct(news.leftovers.warning for news in self._news.values()):
            terminalreporter.write_line(warning, yellow=True, bold=True)
        for problem in (*self._problems, *self._unwritten):
            terminalreporter.write_line(f"FAILED: {problem}", red=True, bold=True)
        if self._cut_short and (kept := len(self._checkpoints)):
            advice = "to go on, run the command again with --ppl-resume"
            terminalreporter.write_line(f"finished cells are kept ({kept}); {advice}", bold=True)


def _distinct(lines: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, lines)))
