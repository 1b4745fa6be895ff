"""The cells of one or more records, gathered by the instance that they fitted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pplbench.core.settings import Settings
from pplbench.record.entry import Entry
from pplbench.record.runs import Run
from pplbench.record.schema import UntimedCell


class Attempt(NamedTuple):
    """A cell's result, or its error, in one record."""

    cell: Entry | UntimedCell
    seed: int | None  # an error has its record's, where the other cells show what that was


@dataclass
class Panel:
    """Cells with the same data, tier, cores, device and precision."""

    title: str
    # Both are by the cell's name, and its variant if it has one.
    latest: dict[tuple[str, str], Entry | UntimedCell] = field(default_factory=dict)
    attempts: dict[tuple[str, str], list[Attempt]] = field(default_factory=dict)  # the latest first
    superseded: int = 0  # the results that a later record has replaced

    @property
    def cells(self) -> list[Entry]:
        return [cell for cell in self.latest.values() if isinstance(cell, Entry)]

    @property
    def sampled(self) -> list[Entry]:
        """The timed cells that have draws."""
        return [cell for cell in self.cells if cell.workload.has_draws]

    @property
    def untimed(self) -> list[UntimedCell]:
        return [cell for cell in self.latest.values() if isinstance(cell, UntimedCell)]

    def add(self, cell: Entry | UntimedCell, seed: int | None) -> None:
        """Of one record's seeds, the one to show is the first that failed, or else the first."""
        key = cell.key.with_seed(None).name, cell.variant if isinstance(cell, Entry) else ""
        shown, is_further = self.latest.get(key), cell.key.further_seed is not None
        if shown is None or not is_further or (_passed(shown) and not _passed(cell)):
            self.latest[key] = cell
        self.superseded += isinstance(shown, Entry) and not is_further
        self.attempts.setdefault(key, []).insert(0, Attempt(cell, seed))

    def under(self, workload: str) -> Panel:
        """The part that has this workload."""
        return Panel(
            self.title, {name: cell for name, cell in self.latest.items() if cell.key.workload == workload}
        )


class _Key(NamedTuple):
    instance: str
    tier: str | None
    data_hash: str | None = None
    conditions: str = ""

    @property
    def title(self) -> str:
        return f"{self.instance} ({self.conditions})" if self.conditions else self.instance


def panels(runs: Sequence[Run]) -> list[Panel]:
    """Where several records tried a cell with the same settings, the latest counts."""
    found: dict[_Key, Panel] = {}
    runs = sorted(runs, key=lambda run: run.when)
    latest_keys = {key[:2]: key for run in runs for key in _keys(run)}
    _name_variants(runs)
    for run in runs:
        # A cell without a timing has no data or settings, so it joins its instance's timed cells.
        keys = latest_keys | {key[:2]: key for key in _keys(run)}
        places = ((each.key.with_seed(None).instance, run.tier) for each in run.untimed)
        cells: list[Entry | UntimedCell] = [*run.cells, *run.untimed]
        every = zip([*_keys(run), *(keys.get(each, _Key(*each)) for each in places)], cells, strict=True)
        usual_seed = first_seed(run.cells)
        for key, cell in sorted(every, key=lambda pair: pair[1].key.further_seed is not None):
            panel, name = found.setdefault(key, Panel(key.title)), cell.key.with_seed(None).name
            if isinstance(cell, Entry):
                panel.add(cell, seed_of(cell))
            elif cell.status == "error":
                panel.add(cell, usual_seed if cell.key.further_seed is None else cell.key.further_seed)
            elif all(name != other for other, _ in panel.latest):
                panel.latest[name, ""] = cell
    uses = Counter(key.title for key in found)
    for key, panel in found.items():
        if uses[key.title] > 1:
            panel.title = f"{key.title} ({key.tier} tier, data {key.data_hash})"
    return list(found.values())


def _name_variants(runs: Sequence[Run]) -> None:
    """Give each result the settings in which it differs from others of its name and panel."""
    namesakes: dict[tuple[_Key, str], list[Entry]] = {}
    for run in runs:
        for key, cell in zip(_keys(run), run.cells, strict=True):
            namesakes.setdefault((key, cell.key.with_seed(None).name), []).append(cell)
    for cells in namesakes.values():
        names = dict.fromkeys(name for cell in cells for name in cell.settings if name != "seed")
        differing = [name for name in names if len({cell.settings.get(name) for cell in cells}) > 1]
        for cell in cells:
            values = ((name, cell.settings.get(name, getattr(Settings, name, "unset"))) for name in differing)
            cell.variant = ", ".join(f"{name}={value}" for name, value in values)


def _passed(cell: Entry | UntimedCell) -> bool:
    return isinstance(cell, Entry) and cell.passed


def seed_of(cell: Entry) -> int | None:
    return int(cell.settings["seed"]) if "seed" in cell.settings else None


def first_seed(cells: Sequence[Entry]) -> int | None:
    """A record's, if its cells agree on one."""
    seeds = {seed_of(cell) for cell in cells if cell.key.further_seed is None} - {None}
    return seeds.pop() if len(seeds) == 1 else None


def _keys(run: Run) -> list[_Key]:
    return [
        _Key(cell.key.with_seed(None).instance, run.tier, cell.instance.data_hash, cell.conditions)
        for cell in run.cells
    ]
