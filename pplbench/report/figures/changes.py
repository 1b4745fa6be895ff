"""Each cell's ratio to its baseline."""

import math
from collections.abc import Iterator, Sequence

from pplbench.core.comparison import Comparison
from pplbench.metrics.table import COMPARED
from pplbench.record.entry import Entry
from pplbench.report.figures import parts
from pplbench.report.figures.parts import Choice, Figure, Spec

# A log axis has no tick of its own between 1 and 2, where most regressions lie.
SPAN = "peek(domain('x')) / domain('x')[0]"
TICKS = (
    f"{SPAN} < 1.15 ? sequence(0.86, 1.15, 0.02) : {SPAN} < 1.8 ? sequence(0.5, 1.9, 0.1) : "
    f"{SPAN} < 8 ? [0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5] : [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100]"
)


def figures(cells: Sequence[Entry]) -> Iterator[Figure]:
    if not (rows := [row for cell in cells for row in _rows(cell)]):
        return
    order = parts.unique(rows, "cell")
    x, y = parts.logarithmic("ratio", "new ÷ old"), parts.names("cell", order)
    x["axis"] |= {"values": {"expr": TICKS}, "tickCount": 20, "labelExpr": "format(datum.value, '.3~r')"}
    tooltip = parts.tooltip("cell", "verdict", numbers=("ratio", "low", "high"))
    shared: Spec = {"y": y, "color": parts.by_ppl(rows, legend=False), "tooltip": tooltip}
    bounded = "datum.low > 0 && datum.high > 0"
    layers = [
        parts.layer_of([{"ratio": 1}], parts.GREY_RULE, x=x),
        parts.layer({"type": "rule", "strokeWidth": 2}, bounded, **shared, **parts.interval("x", x)),
        parts.layer({"type": "circle", "size": 60, "opacity": 1}, **shared, x=x),
    ]
    chart = parts.chart(rows, layers, parts.ROWS, transform=[{"filter": "datum.compared === compared"}])
    regressed_first = sorted(rows, key=lambda row: row["verdict"] != "regressed")
    choices = [Choice.among("compared", "Metric", parts.unique(regressed_first, "compared"))]
    key = "A line is the ratio's interval, where that is bounded. The grey rule is no change."
    yield Figure(
        "changes",
        "Ratios to the baseline",
        "Left is better, except for ESS.",
        key,
        chart,
        choices,
        cells=cells,
    )


def _rows(cell: Entry) -> Iterator[Spec]:
    changes = cell.comparison.changes if isinstance(cell.comparison, Comparison) else {}
    about = {"cell": cell.name, "PPL": cell.key.ppl, "ppl": cell.key.ppl}
    for name, change in changes.items():
        if COMPARED[name].ratio and 0 < change.value < math.inf:
            low, high = (end if math.isfinite(end) else None for end in (change.low, change.high))
            ratio = {"ratio": change.value, "low": low, "high": high}
            yield {**about, "compared": COMPARED[name].label, "verdict": change.verdict, **ratio}
