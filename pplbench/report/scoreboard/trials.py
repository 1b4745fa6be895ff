"""The runs that a scoreboard counts, by posterior and algorithm."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pplbench.comparison import whole_run
from pplbench.core.algorithms import KINDS
from pplbench.core.cell import Cell
from pplbench.record.entry import Entry
from pplbench.record.schema import UntimedCell
from pplbench.report import panels
from pplbench.workloads import workload_of

Record = Sequence[Entry | UntimedCell]


class Trial(NamedTuple):
    """One algorithm on one posterior, with one seed."""

    cell: Entry | None  # None after an error
    is_right: bool

    def figure(self, metric: str) -> float | None:
        """A time is without what a shared core added to it."""
        if not (self.cell and (value := self.cell.metrics[metric])):
            return None
        power = {"ess_per_s": 1, "s_per_gradient": -1}.get(metric, 0)
        return float(value * self.cell.stretch(cold=False) ** power)


def of_records(records: Sequence[Record]) -> dict[str, dict[str, list[Trial]]]:
    """`records` has the oldest first. Of two runs with the same seed, the later counts."""
    records = _of_samplers(records)
    differing = _differing_settings(records)
    found: dict[str, dict[str, dict[int | None, Entry | UntimedCell]]] = {}
    for record in records:
        timed = [cell for cell in record if isinstance(cell, Entry)]
        names = Counter((cell.key.method, _name(cell, differing)) for cell in timed)
        usual = dict(pair for pair, _ in reversed(names.most_common()))  # an error has no settings
        first_seed = panels.first_seed(timed)
        for cell in record:
            if isinstance(cell, Entry):
                name, seed = _name(cell, differing), panels.seed_of(cell)
            else:
                name, seed = usual.get(cell.key.method, cell.key.method), cell.key.further_seed
            by_seed = found.setdefault(_posterior(cell.key), {}).setdefault(name, {})
            by_seed.pop(seed := first_seed if seed is None else seed, None)
            by_seed[seed] = cell
    return {
        posterior: _judged({name: [*by_seed.values()] for name, by_seed in of_one.items()}, len(records) > 1)
        for posterior, of_one in found.items()
    }


def _posterior(key: Cell) -> str:
    return key.with_seed(None).instance


def _of_samplers(records: Sequence[Record]) -> list[Record]:
    """The `chain` cells of MCMC that ran or broke, and had the latest data of their posterior."""
    timed = [cell for record in records for cell in record if isinstance(cell, Entry)]
    approximations = {name for name, kind in KINDS.items() if kind.is_approximation}
    approximations |= {cell.key.algorithm for cell in timed if cell.is_approximation}
    data = {_posterior(cell.key): cell.instance.data_hash for cell in timed}

    def counts(cell: Entry | UntimedCell) -> bool:
        if not workload_of(cell.key).times_each_chain or cell.key.algorithm in approximations:
            return False
        if isinstance(cell, UntimedCell):
            return cell.cell is not None and cell.status == "error"
        return cell.instance.data_hash == data[_posterior(cell.key)]

    return [[*filter(counts, record)] for record in records]


def _differing_settings(records: Sequence[Record]) -> dict[str, set[str]]:
    """By method, those that had several values on one posterior. A metric always tells algorithms apart."""
    first: dict[tuple[str, str], Entry] = {}
    found: dict[str, set[str]] = {}
    for cell in (cell for record in records for cell in record if isinstance(cell, Entry)):
        other = first.setdefault((_posterior(cell.key), cell.key.method), cell)
        changed = {name for name, _ in cell.settings.items() ^ other.settings.items()}
        found.setdefault(cell.key.method, {"metric"}).update(changed - {"seed"})
    return found


def _name(cell: Entry, differing: dict[str, set[str]]) -> str:
    shown = differing[cell.key.method]
    settings = (f"{name}={value}" for name, value in cell.settings.items() if name in shown)
    return ", ".join([cell.key.method, *settings]) + " (biased)" * cell.is_biased


def _judged(cells: dict[str, list[Entry | UntimedCell]], is_of_many_records: bool) -> dict[str, list[Trial]]:
    """Of one posterior. Without a reference, the cells of different records check each other now."""
    cells = {name: _of_the_latest_code(each) for name, each in cells.items()}
    timed = [cell for each in cells.values() for cell in each if isinstance(cell, Entry)]
    unchecked = [cell for cell in timed if cell.reference is None and is_of_many_records]
    wrong = {id(cell) for cell, _ in whole_run.disagreements(unchecked)}
    return {
        name: [
            Trial(cell, cell.has_right_answer and id(cell) not in wrong)
            if isinstance(cell, Entry)
            else Trial(None, False)
            for cell in each
        ]
        for name, each in cells.items()
    }


def _of_the_latest_code(cells: list[Entry | UntimedCell]) -> list[Entry | UntimedCell]:
    def code(cell: Entry) -> object:
        return cell.fingerprint, cell.sampler_hash, cell.software

    latest = [code(cell) for cell in cells if isinstance(cell, Entry)][-1:]
    return [cell for cell in cells if isinstance(cell, UntimedCell) or code(cell) in latest]
