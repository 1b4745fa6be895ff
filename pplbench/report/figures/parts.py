"""The pieces that figures share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pplbench.record.cells import DetailedCell
from pplbench.report import style

Spec = dict[str, Any]

GREY = "#777777"
SHAPES = (
    "circle",
    "square",
    "triangle-up",
    "triangle-down",
    "diamond",
    "cross",
    "triangle-left",
    "triangle-right",
)
DASHES = ([1, 0], [7, 3], [2, 2], [7, 2, 2, 2], [12, 3], [4, 4], [1, 4], [10, 2, 2, 2, 2, 2])
METHODS = ("nuts", "hmc", "advi", "advi_fullrank", "gibbs", "nutpie")  # each keeps its shape and dash
ROW_PX = 18
CONFIG = {
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {
        "gridColor": "#ececec",
        "domainColor": "#bbbbbb",
        "tickColor": "#bbbbbb",
        "labelFontSize": 11,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "labelLimit": 170,
    },
    "legend": {
        "orient": "bottom",
        "layout": {"bottom": {"direction": "vertical", "margin": 6}},
        "columns": {"expr": "width > 400 ? 7 : 3"},
        "labelFontSize": 11,
        "labelLimit": 300,
        "offset": 8,
        "title": None,
    },
    "title": {"anchor": "start", "fontSize": 12, "fontWeight": "normal"},
}


@dataclass(frozen=True)
class Figure:
    name: str  # of its file
    title: str
    caption: str
    spec: Spec


def chart(rows: Sequence[Spec], layers: Sequence[Spec], height: int = 400, **more: Any) -> Spec:
    sizes = {"width": "container", "height": height, "autosize": {"type": "fit", "contains": "padding"}}
    return {**sizes, "data": {"values": list(rows)}, "layer": list(layers), "config": CONFIG, **more}


def height_of(rows: int, legend: bool = True) -> int:
    return ROW_PX * rows + (130 if legend else 75)


def row(cell: DetailedCell) -> Spec:
    """Another program has its PPL's colour, so it counts as another method."""
    program = cell.key.program
    method = f"{cell.key.algorithm} ({program})" if program else cell.key.algorithm
    return {**series(cell), "method": method, "verdict": cell.verdict}


def series(cell: DetailedCell) -> Spec:
    """A cell with a legend of its own stands apart from its PPL's others."""
    own = {"PPL": cell.contender, "colour": style.colour_of(cell)} if cell.legend else {}
    return {"cell": cell.contender, "PPL": cell.key.ppl, **own}


def unique(rows: Iterable[Spec], key: str) -> list[Any]:
    return list(dict.fromkeys(each[key] for each in rows))


def by_ppl(rows: Sequence[Spec], legend: bool = True) -> Spec:
    colours = {each["PPL"]: each.get("colour") or style.colour(each["PPL"]) for each in rows}
    scale = {"domain": list(colours), "range": list(colours.values())}
    look = {"symbolType": "circle", "symbolOpacity": 1} if legend else None
    return {"field": "PPL", "type": "nominal", "scale": scale, "legend": look}


def by_method(rows: Sequence[Spec], looks: Sequence[Any], legend: bool = True) -> Spec:
    names = unique(rows, "method")
    order = list(dict.fromkeys([*METHODS, *names]))
    scale = {"domain": names, "range": [looks[order.index(name) % len(looks)] for name in names]}
    look = {"symbolFillColor": GREY, "symbolStrokeColor": GREY} if legend else None
    return {"field": "method", "type": "nominal", "scale": scale, "legend": look}


def points(rows: Sequence[Spec], legend: bool = True, **encoding: Any) -> Spec:
    """Filled for a cell that passed, hollow for one that did not."""
    colour = by_ppl(rows, legend)
    return {
        "mark": {"type": "point", "size": 70, "opacity": 1, "strokeWidth": 1.5, "clip": True},
        "encoding": {
            "stroke": colour,
            "fill": colour,
            "fillOpacity": {"condition": {"test": "datum.verdict === 'passed'", "value": 1}, "value": 0},
            "shape": by_method(rows, SHAPES, legend),
            **encoding,
        },
    }


def number(field: str, title: str | None, **scale: Any) -> Spec:
    scale = {"zero": False, "padding": 10, **scale}
    return {"field": field, "type": "quantitative", "title": title, "scale": scale, "axis": {"tickCount": 6}}


def logarithmic(field: str, title: str | None, **scale: Any) -> Spec:
    axis = {"format": ",.3~r", "tickCount": 4, "labelOverlap": "greedy", "labelSeparation": 8}
    axis["labelFlush"] = 12  # a label near the axis's end would be cut off
    scale = {"type": "log", "nice": False, "padding": 12, **scale}
    return {"field": field, "type": "quantitative", "title": title, "scale": scale, "axis": axis}


def names(field: str, order: Sequence[str]) -> Spec:
    axis = {"grid": True, "ticks": False, "domain": False, "labelPadding": 6}
    return {"field": field, "type": "nominal", "title": None, "scale": {"domain": list(order)}, "axis": axis}


def tooltip(*fields: str, numbers: Sequence[str] = ()) -> list[Spec]:
    return [
        *({"field": name, "type": "nominal"} for name in fields),
        *({"field": name, "type": "quantitative", "format": ".4~g"} for name in numbers),
    ]


def choice(name: str, label: str, options: Sequence[str]) -> Spec:
    return {
        "name": name,
        "value": options[0],
        "bind": {"input": "select", "name": label, "options": list(options)},
    }
