"""How PLL settles, against draws and against seconds."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Sequence

from pplbench.record.cells import ChainTimes, DetailedCell
from pplbench.report.figures import parts
from pplbench.report.figures.parts import Figure, Spec

ALL = "all"
BAND = "A line is the chains' mean and its band their range."


def figures(cells: Sequence[DetailedCell]) -> Iterator[Figure]:
    if not (rows := [row for cell in cells for row in _rows(cell)]):
        return
    reference = next((cell.reference.pll for cell in cells if cell.reference), None)
    band = BAND if reference is None else f"{BAND} The grey rule is the reference."
    caption = f"{band} An estimate from few draws falls short, even if they are perfect."
    yield Figure(
        "pll-draws", "PLL against draws", caption, _chart(rows, reference, "draws", "draws of a chain")
    )
    timed = [row for row in rows if row["seconds"]]
    caption = f"{band} Warm-up counts, and compilation does not. ADVI is a point."
    yield Figure(
        "pll-seconds", "PLL against time", caption, _chart(timed, reference, "seconds", "seconds of a chain")
    )


def _rows(cell: DetailedCell) -> Iterator[Spec]:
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


def _seconds(cell: DetailedCell, chain: ChainTimes, share_of_draws: float) -> float:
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
    ends = [row for row in ends if row["verdict"] == "passed"] or ends
    levels = [
        *(row[side] for row in ends for side in ("low", "high")),
        *([] if reference is None else [reference]),
    ]
    margin = 0.3 * (max(levels) - min(levels)) or 0.1
    return [min(levels) - margin, max(levels) + margin]


def _chart(rows: Sequence[Spec], reference: float | None, field: str, title: str) -> Spec:
    near = _converged_range(rows, reference)
    whole = [min(near[0], *(row["low"] for row in rows)), max(near[1], *(row["high"] for row in rows))]
    x, colour = parts.logarithmic(field, title), parts.by_ppl(rows)
    if field == "draws":
        most = max(row["draws"] for row in rows)
        x["scale"]["domain"] = {"expr": f"[zoom ? {most / 20} : 1, {most}]"}
    y = parts.number("PLL", "PLL (nats)", domain={"expr": f"zoom ? {near} : {whole}"}, nice=False, padding=0)
    each = {"x": x, "color": colour, "detail": {"field": "cell"}}
    ends = parts.points(rows, x=x, y=y, tooltip=parts.tooltip("cell", "verdict", numbers=("PLL", field)))
    layers: list[Spec] = [
        {
            "mark": {"type": "area", "opacity": 0.08, "clip": True},
            "encoding": {**each, "y": {**y, "field": "low"}, "y2": {"field": "high"}},
        },
        {
            "mark": {"type": "line", "strokeWidth": 1.5, "clip": True},
            "encoding": {**each, "y": y, "strokeDash": parts.by_method(rows, parts.DASHES)},
        },
        {**ends, "transform": [{"filter": "datum.last"}]},
    ]
    if reference is not None:
        rule = {"type": "rule", "color": parts.GREY, "strokeWidth": 2}
        layers.insert(1, {"data": {"values": [{"PLL": reference}]}, "mark": rule, "encoding": {"y": y}})
    zoom = {
        "name": "zoom",
        "value": False,
        "bind": {"input": "checkbox", "name": "Zoom in on the converged end"},
    }
    return parts.chart(
        rows,
        layers,
        params=[parts.choice("method", "Algorithm", [ALL, *parts.unique(rows, "method")]), zoom],
        transform=[{"filter": f"method === '{ALL}' || datum.method === method"}],
    )
