"""One metric of one cell over time. The dashboard's script supplies the data, colours and size."""

from __future__ import annotations

from pplbench.core.workloads import CALL
from pplbench.report import style
from pplbench.report.figures import parts
from pplbench.report.figures.parts import Figure, Spec

PLOTTED = (
    *CALL.costs,
    "run_s",
    "s_per_gradient",
    "ess_per_s",
    "ess_per_gradient",
    "compile_s",
    "peak_rss_mb",
    "pll",
    "accuracy_sds",
    "rhat_max",
)
WORSE, BETTER = "#B2182B", "#1B7837"


def figures() -> list[Figure]:
    return [Figure(name, style.title(name), "", _chart(name)) for name in PLOTTED]


def _chart(metric: str) -> Spec:
    axis = {"grid": False, "tickCount": 5, "labelOverlap": "greedy", "labelSeparation": 8}
    x = {
        "field": "when",
        "type": "temporal",
        "title": None,
        "scale": {"type": "utc", "padding": 10},
        "axis": axis,
    }
    y = parts.number("value", None)
    y["axis"]["format"] = ".3~s" if metric == "s_per_gradient" else ".5~r"
    when = {"field": "when", "type": "temporal", "timeUnit": "utcyearmonthdatehoursminutes", "title": "UTC"}
    tooltip = [when, *parts.tooltip("run", "commit", "status", "setup", numbers=("value",))]
    setup = {"field": "setup", "type": "nominal", "legend": {"columns": 1}}
    measured = "isValid(datum.value)"
    layers: list[Spec] = [
        {
            "transform": [{"filter": f"{measured} && datum.sound"}],
            "mark": {"type": "line", "strokeWidth": 1, "opacity": 0.6},
            "encoding": {"x": x, "y": y, "color": setup, "detail": {"field": "line"}},
        },
        {
            "transform": [{"filter": f"{measured} && datum.sound"}],
            "mark": {
                "type": "point",
                "filled": True,
                "size": {"expr": "size"},
                "opacity": 1,
            },
            "encoding": {"x": x, "y": y, "color": setup, "tooltip": tooltip},
        },
        {
            "transform": [{"filter": f"{measured} && !datum.sound"}],
            "mark": {
                "type": "point",
                "shape": "cross",
                "angle": 45,
                "filled": True,
                "color": WORSE,
                "size": 60,
            },
            "encoding": {"x": x, "y": y, "tooltip": tooltip},
        },
        {
            "transform": [{"filter": "!datum.setup"}],
            "mark": {
                "type": "point",
                "shape": "triangle-up",
                "filled": True,
                "size": 50,
                "y": {"expr": "height"},
            },
            "encoding": {
                "x": x,
                "color": {
                    "condition": {"test": "datum.status === 'error'", "value": WORSE},
                    "value": parts.GREY,
                },
                "tooltip": tooltip[:4],
            },
        },
        {
            "data": {"name": "steps"},
            "mark": {"type": "rule", "strokeWidth": 2, "strokeDash": [5, 3]},
            "encoding": {
                "x": x,
                "color": {"condition": {"test": "datum.worse", "value": WORSE}, "value": BETTER},
                "tooltip": [when, *parts.tooltip("change", "commits", "packages")],
            },
        },
    ]
    return parts.chart([], layers, 240, data={"name": "points"})
