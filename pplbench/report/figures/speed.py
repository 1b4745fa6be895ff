"""Time: for a fit, against accuracy, across models, and against a problem's size."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from pplbench.record.entry import Entry
from pplbench.report import ranking, style
from pplbench.report.figures import parts
from pplbench.report.figures.parts import HOLLOW, Choice, Figure, Spec
from pplbench.report.panels import Panel

ACROSS = ("run_s", "s_per_gradient", "ess_per_s", "compile_s")
CHOSEN = [{"filter": "datum.algorithm === algorithm && datum.metric === metric"}]
TIMES_KEY = f"Any 95% interval is shaded. An approximation has the time of one fit. {HOLLOW}"
WHICH_WAY = "Lower is better, except for ESS/s."


def of_calls(cells: Sequence[Entry]) -> Iterator[Figure]:
    if chart := _times(cells):
        key = f"A mark is a further fit, and the tick is the first. {TIMES_KEY}"
        yield Figure("calls", "Time for a fit", "What a user waits for. Left is better.", key, chart)


def of_chains(cells: Sequence[Entry]) -> Iterator[Figure]:
    if chart := _times(cells):
        key = f"A mark is compiled beforehand, and the tick adds compilation. {TIMES_KEY}"
        yield Figure("time", "The sampler's own time", "Left is better.", key, chart)
    yield from _efficiency(cells)
    yield from _accuracy(cells)


def of_gradients(cells: Sequence[Entry]) -> Iterator[Figure]:
    x = "microseconds"
    if rows := [
        {**parts.timed_row(cell), x: 1e6 * seconds}
        for cell in cells
        if (seconds := cell.metrics["s_per_gradient"])
    ]:
        order = parts.unique(sorted(rows, key=lambda row: row[x]), "cell")
        marks = parts.points(
            rows,
            legend=False,
            x=_padded_axis(rows, x, x),
            y=parts.names("cell", order),
            tooltip=parts.tooltip("cell", "verdict", numbers=(x,)),
        )
        chart = parts.chart(rows, [marks], parts.ROWS)
        yield Figure("gradients", "Time for a gradient", "No sampler runs. Left is better.", "", chart)


def of_run(panels: Sequence[Panel]) -> Iterator[Figure]:
    yield from _across_models(panels)
    yield from _scaling([cell for panel in panels for cell in panel.cells])


def _times(cells: Sequence[Entry]) -> Spec | None:
    rows: list[Spec] = []
    for cell in cells:
        if later := ranking.time_of(cell, compiling=False):
            first = ranking.time_of(cell, compiling=True)
            times = {"seconds": later.seconds, "with compilation": first and first.seconds}
            rows.append({**parts.timed_row(cell), **times, "low": later.low, "high": later.high})
    if not rows:
        return None
    order = parts.unique(sorted(rows, key=lambda row: row["seconds"]), "cell")
    title = f"seconds to an effective sample size (ESS) of {cells[0].wanted_ess:,}"
    x, y = parts.logarithmic("seconds", title), parts.names("cell", order)
    has_cold = "isValid(datum['with compilation'])"
    shared: Spec = {"y": y, "color": parts.by_ppl(rows, legend=False)}
    tooltip = parts.tooltip("cell", "verdict", numbers=("seconds", "with compilation"))
    tick = {"type": "tick", "thickness": 2, "size": 10, "opacity": 1}
    layers = [
        parts.layer({"type": "rule", "strokeWidth": 14, "opacity": 0.2}, **shared, **parts.interval("x", x)),
        parts.layer("rule", has_cold, **shared, **parts.interval("x", x, "seconds", "with compilation")),
        parts.layer(tick, has_cold, **shared, x={**x, "field": "with compilation"}),
        parts.points(rows, legend=False, x=x, y=y, tooltip=tooltip),
    ]
    return parts.chart(rows, layers, parts.ROWS)


def _efficiency(cells: Sequence[Entry]) -> Iterator[Figure]:
    x, y = "ESS per gradient", "ESS per second"
    if rows := [
        {**parts.timed_row(cell), x: cell.metrics["ess_per_gradient"], y: cell.metrics["ess_per_s"]}
        for cell in cells
        if cell.metrics["ess_per_gradient"]
    ]:
        marks = parts.points(
            rows,
            x=_padded_axis(rows, x, x),
            y=_padded_axis(rows, y, y, "y"),
            tooltip=parts.tooltip("cell", "verdict", numbers=(x, y)),
        )
        caption = "A better algorithm lies to the right, and a faster implementation higher."
        key = f"ESS is the number of independent draws that the chains are worth. {HOLLOW}"
        yield Figure("efficiency", "Effective draws", caption, key, parts.chart(rows, [marks]))


def _padded_axis(rows: Sequence[Spec], field: str, title: str, channel: str = "x") -> Spec:
    """An axis cropped to its marks would spread a difference within the noise across the figure."""
    values = [row[field] for row in rows]
    return parts.logarithmic(field, title, channel, domain=[min(values) / 1.5, max(values) * 1.5])


def _accuracy(cells: Sequence[Entry]) -> Iterator[Figure]:
    rows = [
        {**parts.timed_row(cell), "seconds": fits * run_s, "inaccuracy": cell.metrics["accuracy_sds"]}
        for cell in cells
        if cell.metrics["accuracy_sds"] and (run_s := cell.metrics["run_s"])
        for fits in [1 if cell.is_approximation else len(cell.chains)]
    ]
    if rows:
        marks = parts.points(
            rows,
            x=_padded_axis(rows, "seconds", "seconds in the sampler, after compiling"),
            y=_padded_axis(rows, "inaccuracy", style.title("accuracy_sds"), "y"),
            tooltip=parts.tooltip("cell", "verdict", numbers=("seconds", "inaccuracy")),
        )
        key = f"Inaccuracy is the worst parameter's, of which chance explains up to about 0.15. {HOLLOW}"
        chart = parts.chart(rows, [marks])
        yield Figure("accuracy", "Inaccuracy against time", "Lower left is better.", key, chart)


def _metric_rows(cell: Entry) -> Iterator[Spec]:
    for name in ACROSS:
        if cell.metrics[name]:
            yield {**parts.timed_row(cell), "metric": style.title(name), "value": cell.metrics[name]}


def _choices(rows: Sequence[Spec]) -> list[Choice]:
    return [
        Choice.among("algorithm", "Algorithm", parts.algorithms(rows)),
        Choice.among("metric", "Metric", parts.unique(rows, "metric")),
    ]


def _marks(rows: Sequence[Spec], **encoding: Any) -> Spec:
    return parts.points(rows, shape=parts.by_algorithm(rows, legend=False), **encoding)


def _across_models(panels: Sequence[Panel]) -> Iterator[Figure]:
    rows = [
        {**row, "instance": panel.title}
        for panel in panels
        for cell in panel.cells
        for row in _metric_rows(cell)
    ]
    if len(order := parts.unique(rows, "instance")) > 1:
        y = parts.names("instance", order)
        # A model's marks are spread over its row, so the lines go between the rows.
        y["axis"] |= {"tickBand": "extent", "gridColor": "#bbbbbb"}
        marks = _marks(
            rows,
            x=parts.titled(parts.logarithmic("value", None), "metric"),
            y=y,
            yOffset={"field": "PPL", "type": "nominal", "scale": {"paddingOuter": 2}},
            tooltip=parts.tooltip("instance", "cell", "verdict", "metric", numbers=("value",)),
        )
        chart = parts.chart(rows, [marks], 44 * len(order), transform=CHOSEN)
        cells = [cell for panel in panels for cell in panel.cells if any(_metric_rows(cell))]
        key = f"Run time is that of a chain. {HOLLOW}"
        yield Figure(
            "models", "Each algorithm across models", WHICH_WAY, key, chart, _choices(rows), cells=cells
        )


def _scaling(cells: Sequence[Entry]) -> Iterator[Figure]:
    families: dict[str, list[Entry]] = {}
    for cell in cells:
        if "n" in (arguments := cell.instance.arguments):
            rest = {name: value for name, value in arguments.items() if name != "n"}
            key = json.dumps([cell.key.model, cell.tier, rest], sort_keys=True)
            families.setdefault(key, []).append(cell)
    for family in families.values():
        pairs = {(cell.key.algorithm, cell.instance.arguments["n"]) for cell in family}
        sizes = Counter(algorithm for algorithm, _ in pairs)
        rows = [
            {**row, "n": cell.instance.arguments["n"], "line": f"{cell.key.label} {cell.hardware}"}
            for cell in family
            if sizes[cell.key.algorithm] > 1
            for row in _metric_rows(cell)
        ]
        if rows:
            place = {
                "x": parts.logarithmic("n", "n, training and test rows"),
                "y": parts.titled(parts.logarithmic("value", None, "y"), "metric"),
            }
            lines = {**place, "color": parts.by_ppl(rows), "detail": {"field": "line"}}
            tooltip = parts.tooltip("cell", "verdict", "metric", numbers=("n", "value"))
            layers = [{"mark": "line", "encoding": lines}, _marks(rows, **place, tooltip=tooltip)]
            chart, model = parts.chart(rows, layers, transform=CHOSEN), family[0].key.model
            title, key = f"Time against size: {model}", f"A line joins cells that differ only in n. {HOLLOW}"
            yield Figure(f"size-{model}", title, WHICH_WAY, key, chart, _choices(rows), cells=family)
