"""Each cell's ratio to its baseline."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pplbench.core.metric_table import COMPARED
from pplbench.record.runs import Whole
from pplbench.report.figures import parts
from pplbench.report.figures.parts import Figure, Spec


def figures(cells: Sequence[Whole]) -> Iterator[Figure]:
    if not (rows := [row for cell in cells for row in _rows(cell)]):
        return
    order = parts.unique(rows, "cell")
    x, y = parts.logarithmic("ratio", "ratio to the baseline"), parts.names("cell", order)
    y["axis"]["labelLimit"] = {"expr": "min(300, containerSize()[0] / 2 || 300)"}
    tooltip = parts.tooltip("cell", "verdict", numbers=("ratio", "low", "high"))
    shared = {"y": y, "color": parts.by_ppl(rows, legend=False), "tooltip": tooltip}
    layers: list[Spec] = [
        {
            "data": {"values": [{"ratio": 1}]},
            "mark": {"type": "rule", "color": parts.GREY},
            "encoding": {"x": x},
        },
        {
            "transform": [{"filter": "datum.low > 0 && datum.high > 0"}],
            "mark": {"type": "rule", "strokeWidth": 2},
            "encoding": {**shared, "x": {**x, "field": "low"}, "x2": {"field": "high"}},
        },
        {"mark": {"type": "circle", "size": 60, "opacity": 1}, "encoding": {**shared, "x": x}},
    ]
    spec = parts.chart(
        rows,
        layers,
        parts.height_of(len(order), legend=False) + parts.ROW_PX,
        params=[parts.choice("metric", "Metric", parts.unique(rows, "metric"))],
        transform=[{"filter": "datum.metric === metric"}],
        title={"text": {"expr": "metric"}},
    )
    yield Figure(
        "changes", "Ratios to the baseline", "A ratio whose interval is unbounded has no line.", spec
    )


def _rows(cell: Whole) -> Iterator[Spec]:
    for name, change in (cell.comparison or {}).get("changes", {}).items():
        if change.get("ratio"):
            low, high = change["interval"]
            about = {"cell": cell.cell, "PPL": cell.ppl, "metric": COMPARED[name].label}
            yield {**about, "verdict": change["verdict"], "ratio": change["ratio"], "low": low, "high": high}
