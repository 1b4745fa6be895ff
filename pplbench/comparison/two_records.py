"""Judging one stored record against another, with no PPL at hand."""

from pathlib import Path

from pplbench.comparison import across_posteriors, stored
from pplbench.comparison.regression import Rules
from pplbench.core.comparison import Comparison, NotCompared, judges_time
from pplbench.metrics.table import Tolerances
from pplbench.record import runs, saved_runs
from pplbench.record.entry import Entry

TO_ACCEPT = "if that is deliberate, make the new record your baseline"


def compare(old: Path, new: Path, tolerances: Tolerances) -> tuple[list[Entry], list[str], list[str]]:
    """The new record's cells with their comparisons, the names of those that are gone, and why it fails."""
    before, after, saved = runs.read(old), runs.read(new), saved_runs.read(old)
    rules = Rules(tolerances, cells=max(len(after.cells), 1), launches=1)
    for cell in after.cells:
        found = saved.baseline(cell)
        cell.any_comparison = (
            found if isinstance(found, NotCompared) else stored.by_figures(found, cell, rules)
        )
    present = {cell.name for cell in after.cells} | {
        each.name for each in after.untimed if each.status == "error"
    }
    gone = [cell.name for cell in before.cells if cell.name not in present]
    return after.cells, gone, _faults(after, gone)


def _faults(run: runs.Run, gone: list[str]) -> list[str]:
    made = [cell.comparison for cell in run.cells if isinstance(cell.comparison, Comparison)]
    faults = [f"{cell.name} ended in an error" for cell in run.untimed if cell.status == "error"]
    for cell in run.cells:
        if not (cell.has_right_answer or cell.expected_failure):
            faults.append(f"{cell.name} failed its own checks")
        elif cell.comparison and cell.comparison.regressed:
            faults.append(f"{cell.name} regressed")
        elif isinstance(cell.comparison, NotCompared) and cell.comparison.verdict != "new":
            faults.append(f"{cell.name} could not be compared; {TO_ACCEPT}")
    faults += [
        f"{each.method} regressed across posteriors" for each in across_posteriors.regressions(run.cells)
    ]
    faults += [f"{name} is gone; {TO_ACCEPT}" for name in gone]
    if not any(judges_time(each.changes) for each in made):
        faults.append("no cell's time could be judged")
    return faults
