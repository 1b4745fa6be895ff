"""The half of the plugin that gathers every cell's news into the record, the summary and the exit code."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Any

import pytest

from pplbench.core.errors import InputError
from pplbench.plugin import bridge, endings, saved_runs
from pplbench.plugin.suite import Suite
from pplbench.record import schema
from pplbench.record.strict import strict
from pplbench.report import comparisons, terminal

ENDED = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)


class Recorder:
    def __init__(self, suite: Suite) -> None:
        self._suite, self._config = suite, suite.config
        self._news: dict[str, dict[str, Any]] = {}
        self._problems: list[str] = []
        self._headers: list[list[str]] = []
        self._page: Path | None = None
        self._unwritten: list[str] = []
        self._finishing: pytest.Session | None = None
        self.expect_cells = False
        endings.interrupt_on_termination(self._config)
        bridge.save_with_care(self._config, self._unwritten.append)

    def receive(self, test: str, news: dict[str, Any]) -> None:
        if news["header"] and news["header"] not in self._headers:
            self._print_header(news["header"])  # only a worker knows what it has installed
        self._news[test] = news
        if news.get("benchmark"):
            order = {name: known["order"] for name, known in self._news.items()}
            bridge.land(self._config, news["benchmark"], order)

    def _print_header(self, lines: list[str]) -> None:
        self._headers.append(lines)
        if reporter := self._config.pluginmanager.getplugin("terminalreporter"):
            for line in lines:
                reporter.write_line(line)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport) -> None:
        if crashitem in self._news and self._news[crashitem]["status"] == "error":
            self._news[crashitem]["reason"] = str(report.longrepr)

    def _in_order(self) -> list[tuple[str, dict[str, Any]]]:
        return sorted(self._news.items(), key=lambda pair: pair[1]["order"])

    def _measured(self) -> list[schema.Entry]:
        return [news["info"] for _, news in self._in_order() if news["status"] == "measured"]

    def _untimed(self, status: str) -> list[schema.Entry]:
        return [
            {**(news["identity"] or {"cell": None}), "test": test, "reason": news["reason"]}
            for test, news in self._in_order()
            if news["status"] == status
        ]

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # before pytest-benchmark saves
    def pytest_sessionfinish(self, session: pytest.Session) -> Any:
        if self._untimed("error") or self._shard():
            bridge.save_even_without_timings(self._config)
        if self._config.getoption("benchmark_compare", None) and self._news:
            saved_runs.show(self._config, self._stored())
        self._problems = self._omissions()
        self._unwritten += self._of_cells("unwritten")
        self._report()
        self._finishing = session
        result = yield
        if (self._problems or self._unwritten) and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        if not self._cut_short:
            endings.discard(self._config, self._of_cells("checkpoint"))
        return result

    def _of_cells(self, key: str) -> list[str]:
        return list(dict.fromkeys(filter(None, (news.get(key) for news in self._news.values()))))

    @property
    def _cut_short(self) -> bool:
        ended = self._finishing and self._finishing.exitstatus in ENDED and not self._finishing.shouldfail
        return bool(self._unwritten or not ended)

    def _report(self) -> None:
        if not (self._news and (folder := self._suite.choices.report)):
            return
        from pplbench.workflow import reports

        try:
            self._page = reports.of_record(bridge.record(self._config), folder)
        except (InputError, OSError) as error:
            self._unwritten.append(f"the report could not be written: {error}")

    def _shard(self) -> dict[str, Any] | None:
        return next((news["shard"] for news in self._news.values()), None)

    def _command(self) -> str:
        added = shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
        return shlex.join(["pytest", *added, *map(str, self._config.invocation_params.args)])

    def _stored(self) -> dict[str, schema.Entry | None]:
        """By test, the saved result that it met."""
        compared = {test: news.get("info", {}).get("comparison") for test, news in self._news.items()}
        return {test: comparison and comparison["stored"] for test, comparison in compared.items()}

    def _gone(self) -> list[str]:
        """The saved cells that this run's options select, but that it did not try to time."""
        if (history := saved_runs.history(self._config)) is None:
            return []
        choices, runs = self._suite.choices, [each["run"] for each in self._stored().values() if each]
        tried = {entry["cell"] for entry in (*self._measured(), *self._untimed("error"))}
        saved = history.cells_of(runs, choices.tier)
        return [cell for cell in saved if cell not in tried and choices.selects(*cell.split("/"))]

    def _omissions(self) -> list[str]:
        """What would let a run be green without having done its work."""
        option = self._config.option
        if option.collectonly or option.setuponly or getattr(option, "benchmark_skip", False):
            return []
        missing = [news["missing"] for news in self._news.values()] or [self._suite.missing]
        problems = list(dict.fromkeys(line for lines in missing for line in lines))
        if (self._news or self.expect_cells) and not self._measured() and not self._untimed("reference"):
            problems.append("no cell ran to its end")
        timed = {entry["ppl"] for entry in self._measured()}
        unmet = [name for name in self._suite.choices.against if name not in timed and not self._shard()]
        problems += [f"--ppl-against names {name}, but none of its cells was timed" for name in unmet]
        return problems

    @pytest.hookimpl(optionalhook=True)
    def pytest_benchmark_update_json(self, output_json: dict[str, Any]) -> None:
        if not self._news:
            return
        output_json[schema.SECTION] = {
            "schema": schema.SCHEMA,
            "tier": self._suite.choices.tier,
            "commands": [self._command()],
            "shard": self._shard(),
            **{key: self._untimed(status) for key, status in schema.UNTIMED.items()},
            "gone": self._gone(),
        }
        for entry in output_json["benchmarks"]:
            if entry["fullname"] in self._news:
                entry["params"] = strict(entry["params"])

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not (self._news or self._problems):
            return
        rows = [
            news["info"]
            if news["status"] == "measured"
            else {**news, **(news["identity"] or {}), "test": test}
            for test, news in self._in_order()
            if news["status"] not in ("silent", "reference")
        ]
        terminalreporter.section("pplbench")
        for line in terminal.summary(rows):
            terminalreporter.write_line(line)
        if self._suite.choices.comparing and self._measured():
            terminalreporter.section("pplbench: against the baseline")
            gone = [] if self._shard() else self._gone()  # only a merge can tell
            for line, loud in comparisons.summary(self._measured(), gone, self._suite.choices.warn_only):
                terminalreporter.write_line(line, yellow=loud, bold=loud)
        for made in self._untimed("reference"):
            terminalreporter.write_line(made["reason"])
        if self._page:
            terminalreporter.write_line(f"wrote {self._page}")
        if resumed := sum(entry["resumed"] for entry in self._measured()):
            terminalreporter.write_line(f"resumed: {resumed} of these cells were measured by an earlier run")
        for warning in self._of_cells("warning"):
            terminalreporter.write_line(warning, yellow=True, bold=True)
        for problem in (*self._problems, *self._unwritten):
            terminalreporter.write_line(f"FAILED: {problem}", red=True, bold=True)
        if self._cut_short and (kept := len(self._of_cells("checkpoint"))):
            advice = "to go on, run the command again with --ppl-resume"
            terminalreporter.write_line(f"finished cells are kept ({kept}); {advice}", bold=True)
