"""Collects a run's cells: makes them from the suite's cases, selects among them, and prints the header."""

import platform
from collections.abc import Callable
from typing import Any

import pytest

from pplbench.core.algorithms import WITHOUT_ALGORITHM
from pplbench.core.cell import DEFAULT_WORKLOAD, Cell, model_of, ppl_of
from pplbench.core.errors import InputError
from pplbench.core.settings import ALGORITHMS
from pplbench.plugin import benchmark_internals, cell_names, durations, interruptions, outputs, shards
from pplbench.plugin.context import Context
from pplbench.plugin.marks import is_cell
from pplbench.report import comparison_text
from pplbench.workloads import WORKLOADS


class Collector:
    def __init__(self, context: Context) -> None:
        self._context, self._config = context, context.config
        self._choices, self._catalogue = context.choices, context.catalogue
        self._collected_ppls: list[str] = []
        self._header: list[str] = []

    def header(self) -> list[str]:
        """Worked out once, since the run's own checkpoints would later change the hint."""
        if not self._header:
            context, choices = self._context, self._choices
            shard = f", shard {context.shard.index}/{context.shard.count}" if context.shard else ""
            host = f", on {platform.node()}" if context.is_worker else ""
            seeds = f"seed{'s' * (len(choices.seeds) > 1)} {', '.join(map(str, choices.seeds))}"
            ppls = [f"{name}: {context.installations.summary(name)}" for name in self._collected_ppls]
            lax = comparison_text.lax_tolerances(
                {**choices.ini_limits["tolerance"], **choices.given_limits["tolerance"]}
            )
            self._header = [
                f"pplbench: {choices.measurer.tier} tier, {seeds}{shard}{host}",
                *(f"  {line}" for line in (*context.data, *ppls, *lax, *interruptions.hint(self._config))),
            ]
        return self._header

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        catalogue, cases = self._catalogue, cell_names.cases(metafunc.definition)
        if cases is None:
            rows = [
                _row((name, algorithm), workload)
                for workload in self._choices.workloads or [DEFAULT_WORKLOAD]
                for name, ppl in catalogue.ppls.items()
                for algorithm in self._choices.worth_listing(
                    ppl,
                    [workload]
                    if workload in WITHOUT_ALGORITHM
                    else ppl.with_added(ALGORITHMS, self._choices.algorithms),
                )
            ]
            metafunc.parametrize(("ppl", "algorithm"), rows)
            return
        rows = [
            _row((instance, label, algorithm), workload)
            for instance in cases
            for workload in WORKLOADS
            for label in catalogue.labels(model_of(instance))
            for algorithm in self._choices.algorithms_of(
                instance, cases, catalogue.ppl(ppl_of(label)), workload
            )
        ]
        metafunc.parametrize(
            ("model_instance", "ppl", "algorithm"), rows, indirect=["model_instance"], scope="session"
        )

    def select(self, items: list[pytest.Item]) -> None:
        outputs.check(self._config, self._choices)
        for item in filter(is_cell, items):
            if ppl := cell_names.declared(item).ppl:
                item.add_marker(ppl)
        self._keep(items, lambda item: not is_cell(item) or self._choices.selects(cell_names.declared(item)))

    def keep_shard(self, items: list[pytest.Item]) -> None:
        """Keep this shard's cells. Tests that are not cells go to the first shard."""
        choices = self._choices
        if choices.shard is None:
            return
        cells = {item.nodeid: cell_names.declared(item).cell for item in items if is_cell(item)}
        skipped = {
            cell: 0.0 for item in items if (cell := cells.get(item.nodeid)) and self._too_slow(item, cell)
        }
        try:
            seconds = durations.known(choices.measurer.tier, choices.durations) | skipped
            shard = shards.shard_of(self._catalogue, cells, seconds, *choices.shard, choices.seeds[0])
        except (InputError, OSError) as error:
            raise pytest.UsageError(f"pplbench: {error}") from None
        self._context.shard, self._context.cells_in_other_shards = shard, len(cells) - len(shard.tests)
        self._keep(items, lambda item: item.nodeid in shard.tests if is_cell(item) else shard.index == 1)

    def _too_slow(self, item: pytest.Item, cell: Cell) -> bool:
        return not self._choices.measurer.run_slow and bool(cell_names.declarations(item, cell).why_slow)

    def _keep(self, items: list[pytest.Item], wanted: Callable[[pytest.Item], bool]) -> None:
        self._config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
        items[:] = filter(wanted, items)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        cells = list(filter(is_cell, session.items))
        self._context.places = {item.nodeid: index for index, item in enumerate(cells)}
        self._context.namesakes = cell_names.namesakes(cells)
        declared = {cell_names.declared(item).ppl for item in cells}
        candidates = self._choices.measurer.required_ppls or self._catalogue.ppls
        self._collected_ppls = [name for name in candidates if name in declared or None in declared]
        for item in cells:
            benchmark_internals.use_virtual_clock(item)
        benchmark_internals.withdraw_xdist_warning(self._config, session.items)
        if self._context.is_worker:
            session.items[:] = self._builders_first(session.items)

    def pytest_report_collectionfinish(self) -> list[str]:
        if self._config.option.collectonly:
            return self._context.data
        return self.header() if self._context.places else []

    def _builders_first(self, items: list[pytest.Item]) -> list[pytest.Item]:
        """Move back the cells that use another's build, since they would keep their workers waiting."""
        builds = {
            item: shards.build_of(self._catalogue, cell_names.declared(item).cell)
            for item in filter(is_cell, items)
        }
        makers = {build: item for item, build in reversed(builds.items())}
        return sorted(items, key=lambda item: bool(builds.get(item)) and makers[builds[item]] is not item)


def _row(values: tuple[str, ...], workload: str) -> Any:
    """A test's parameters. Its workload is a marker, so that a test needs no argument for it."""
    if workload == DEFAULT_WORKLOAD:
        return values
    parts = values if workload in WITHOUT_ALGORITHM else (*values, workload)  # it is the algorithm's name too
    return pytest.param(*values, id="-".join(parts), marks=pytest.mark.ppl_workload(workload))
