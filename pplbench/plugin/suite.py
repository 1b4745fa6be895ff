"""The half of the plugin that collects cells, fails them, and describes each in its test report."""

from __future__ import annotations

import platform
import uuid
from collections.abc import Callable, Generator
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pplbench import ppls
from pplbench.core.errors import InputError
from pplbench.core.settings import ALGORITHMS
from pplbench.plugin import REMOTE, bridge, endings, is_cell, mark_ppls, naming, outputs
from pplbench.plugin.choices import Choices
from pplbench.record import durations, schema
from pplbench.record.machines import Machine
from pplbench.record.merging import Share
from pplbench.runner import discovery
from pplbench.runner.interpreters import Interpreter
from pplbench.workflow import shards

if TYPE_CHECKING:
    from pplbench.plugin.fixture import PPLBenchmark
    from pplbench.plugin.gate import Gate
    from pplbench.workflow.cell import Bench

RUNNING: pytest.StashKey[PPLBenchmark] = pytest.StashKey()


class Suite:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.choices = Choices.read(config)
        mark_ppls(config)  # an entry point's were not known at the start
        worker = getattr(config, "workerinput", {})
        self.is_worker, self.is_remote = bool(worker), bool(worker.get(REMOTE))
        self.worker = int("0" + "".join(filter(str.isdecimal, worker.get("workerid", ""))))
        self._run_id = worker.get("testrunuid") or uuid.uuid4().hex
        self._interpreters: dict[str, Interpreter | None] = {}
        self._order: dict[str, int] = {}
        self._collected_ppls: list[str] = []
        self._share: Share | None = None
        self._cells_elsewhere = 0

    @cached_property
    def bench(self) -> Bench:
        from pplbench.record.references import PACKAGED
        from pplbench.workflow.cell import Bench

        return Bench(self.choices.tier, (self.choices.references, PACKAGED))

    @cached_property
    def gate(self) -> Gate:
        from pplbench.plugin.gate import Gate

        return Gate(self)

    @cached_property
    def machine(self) -> Machine:
        return Machine.of(bridge.machine_info(self.config))

    @property
    def cell_count(self) -> int:
        """Of the whole run, since false alarms are counted over all of its shards."""
        return max(len(self._order) + self._cells_elsewhere, 1)

    @property
    def missing(self) -> list[str]:
        return [discovery.missing(name) for name in self.choices.ppls if not self.interpreter(name)]

    def interpreter(self, name: str) -> Interpreter | None:
        if name not in self._interpreters:
            self._interpreters[name] = discovery.find(ppls.get(name), self.choices.given)
        return self._interpreters[name]

    def run_folder(self, temporary: pytest.TempPathFactory) -> Path:
        base = temporary.getbasetemp()
        return (base.parent if self.is_worker else base) / f"pplbench-{self._run_id}"

    def check_baselines(self) -> None:
        if self.choices.against:
            self.gate.plans  # noqa: B018  (refuses a bad SPEC before any cell has run)

    @cached_property
    def header(self) -> list[str]:
        shard = f", shard {self._share.index}/{self._share.count}" if self._share else ""
        host = f", on {platform.node()}" if self.is_worker else ""
        lines = [f"pplbench: {self.choices.tier} tier, seed {self.choices.seed}{shard}{host}"]
        lines += [f"  {line}" for line in self.choices.data]
        for name in self._collected_ppls:
            interpreter = self.interpreter(name)
            lines.append(f"  {name}: {interpreter.summary() if interpreter else discovery.missing(name)}")
        return [*lines, *endings.hint(self.config)]

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        cases = naming.cases(metafunc.definition)
        if cases is None:
            pairs = [
                (name, each) for name, ppl in ppls.REGISTRY.items() for each in ppl.with_added(ALGORITHMS)
            ]
            metafunc.parametrize(("ppl", "algorithm"), pairs)
            return
        rows = [
            (instance, label, algorithm)
            for instance, case in cases.items()
            for label in ppls.labels(instance.partition(".")[0])
            for algorithm in self.choices.algorithms_of(instance, case, ppls.get(label.partition(".")[0]))
        ]
        metafunc.parametrize(
            ("model_instance", "ppl", "algorithm"), rows, indirect=["model_instance"], scope="session"
        )

    def select(self, items: list[pytest.Item]) -> None:
        outputs.check(self.config, self.choices)
        for item in filter(is_cell, items):
            if ppl := naming.declared(item).ppl:
                item.add_marker(ppl)
        self._keep(items, lambda item: not is_cell(item) or self.choices.selects(*naming.declared(item)))

    def keep_shard(self, items: list[pytest.Item]) -> None:
        """Tests that are not cells go to the first shard."""
        if self.choices.shard is None:
            return
        cells = {item.nodeid: naming.declared_cell(item) for item in items if is_cell(item)}
        skipped = {
            cell.name: 0.0
            for item in items
            if (cell := cells.get(item.nodeid)) and not self.choices.slow and naming.why_slow(item, cell)
        }
        try:
            seconds = durations.known(self.choices.tier, self.choices.durations) | skipped
            share = self._share = shards.share(cells, seconds, *self.choices.shard, self.choices.seed)
        except (InputError, OSError) as error:
            raise pytest.UsageError(f"pplbench: {error}") from None
        self._cells_elsewhere = len(cells) - len(share.tests)
        self._keep(items, lambda item: item.nodeid in share.tests if is_cell(item) else share.index == 1)

    def _keep(self, items: list[pytest.Item], wanted: Callable[[pytest.Item], bool]) -> None:
        self.config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
        items[:] = filter(wanted, items)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        cells = list(filter(is_cell, session.items))
        self._order = {item.nodeid: index for index, item in enumerate(cells)}
        declared = {naming.declared(item).ppl for item in cells}
        candidates = self.choices.ppls or ppls.REGISTRY
        self._collected_ppls = [name for name in candidates if name in declared or None in declared]
        for item in cells:
            bridge.use_virtual_clock(item)
        bridge.withdraw_xdist_warning(self.config, session.items)
        if self.is_worker:
            session.items[:] = _builders_first(session.items)

    def pytest_report_collectionfinish(self) -> list[str]:
        if self.config.option.collectonly:
            return self.choices.data
        return self.header if self._order else []

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        # Failing here, not in the fixture, lets the test see its result first.
        yield
        running = item.stash.get(RUNNING, None)
        if running and running.failures:
            if running.expected_failure:
                pytest.xfail(running.expected_failure)
            pytest.fail("\n".join(failure.message for failure in running.failures), pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if is_cell(item) and call.when != "teardown":
            # A report is all that reaches the controller from a worker.
            report.pplbench = self._news(item, call, report)  # type: ignore[attr-defined]
        return report

    def _news(
        self, item: pytest.Item, call: pytest.CallInfo[None], report: pytest.TestReport
    ) -> dict[str, Any]:
        running = item.stash.get(RUNNING, None)
        cell = (running and running.cell) or naming.declared_cell(item)
        news = {
            "order": self._order.get(item.nodeid, len(self._order)),
            "header": self.header if self.is_worker else None,
            "missing": self.missing,
            "shard": self._share and asdict(self._share),
            "identity": cell and schema.identity(cell),
        }
        skipped = call.excinfo is not None and call.excinfo.errisinstance(pytest.skip.Exception)
        reason = None if call.excinfo is None else _reason(call.excinfo.value)
        if running and running.info and call.when == "call":
            expected = call.excinfo is not None and call.excinfo.errisinstance(pytest.xfail.Exception)
            running.conclude(None if skipped or expected else reason)
            shipped = bridge.ship(self.config, running.benchmark) if self.is_worker else None
            return {**news, "status": "measured", "info": running.info, "benchmark": shipped, **running.kept}
        if skipped:
            return {**news, "status": running.why_skipped if running else "skipped", "reason": reason}
        if reason is not None:
            return {**news, "status": "error", "reason": reason}
        if call.when == "setup":
            return {
                **news,
                "status": "error",
                "reason": "interrupted before it finished",
            }  # until we hear more
        return {**news, "status": "skipped", "reason": "the test did not call ppl_benchmark"}


def _builders_first(items: list[pytest.Item]) -> list[pytest.Item]:
    """A cell that comes right after the one that makes its build would keep its worker waiting."""
    builds = {item: shards.build_of(naming.declared_cell(item)) for item in filter(is_cell, items)}
    makers = {build: item for item, build in reversed(builds.items())}
    return sorted(items, key=lambda item: bool(builds.get(item)) and makers[builds[item]] is not item)


def _reason(error: BaseException) -> str:
    outcomes = (pytest.fail.Exception, pytest.skip.Exception)
    return str(error) if isinstance(error, outcomes) else f"{type(error).__name__}: {error}"
