"""For each model, who is soonest, by how much and how surely, and who was left out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from pplbench.record.entry import Entry
from pplbench.record.schema import UntimedCell
from pplbench.report import ranking, style
from pplbench.report.panels import Panel
from pplbench.report.ranking import Ranking, Time

# By workload, what is ranked. The first that a model has any ranking for is taken.
TIMED = {"call": "each further fit, as a user calls it", "chain": "the sampler alone, compiled beforehand"}
UNTIMED = {"error": "gave an error", "unsupported": "unsupported", "slow": "too slow", "skipped": "skipped"}
LONGEST_BAR = 12  # times the shortest; one that is longer is cut off


@dataclass(frozen=True)
class Headline:
    panel: Panel
    workload: str
    hardware: str | None
    ranked: Ranking

    @property
    def timed(self) -> str:
        return TIMED[self.workload]

    @property
    def times(self) -> list[Time]:
        return sorted([*self.ranked.first, *self.ranked.rest], key=lambda time: time.seconds)

    @property
    def sentence(self) -> str:
        if not self.ranked.first:
            return "No cell has a result that was checked and found right."
        (best, *tied), behind = self.ranked.first, self.ranked.next
        name, seconds = best.cell.contender, style.seconds(best.seconds)
        if self.ranked.is_undecided:
            return (
                "There is no winner, since a shared core stretched a time. Run it again on a quiet machine."
            )
        if tied:
            others = " and ".join(each.cell.contender for each in tied)
            return f"{name} takes {seconds}, and the repeats cannot tell it from {others}."
        if behind is None:
            return f"{name} takes {seconds}, and has no rival here."
        ratio, margin = behind.seconds / best.seconds, math.hypot(best.margin or 0, behind.margin or 0)
        sure = f"95% interval {ratio / math.exp(margin):.2f}× to {ratio * math.exp(margin):.2f}×"
        sure = sure if best.margin and behind.margin else "without repeats to say how surely"
        return f"{name} is soonest, at {seconds}: {ratio:.2f}× as fast as {behind.cell.contender} ({sure})."

    def share(self, seconds: float) -> float:
        """Of the chart's width, in per cent."""
        end = min(max(time.high for time in self.times), LONGEST_BAR * self.times[0].seconds)
        return round(min(100 * seconds / end, 100), 1)

    @property
    def left_out(self) -> dict[str, list[str]]:
        """By the reason, the workload's other cells."""
        found: dict[str, list[str]] = {}
        for cell in self.panel.under(self.workload).latest.values():
            is_here = isinstance(cell, UntimedCell) or self.hardware in (None, cell.hardware)
            if is_here and all(cell is not time.cell for time in self.times):
                name = cell.contender if isinstance(cell, Entry) else f"{cell.key.label} {cell.key.activity}"
                found.setdefault(_why_unranked(cell), []).append(name)
        return found


def _why_unranked(cell: Entry | UntimedCell) -> str:
    if isinstance(cell, UntimedCell):
        return UNTIMED.get(cell.status, cell.status)
    if not cell.has_right_answer:
        return "failed the checks"
    if cell.is_approximation:
        return "approximate"
    return "biased by design" if cell.is_biased else "no time to ESS"


def of_panel(panel: Panel) -> Iterator[Headline]:
    """One for each kind of hardware."""
    present = [name for name in TIMED if panel.under(name).latest]
    for name in present:
        if answers := [each for each in ranking.answers(panel.cells, name) if each.many_fits.first]:
            yield from (Headline(panel, name, each.hardware, each.many_fits) for each in answers)
            return
    yield from (Headline(panel, name, None, Ranking([], [])) for name in present[:1])
