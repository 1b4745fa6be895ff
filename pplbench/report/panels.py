"""The cells of one or more records, gathered by the instance that they fitted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from pplbench.record.runs import Run, Untimed, Whole


@dataclass
class Panel:
    """Cells with the same data and tier."""

    title: str
    latest: dict[str, Whole | Untimed] = field(default_factory=dict)

    @property
    def cells(self) -> list[Whole]:
        return [cell for cell in self.latest.values() if isinstance(cell, Whole)]

    @property
    def untimed(self) -> list[Untimed]:
        return [cell for cell in self.latest.values() if isinstance(cell, Untimed)]


def panels(runs: Sequence[Run[Whole]]) -> list[Panel]:
    """Where several records tried a cell, the latest counts."""
    found: dict[tuple[str, str | None, str | None], Panel] = {}
    runs = sorted(runs, key=lambda run: run.when)
    data = {(cell.instance_name, run.tier): cell.instance.data_hash for run in runs for cell in run.cells}
    for run in runs:
        for cell in run.cells:
            key = (cell.instance_name, run.tier, cell.instance.data_hash)
            found.setdefault(key, Panel(cell.instance_name)).latest[cell.cell] = cell
        for untimed in run.untimed:
            name = untimed.instance_name
            latest = found.setdefault((name, run.tier, data.get((name, run.tier))), Panel(name)).latest
            if untimed.status == "error" or untimed.cell not in latest:
                latest[untimed.cell] = untimed
    uses = Counter(name for name, _, _ in found)
    for (name, tier, data_hash), panel in found.items():
        if uses[name] > 1:
            panel.title = f"{name} ({tier} tier, data {data_hash})"
    return list(found.values())
