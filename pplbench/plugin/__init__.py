"""The pytest plugin. Every pytest run loads this file, so the rest waits until a run needs it."""

from __future__ import annotations

from collections.abc import Generator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pytest

from pplbench.plugin import flags, hookspecs
from pplbench.plugin.marks import FIXTURE, REMOTE, SEED, declare_ppl_markers, is_cell

if TYPE_CHECKING:
    from pplbench.plugin.collection import Collector
    from pplbench.plugin.context import Context
    from pplbench.plugin.fixture import PPLBenchmark
    from pplbench.plugin.recorder import Recorder


def pytest_addoption(parser: pytest.Parser) -> None:
    flags.add(parser)


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "ppl_matrix(cases=None): run the test for each `ppl`, `algorithm` and case"
    )
    config.addinivalue_line("markers", "ppl_thresholds(**limits): override a cell's limits")
    config.addinivalue_line("markers", "ppl_tolerances(**limits): how far a cell may move from its baseline")
    config.addinivalue_line("markers", "ppl_legend(name=None, color=None): how the report shows a cell")
    config.addinivalue_line("markers", "ppl_workload(name): what a cell times; chain by default")
    declare_ppl_markers(config)
    config.pluginmanager.register(LazyStart(config), "pplbench.start")
    if config.getoption("benchmark_compare", None):
        from pplbench.plugin.saved_runs import MachineWarningFilter, accept_a_name

        accept_a_name(config)
        config.pluginmanager.register(MachineWarningFilter())
    if config.getoption("benchmark_only", False):
        from pplbench.plugin.benchmark_internals import BenchmarkOnlyUnderXdist

        config.pluginmanager.register(BenchmarkOnlyUnderXdist(config))


class LazyStart:
    """Starts the rest of the plugin at the first sign of a cell."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @cached_property
    def context(self) -> Context:
        from pplbench.plugin.context import Context

        return Context(self._config)

    @cached_property
    def collector(self) -> Collector:
        """Selects and judges cells: in each xdist worker, or in the only process."""
        from pplbench.plugin.collection import Collector
        from pplbench.plugin.fixture import CellReporter

        collector = Collector(self.context)
        self._config.pluginmanager.register(collector, "pplbench.suite")
        self._config.pluginmanager.register(CellReporter(self.context, collector.header), "pplbench.verdicts")
        return collector

    @cached_property
    def recorder(self) -> Recorder:
        """Gathers their results: in the xdist controller, or in the only process."""
        from pplbench.plugin import outputs
        from pplbench.plugin.recorder import Recorder

        outputs.check(self._config, self.context.choices)
        recorder = Recorder(self.context)
        self._config.pluginmanager.register(recorder, "pplbench.recorder")
        self._register_worker_pool()
        return recorder

    @property
    def _records(self) -> bool:
        return not hasattr(self._config, "workerinput")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        # Bad options are refused here, before any worker starts.
        if self._records and flags.any_given(self._config):
            from pplbench.plugin import workers

            workers.check_arguments(self._config)
            if not workers.any_remote(self._config):
                self.context.check_baselines()
            self.recorder.expect_cells = flags.selects_cells(self._config)
        if self._config.getoption("benchmark_compare", None):
            self._register_worker_pool()

    def _register_worker_pool(self) -> None:
        plugins = self._config.pluginmanager
        if plugins.has_plugin("dsession") and not plugins.has_plugin("pplbench.worker_pool"):
            from pplbench.plugin.workers import WorkerPool

            plugins.register(WorkerPool(self._config), "pplbench.worker_pool")

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[REMOTE] = not node.gateway.spec.popen

    @pytest.hookimpl(trylast=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if metafunc.definition.get_closest_marker("ppl_matrix"):
            self.collector.parametrize(metafunc)
        if FIXTURE in metafunc.fixturenames and (further := self.context.choices.seeds[1:]):
            first = pytest.param(None, id=pytest.HIDDEN_PARAM)  # so that its test keeps its id
            metafunc.parametrize(SEED, [first, *(pytest.param(each, id=f"seed{each}") for each in further)])

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        if any(map(is_cell, items)):
            self.collector.select(items)  # before -m reads the markers
        position = {item: index for index, item in enumerate(items) if is_cell(item)}
        yield
        # pytest regroups tests by each session-wide parameter, which scatters an instance's cells.
        cells = iter(sorted((item for item in items if item in position), key=position.__getitem__))
        items[:] = [next(cells) if item in position else item for item in items]
        if position:
            self.collector.keep_shard(items)  # after -k and -m, so that what is left is split evenly

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._records and hasattr(report, "pplbench"):
            self.recorder.receive(report.nodeid, report.pplbench)


@pytest.fixture(name=SEED)
def _first_seed() -> None:
    """pplbench's own. With several seeds in --ppl-seed, it is each one after the first."""


@pytest.fixture
def ppl_benchmark(
    request: pytest.FixtureRequest, benchmark: Any, ppl_further_seed: int | None
) -> PPLBenchmark:
    """Fit, time and judge one cell: `ppl_benchmark(split, ppl="numpyro", algorithm="nuts", **settings)`."""
    from pplbench.plugin.fixture import PPLBenchmark

    start = request.config.pluginmanager.get_plugin("pplbench.start")
    assert isinstance(start, LazyStart)
    return PPLBenchmark(start.context, request, benchmark, ppl_further_seed)
