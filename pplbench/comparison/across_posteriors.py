"""A small loss on many posteriors, which no single cell's comparison can show."""

import math
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pplbench.core.comparison import PER_GRADIENT, Change, Comparison
from pplbench.metrics.mean_ratio import MeanRatio
from pplbench.metrics.table import COMPARED, Tolerances
from pplbench.record.entry import Entry

JUDGED = (PER_GRADIENT, "ess_per_gradient")
TOLERANCE = 0.015  # of the mean. It grows and shrinks with the tolerance that the user sets for a cell
FEWEST_POSTERIORS = 5
FALSE_ALARMS_A_RUN = 0.002


class MeanRegression(NamedTuple):
    method: str
    metric: str
    ratio: MeanRatio
    tolerance: float
    cells: Sequence[Entry]

    @property
    def message(self) -> str:
        ratio = self.ratio
        return (
            f"{self.method} regressed across {ratio.posteriors} posteriors: its {COMPARED[self.metric].label}"
            f" is {ratio.value:.3f}× the baseline's ({ratio.low:.3f} to {ratio.high:.3f}), and the tolerance"
            f" of that mean is {self.tolerance:.1%}"
        )


def regressions(cells: Sequence[Entry]) -> Iterator[MeanRegression]:
    groups = _changes(cells)
    for (method, metric), by_posterior in groups.items():
        changes = [pair for of_one in by_posterior.values() for pair in of_one]
        logs = [
            statistics.fmean(math.log(each.value) for _, each in pairs) for pairs in by_posterior.values()
        ]
        ratio = MeanRatio.of(logs, 2 * FALSE_ALARMS_A_RUN / len(groups))  # only one end raises an alarm
        assert ratio.low is not None
        assert ratio.high is not None
        of_a_cell = statistics.median(each.tolerance for _, each in changes)
        tolerance = TOLERANCE * of_a_cell / (Tolerances.defaults[metric] or 1)
        is_cost = COMPARED[metric].better == "lower"
        loss, least_loss = (ratio.value, ratio.low) if is_cost else (1 / ratio.value, 1 / ratio.high)
        if loss > 1 + tolerance and least_loss > 1:
            yield MeanRegression(method, metric, ratio, tolerance, [cell for cell, _ in changes])


def _changes(cells: Sequence[Entry]) -> dict[tuple[str, str], dict[str, list[tuple[Entry, Change]]]]:
    """By method and metric, and then by posterior."""
    found: dict[tuple[str, str], dict[str, list[tuple[Entry, Change]]]] = {}
    for cell in cells:
        if not isinstance(comparison := cell.comparison, Comparison) or cell.is_accepted:
            continue
        for metric in JUDGED:
            # A machine that is slower today is so for all of its stored times at once.
            is_sound = not (metric == PER_GRADIENT and comparison.method == "stored")
            if is_sound and (change := comparison.changes.get(metric)) and 0 < change.value < math.inf:
                by_posterior = found.setdefault((cell.key.method, metric), {})
                by_posterior.setdefault(cell.key.problem, []).append((cell, change))
    return {key: each for key, each in found.items() if len(each) >= FEWEST_POSTERIORS}
