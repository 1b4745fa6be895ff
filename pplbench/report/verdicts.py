"""A cell's verdict in a report, where "passed" would claim too much for some cells."""

from __future__ import annotations

from pplbench.core.failure import NO_BASELINE
from pplbench.record.cells import BIASED, DetailedCell
from pplbench.report import style


def status(cell: DetailedCell) -> str:
    if cell.passed and cell.unjudged:
        return "not judged"
    return cell.verdict


def on_a_page(cell: DetailedCell) -> str:
    """There, "failed" is kept for a poor result. A right one may still have fallen behind its baseline."""
    if cell.passed or not cell.has_right_answer:
        return status(cell)
    return "not compared" if {each.check for each in cell.failures} == {NO_BASELINE} else "regressed"


def reason(cell: DetailedCell) -> str:
    if cell.passed and cell.unjudged:
        return "an approximation needs a reference and test data"
    if status(cell) != BIASED:
        return cell.reason
    if cell.error_curve:
        return f"ranked by its b², {style.error(cell.error_curve.final_error)}"
    if (sds := cell.metrics["accuracy_sds"]) is not None:
        return f"ranked by its inaccuracy, {style.show('accuracy_sds', sds)} sds"
    return "not ranked, since only a reference gives its inaccuracy"


def brief(cell: DetailedCell) -> str:
    """For a narrow column, in which only a biased sampler's verdict needs its reason."""
    return f"{BIASED}: {reason(cell)}" if status(cell) == BIASED else status(cell)
