"""A flame graph of each regression: the candidate's time, coloured by what it gained."""

import re
from collections.abc import Iterator, Sequence

from pplbench.core.comparison import Comparison
from pplbench.core.where import Flame
from pplbench.record.entry import Entry
from pplbench.report.figures import parts
from pplbench.report.figures.parts import Figure, Spec

COLOURS = ("#8fb8de", "#eeeeee", "#f4876a")  # for a loss, no change and a gain; black text reads on each
BOX_PX = "scale('x', datum.end) - scale('x', datum.start)"


def figures(cells: Sequence[Entry]) -> Iterator[Figure]:
    for cell in cells:
        where = cell.comparison.where if isinstance(cell.comparison, Comparison) else None
        if not (where and any(each.depth for each in where.flames)):
            continue
        rows = [*map(_row, where.flames)]
        most = max(abs(each["gained"]) for each in rows) or 1
        x = parts.number("start", f"seconds of {where.timed}", padding=0, nice=False)
        y = {"field": "depth", "type": "ordinal", "axis": None}
        scale = {"domain": [-most, 0, most], "range": COLOURS, "interpolate": "rgb"}
        colour = {"field": "gained", "type": "quantitative", "scale": scale, "legend": None}
        tooltip = parts.tooltip("function", numbers=("before", "after"))
        label = {"type": "text", "align": "left", "dx": 3, "fontSize": 11, "limit": {"expr": f"{BOX_PX} - 5"}}
        layers = [
            parts.layer(
                {"type": "rect", "stroke": "white"},
                x=x,
                x2={"field": "end"},
                y=y,
                color=colour,
                tooltip=tooltip,
            ),
            parts.layer(label, "datum.wide", x=x, y=y, text={"field": "function"}, tooltip=tooltip),
        ]
        whole = max(each["end"] for each in rows)
        rows = [each | {"wide": each["after"] > 0.06 * whole} for each in rows]
        yield Figure(
            "flames-" + re.sub(r"[^\w.]", "-", cell.name),
            "Flame graph of the difference",
            "A box is a phase or a function, as wide as the candidate's time in it. What it calls is below.",
            "Red took longer than in the baseline, and blue less long.",
            parts.chart(rows, layers, parts.ROWS),
            subject=cell.name,
            cells=[cell],
        )


def _row(flame: Flame) -> Spec:
    gained = 0 if flame.before is None else flame.after - flame.before
    span = {"depth": flame.depth, "start": flame.start, "end": flame.start + flame.after}
    return {"function": flame.name, **span, "before": flame.before, "after": flame.after, "gained": gained}
