"""The cells of one or more records, gathered by the instance that they fitted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from pplbench.record.cells import DetailedCell
from pplbench.record.runs import Run
from pplbench.record.schema import UntimedCell


@dataclass
class Panel:
    """Cells with the same data and tier."""

    title: str
    latest: dict[str, DetailedCell | UntimedCell] = field(default_factory=dict)

    @property
    def cells(self) -> list[DetailedCell]:
        return [cell for cell in self.latest.values() if isinstance(cell, DetailedCell)]

    @property
    def untimed(self) -> list[UntimedCell]:
        return [cell for cell in self.latest.values() if isinstance(cell, UntimedCell)]

    def under(self, workload: str) -> Panel:
        """The part that has this workload."""
        return Panel(
            self.title, {name: cell for name, cell in self.latest.items() if cell.key.workload == workload}
        )


def panels(runs: Sequence[Run[DetailedCell]]) -> list[Panel]:
    """Where several records tried a cell, the latest counts."""
    found: dict[tuple[str, str | None, str | None], Panel] = {}
    runs = sorted(runs, key=lambda run: run.when)
    data = {(cell.key.instance, run.tier): cell.instance.data_hash for run in runs for cell in run.cells}
    for run in runs:
        for cell in run.cells:
            key = (cell.key.instance, run.tier, cell.instance.data_hash)
            found.setdefault(key, Panel(cell.key.instance)).latest[cell.name] = cell
        for untimed in run.untimed:
            name = untimed.key.instance
            latest = found.setdefault((name, run.tier, data.get((name, run.tier))), Panel(name)).latest
            if untimed.status == "error" or untimed.name not in latest:
                latest[untimed.name] = untimed
    uses = Counter(name for name, _, _ in found)
    for (name, tier, data_hash), panel in found.items():
        if uses[name] > 1:
            panel.title = f"{name} ({tier} tier, data {data_hash})"
    return list(found.values())
