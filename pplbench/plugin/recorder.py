"""The half of the plugin that gathers every cell's news into the record, the summary and the exit code."""

from __future__ import annotations

from typing import Any

import pytest

from pplbench.plugin import bridge
from pplbench.plugin.suite import Suite
from pplbench.record import schema
from pplbench.record.strict import strict
from pplbench.report import terminal
from pplbench.runner import interpreters

UNTIMED = {
    "errors": "error",
    "unsupported": "unsupported",
    "slow": "slow",
    "skipped": "skipped",
}  # the record's key: status


class Recorder:
    def __init__(self, suite: Suite) -> None:
        self._suite, self._config = suite, suite.config
        self._news: dict[str, dict[str, Any]] = {}
        self._problems: list[str] = []
        self.expect_cells = False

    def receive(self, test: str, news: dict[str, Any]) -> None:
        if not self._news and self._config.pluginmanager.has_plugin("dsession"):
            self._print_header(news["ppls"])  # the controller collects nothing, so it could not before
        self._news[test] = news
        if news.get("benchmark"):
            order = {name: known["order"] for name, known in self._news.items()}
            bridge.land(self._config, news["benchmark"], order)

    def _print_header(self, names: list[str]) -> None:
        reporter = self._config.pluginmanager.getplugin("terminalreporter")
        if reporter:
            for line in self._suite.header(names):
                reporter.write_line(line)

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
        if self._untimed("error"):
            bridge.save_even_without_timings(self._config)
        self._problems = self._omissions()
        if self._problems and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        return (yield)

    def _omissions(self) -> list[str]:
        """What would let a run be green without having done its work."""
        option = self._config.option
        if option.collectonly or option.setuponly or getattr(option, "benchmark_skip", False):
            return []
        problems = [
            interpreters.missing(name)
            for name in self._suite.choices.ppls
            if not self._suite.interpreter(name)
        ]
        if (self._news or self.expect_cells) and not self._measured() and not self._untimed("reference"):
            problems.append("no cell ran to its end")
        return problems

    @pytest.hookimpl(optionalhook=True)
    def pytest_benchmark_update_json(self, output_json: dict[str, Any]) -> None:
        if not self._news:
            return
        output_json[schema.SECTION] = {
            "schema": schema.SCHEMA,
            **{key: self._untimed(status) for key, status in UNTIMED.items()},
        }
        for entry in output_json["benchmarks"]:
            if entry["fullname"] in self._news:
                entry["params"] = strict(entry["params"])

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not (self._news or self._problems):
            return
        baseline = bridge.baseline(self._config)
        rows = [
            news["info"]
            if news["status"] == "measured"
            else {**news, **(news["identity"] or {}), "test": test}
            for test, news in self._in_order()
            if news["status"] not in ("silent", "reference")
        ]
        terminalreporter.section("pplbench")
        for line in terminal.summary(rows, None if baseline is None else schema.entries(baseline)):
            terminalreporter.write_line(line)
        for made in self._untimed("reference"):
            terminalreporter.write_line(made["reason"])
        for problem in self._problems:
            terminalreporter.write_line(f"FAILED: {problem}", red=True, bold=True)
