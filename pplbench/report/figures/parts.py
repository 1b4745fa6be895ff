"""The pieces that figures share."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pplbench.record.entry import Entry
from pplbench.report import style, verdicts

Spec = dict[str, Any]

GREY = "#777777"
GREY_RULE = {"type": "rule", "color": GREY}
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
METHODS = ("nuts", "hmc", "advi", "advi_fullrank", "gibbs", "nutpie")  # each keeps its shape
ROWS = {"step": 20}  # as a height: that of each named row
SAVED_WIDTH_PX = 520  # of the plot alone
LINE_CHARACTERS = 100  # of a saved figure's title
HOLLOW = "A hollow mark is a cell that failed its checks."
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
        "labelLimit": 0,
    },
    "legend": {
        "orient": "bottom",
        "layout": {"bottom": {"direction": "vertical", "margin": 6}},
        "columns": {"expr": "width > 400 ? 5 : 2"},
        "labelFontSize": 11,
        "labelLimit": 0,
        "symbolLimit": 0,
        "offset": 8,
        "title": None,
    },
    "title": {"anchor": "start", "fontSize": 13, "subtitleFontSize": 11, "offset": 10},
}


@dataclass(frozen=True)
class Choice:
    """A control of a figure. Its name is that of a parameter in the chart, and of a part of the address."""

    name: str
    label: str
    value: str | bool
    options: Sequence[str] = ()  # none for a checkbox

    @classmethod
    def among(cls, name: str, label: str, options: Sequence[str]) -> Choice:
        return cls(name, label, options[0], options)

    @property
    def in_words(self) -> str:
        """A Vega expression."""
        if self.options:
            return f"{json.dumps(self.label)} + ': ' + {self.name} + '. '"
        return f"({self.name} ? {json.dumps(self.label + '. ')} : '')"


@dataclass(frozen=True)
class Figure:
    name: str  # of its file
    title: str
    caption: str  # how to read it
    key: str  # what its marks mean
    chart: Spec
    choices: Sequence[Choice] = ()
    subject: str = ""  # the model that it is about
    shows_time: bool = True
    cells: Sequence[Entry] = ()  # that it is drawn from
    allows_for_a_shared_core: bool = False

    @property
    def warning(self) -> str:
        is_exposed = self.shows_time and not self.allows_for_a_shared_core
        busy = dict.fromkeys(cell.contender for cell in self.cells if is_exposed and cell.queued)
        return f"Shared core: other work stretched the times of {'; '.join(busy)}." if busy else ""

    @property
    def origin(self) -> str:
        """The versions and, for times, the hardware."""
        versions = dict.fromkeys(each for cell in self.cells for each in _main_versions(cell))
        hardware = dict.fromkeys(f"on {cell.hardware}" for cell in self.cells if self.shows_time)
        return f"With {', '.join([*versions, *hardware])}." if versions else ""

    @property
    def ppls(self) -> list[str]:
        """Those that a reader can hide."""
        return unique((each for each in self.chart["data"].get("values", ()) if "ppl" in each), "ppl")

    @property
    def spec(self) -> Spec:
        """Vega-Lite's, with a title that lets the figure stand alone."""
        hidden = "(length(without) ? 'Without ' + join(without, ', ') + '.' : '')"
        chosen = " + ".join([*(choice.in_words for choice in self.choices), hidden])
        texts = (f"{self.caption} {self.key}".strip(), self.warning, self.origin)
        lines = [
            *(json.dumps(line) for text in texts for line in textwrap.wrap(text, LINE_CHARACTERS)),
            chosen,
        ]
        title = f"{self.subject}: {self.title}" if self.subject else self.title
        params = [{"name": each.name, "value": each.value} for each in self.choices]
        return {
            **self.chart,
            "title": {"text": title, "subtitle": {"expr": f"[{', '.join(lines)}]"}},
            "params": [*params, {"name": "without", "value": []}],
        }


def _main_versions(cell: Entry) -> list[str]:
    """Of the PPL, of the package beneath it, and of any that supplies its algorithm."""
    supplier = {"walnuts": "walnutpie"}.get(cell.key.algorithm, cell.key.algorithm)
    names = [*list(cell.versions)[:2], supplier, str(cell.settings.get("runtime"))]
    known = {**cell.versions, **{name: str(each) for name, each in cell.software.items()}}
    return [f"{name} {known[name]}" for name in dict.fromkeys(names) if name in known]


def chart(rows: Sequence[Spec], layers: Sequence[Spec], height: int | Spec = 300, **more: Any) -> Spec:
    """The figure grows around its plot, so that no label is cut off."""
    sizes = {"width": SAVED_WIDTH_PX, "height": height}
    return {**sizes, "data": {"values": list(rows)}, "layer": list(layers), "config": CONFIG, **more}


