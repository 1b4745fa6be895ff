"""One metric of one cell over time. The dashboard's script supplies the data, colours, range and size."""

from pplbench.metrics.table import METRICS
from pplbench.report import style
from pplbench.report.figures import parts
from pplbench.report.figures.parts import Figure, Spec

_FIRST = (
    "repeat_call_s",
    "run_s",
    "s_per_gradient",
    "ess_per_s",
    "ess_per_gradient",
    "compile_s",
    "first_call_s",
    "compilations_per_call",
    "rss_growth_mb_per_call",
    "peak_rss_mb",
    "pll",
    "accuracy_sds",
    "rhat_max",
)
PLOTTED = tuple(dict.fromkeys([*_FIRST, *(name for name, each in METRICS.items() if each.least_step)]))
WORSE, BETTER = "#B2182B", "#1B7837"
LINE = {"type": "line", "strokeWidth": 1, "opacity": 0.6}
DOT = {"type": "point", "filled": True, "size": {"expr": "size"}, "opacity": 1}
CROSS = {"type": "point", "shape": "cross", "angle": 45, "filled": True, "color": WORSE, "size": 60}
TRIANGLE = {"type": "point", "shape": "triangle-up", "filled": True, "size": 80, "y": {"expr": "height"}}
RULE = {"type": "rule", "strokeWidth": 2, "strokeDash": [5, 3]}
KEY = (
    "A dashed rule is a change, and a cross a result that failed its checks. A triangle is a run without a"
    " result: red for an error, and grey if it was not run. A line joins the runs that had the same"
    " hardware and settings."
)
LARGEST = "peek(domain('y'))"
IN_SECONDS = (
    f"{LARGEST} >= 1 ? format(datum.value, '.4~r') + ' s' : {LARGEST} >= 1e-3"
    " ? format(datum.value * 1e3, '.4~r') + ' ms' : format(datum.value * 1e6, '.4~r') + ' µs'"
)


def figures() -> list[Figure]:
    return [Figure(name, style.heading(name), _caption(name), KEY, _chart(name)) for name in PLOTTED]


def _caption(metric: str) -> str:
    better = METRICS[metric].better.title()
    return f"{METRICS[metric].meaning} {better} is better."


def _chart(metric: str) -> Spec:
    axis = {"grid": False, "tickCount": 5, "labelOverlap": "greedy", "labelSeparation": 8}
    x = {
        "field": "when",
        "type": "temporal",
        "title": "date (UTC)",
        "scale": {"type": "utc", "padding": 10},
        "axis": axis,
    }
    y = parts.number("value", style.heading(metric))
    y["axis"] |= {"labelExpr": IN_SECONDS} if METRICS[metric].unit == "s" else {"format": ",.6~r"}
    tooltip = [*parts.tooltip("run", "status"), {"field": "shown", "title": METRICS[metric].label}]
    setup = {"field": "setup", "type": "nominal", "legend": {"columns": 1}}
    measured = "isValid(datum.value)"
    sound = "isValid(datum.line)"
    if_broken = parts.either("test(/error|failed/, datum.status)", WORSE, parts.GREY)
    if_worse = parts.either("datum.worse", WORSE, BETTER)
    layers = [
        parts.layer(LINE, f"{measured} && {sound}", x=x, y=y, color=setup, detail={"field": "line"}),
        parts.layer(DOT, f"{measured} && {sound}", x=x, y=y, color=setup, tooltip=tooltip),
        parts.layer(CROSS, f"{measured} && !{sound}", x=x, y=y, tooltip=tooltip),
        parts.layer(TRIANGLE, f"!{measured}", x=x, color=if_broken, tooltip=tooltip),
        {"data": {"name": "shifts"}} | parts.layer(RULE, x=x, color=if_worse, tooltip={"field": "text"}),
    ]
    return parts.chart([], layers, 260, data={"name": "points"})
