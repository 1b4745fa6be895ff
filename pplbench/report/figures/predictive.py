"""How PLL settles, against draws and against seconds."""

import statistics
from collections.abc import Iterator, Sequence
from itertools import cycle, islice

from pplbench.metrics.launch import ChainFigures
from pplbench.record.entry import Entry
from pplbench.report.figures import parts
from pplbench.report.figures.parts import Choice, Figure, Spec

ALL = "all"
MOST_CURVES = 8  # beyond which the page begins with one algorithm
DASHES = ([8, 5], [2, 3], [9, 3, 2, 3], [14, 4], [4, 4], [1, 5], [10, 3, 2, 3, 2, 3])
CAPTION = "Higher is better, and sooner. An estimate from few draws falls short, even if they are perfect."


def figures(cells: Sequence[Entry], to_save: bool = False) -> Iterator[Figure]:
    if not (rows := [row for cell in cells for row in _rows(cell)]):
        return
    reference = next((cell.reference.pll for cell in cells if cell.reference), None)
    key = (
        "PLL is how well the draws predict unseen data. A line is the chains' mean, and its band their range."
    )
    key += " The grey rule is the reference's." * (reference is not None)
    algorithms = parts.algorithms(rows)
    first = ALL if to_save or len(parts.unique(rows, "cell")) <= MOST_CURVES else algorithms[0]
    choices = [
        Choice("algorithm", "Algorithm", first, [ALL, *algorithms]),
        Choice("zoom", "Zoom in on the converged end", False),
    ]
    chart = _chart(rows, reference, "draws", "draws of a chain")
    yield Figure("pll-draws", "PLL against draws", CAPTION, key, chart, choices, shows_time=False)
    chart = _chart([row for row in rows if row["seconds"]], reference, "seconds", "seconds of a chain")
    key += " Warm-up counts, and compilation does not. An approximation is a point."
    yield Figure("pll-seconds", "PLL against time", CAPTION, key, chart, choices)


def _rows(cell: Entry) -> Iterator[Spec]:
    if (curve := cell.pll_curve) is None:
        return
    for draws, values in zip(curve["draws"], zip(*curve["chains"], strict=True), strict=True):
        if None in values:
            continue
        last = draws == curve["draws"][-1]
        seconds = statistics.fmean(_seconds(cell, chain, draws / curve["draws"][-1]) for chain in cell.chains)
        yield {
            **parts.row(cell),
            "draws": draws,
            "seconds": None if cell.is_approximation and not last else float(f"{seconds:.4g}"),
            "PLL": round(statistics.fmean(values), 3),
            "low": round(min(values), 3),
            "high": round(max(values), 3),
            "last": last,
        }


def _seconds(cell: Entry, chain: ChainFigures, share_of_draws: float) -> float:
    """Where a PPL cannot time its warm-up, that takes its share of the gradients, or of the iterations."""
    assert chain.wall_s is not None
    if chain.warmup_s is not None:
        warmup_s = chain.warmup_s
    elif chain.gradients and chain.warmup_gradients is not None:
        warmup_s = chain.wall_s * chain.warmup_gradients / chain.gradients
    else:
        warmup = int(cell.settings.get("warmup", 0))
        warmup_s = chain.wall_s * warmup / (warmup + int(cell.settings["draws"]))
    return warmup_s + share_of_draws * (chain.wall_s - warmup_s)


def _converged_range(rows: Sequence[Spec], reference: float | None) -> list[float]:
    ends = [row for row in rows if row["last"]] or rows
    ends = [row for row in ends if row["sound"]] or ends
    levels = [
        *(row[side] for row in ends for side in ("low", "high")),
        *([] if reference is None else [reference]),
    ]
    margin = 0.3 * (max(levels) - min(levels)) or 0.1
    return [min(levels) - margin, max(levels) + margin]


def _chart(rows: Sequence[Spec], reference: float | None, field: str, title: str) -> Spec:
    near = _converged_range(rows, reference)
    whole = [min(near[0], *(row["low"] for row in rows)), max(near[1], *(row["high"] for row in rows))]
    x, (colour, dash) = parts.logarithmic(field, title), _by_cell(rows)
    if field == "draws":
        most = max(row["draws"] for row in rows)
        x["scale"]["domain"] = {"expr": f"[zoom ? {most / 20} : 1, {most}]"}
    y = parts.number("PLL", "PLL (nats)", domain={"expr": f"zoom ? {near} : {whole}"}, nice=False, padding=0)
    tooltip = parts.tooltip("cell", "verdict", numbers=("PLL", field))
    ends = parts.points(rows, legend=False, x=x, y=y, tooltip=tooltip)
    ends["mark"]["clip"] = True
    band = {"x": x, "color": {**colour, "legend": None}, **parts.interval("y", y)}
    layers = [
        parts.layer({"type": "area", "opacity": 0.08, "clip": True}, **band),
        parts.layer(
            {"type": "line", "strokeWidth": 2, "clip": True}, x=x, color=colour, y=y, strokeDash=dash
        ),
        {**ends, "transform": [{"filter": "datum.last"}]},
    ]
    if reference is not None:
        layers.insert(1, parts.layer_of([{"PLL": reference}], {**parts.GREY_RULE, "strokeWidth": 2}, y=y))
    apart = dict.fromkeys(("color", "stroke", "fill", "strokeDash"), "independent")
    return parts.chart(rows, layers, resolve={"scale": apart})


def _by_cell(rows: Sequence[Spec]) -> tuple[Spec, Spec]:
    """Each curve's colour and dashes. Only the lowest is solid, so that none hides another just like it."""
    colours = {row["cell"]: parts.colour_of(row) for row in rows}
    legend = {"symbolType": "stroke", "symbolSize": 900, "symbolStrokeWidth": 2, "symbolOpacity": 1}
    legend["columns"] = {"expr": "width > 400 ? 3 : 1"}
    dashes = [[1, 0], *islice(cycle(DASHES), len(colours) - 1)]
    by_colour = parts.categories("cell", colours, colours.values(), legend)
    return by_colour, parts.categories("cell", colours, dashes, legend)