def layer(mark: str | Spec, where: str | None = None, **encoding: Spec | list[Spec]) -> Spec:
    """`where` is an expression that picks its rows."""
    picked = {"transform": [{"filter": where}]} if where else {}
    return {**picked, "mark": mark, "encoding": encoding}


def layer_of(rows: Sequence[Spec], mark: Spec, **encoding: Spec) -> Spec:
    """A layer with other rows than its chart's."""
    return {"data": {"values": list(rows)}, "mark": mark, "encoding": encoding}


def interval(channel: str, axis: Spec, low: str = "low", high: str = "high") -> Spec:
    """The encoding of a mark that reaches from one field to another."""
    return {channel: {**axis, "field": low}, f"{channel}2": {"field": high}}


def row(cell: Entry) -> Spec:
    """Another program has its PPL's colour, so it counts as another algorithm."""
    program = cell.key.program
    return {
        **series(cell),
        "ppl": cell.key.ppl,
        "algorithm": f"{cell.key.algorithm} ({program})" if program else cell.key.algorithm,
        "verdict": verdicts.on_a_page(cell),
        "sound": cell.has_right_answer,
    }


def timed_row(cell: Entry) -> Spec:
    """For a figure of times, which a shared core stretches."""
    return row(cell) | ({"cell": f"{cell.contender} (shared core)"} if cell.queued else {})


def algorithms(rows: Sequence[Spec]) -> list[str]:
    return sorted(unique(rows, "algorithm"), key=lambda name: name != "nuts")


def series(cell: Entry) -> Spec:
    """A cell with a legend of its own stands apart from its PPL's others."""
    apart = {"PPL": cell.contender, "colour": style.colour_of(cell)} if cell.legend else {}
    return {"cell": cell.contender, "PPL": cell.key.ppl, **apart}


def unique(rows: Iterable[Spec], key: str) -> list[Any]:
    return list(dict.fromkeys(each[key] for each in rows))


def colour_of(row: Spec) -> str:
    return row.get("colour") or style.colour(row["PPL"])


def categories(field: str, values: Iterable[str], looks: Iterable[object], legend: Spec | None) -> Spec:
    """Gives each value of a field its colour, shape or dashes."""
    scale = {"domain": list(values), "range": list(looks)}
    return {"field": field, "type": "nominal", "scale": scale, "legend": legend}


def either(test: str, if_so: object, otherwise: object) -> Spec:
    return {"condition": {"test": test, "value": if_so}, "value": otherwise}


def by_ppl(rows: Sequence[Spec], legend: bool = True) -> Spec:
    colours = {each["PPL"]: colour_of(each) for each in rows}
    look = {"symbolType": "circle", "symbolOpacity": 1} if legend else None
    return categories("PPL", colours, colours.values(), look)


def by_algorithm(rows: Sequence[Spec], legend: bool = True) -> Spec:
    names = unique(rows, "algorithm")
    order = list(dict.fromkeys([*METHODS, *names]))
    shapes = [SHAPES[order.index(name) % len(SHAPES)] for name in names]
    look = {"symbolFillColor": GREY, "symbolStrokeColor": GREY} if legend else None
    return categories("algorithm", names, shapes, look)


def points(rows: Sequence[Spec], legend: bool = True, **encoding: Any) -> Spec:
    """Filled for a cell whose result passed its checks, and hollow for one whose did not."""
    colour = by_ppl(rows, legend)
    return {
        "mark": {"type": "point", "size": 70, "opacity": 1, "strokeWidth": 1.5},
        "encoding": {
            "stroke": colour,
            "fill": colour,
            "fillOpacity": either("datum.sound", 1, 0),
            "shape": by_algorithm(rows, legend),
            **encoding,
        },
    }


def number(field: str, title: str | None, **scale: Any) -> Spec:
    scale = {"zero": False, "padding": 10, **scale}
    return {"field": field, "type": "quantitative", "title": title, "scale": scale, "axis": {"tickCount": 6}}


def logarithmic(field: str, title: str | None, channel: str = "x", **scale: Any) -> Spec:
    """A short axis labels every tick. A longer one labels 1, 2 and 5 times a power of ten, or just those."""
    span = f"peek(domain('{channel}')) / domain('{channel}')[0]"
    digit = "slice(format(datum.value, '.0e'), 0, 1)"
    is_labelled = f"{span} < 12 || {digit} === '1' || ({span} < 5000 && test(/[25]/, {digit}))"
    label = "format(datum.value, datum.value >= 1e7 || datum.value < 1e-5 ? '~e' : ',.3~r')"
    axis: Spec = {"tickCount": 8, "labelExpr": f"{is_labelled} ? {label} : ''"}
    axis |= {"labelOverlap": "greedy", "labelSeparation": 4}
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


def titled(encoding: Spec, expression: str) -> Spec:
    """An axis whose title follows a choice."""
    axis = {**encoding["axis"], "title": {"expr": expression}}
    return {name: value for name, value in encoding.items() if name != "title"} | {"axis": axis}
