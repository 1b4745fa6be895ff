"""What the cells found, beside the right answer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from pplbench.record.cells import DetailedCell, MeanAndSd
from pplbench.report.figures import parts
from pplbench.report.figures.parts import Figure, Spec


def figures(cells: Sequence[DetailedCell]) -> Iterator[Figure]:
    yield from _parameters(cells)
    yield from _function(cells)


def _intervals(posterior: Mapping[str, MeanAndSd]) -> Iterator[Spec]:
    for name, each in posterior.items():
        if each.mean is not None and each.sd is not None:
            yield {"parameter": name, "mean": float(f"{each.mean:.6g}"), "sd": float(f"{each.sd:.4g}")}


def _parameters(cells: Sequence[DetailedCell]) -> Iterator[Figure]:
    by_method = sorted(cells, key=lambda cell: cell.key.algorithm, reverse=True)
    if not (
        rows := [{**parts.row(cell), **each} for cell in by_method for each in _intervals(cell.posterior)]
    ):
        return
    chosen = [
        {"filter": "datum.parameter === parameter"},
        {"calculate": "datum.mean - datum.sd", "as": "low"},
        {"calculate": "datum.mean + datum.sd", "as": "high"},
    ]
    order = parts.unique(rows, "cell")
    x, y = parts.number("mean", None), parts.names("cell", order)
    span = {"x": {**x, "field": "low"}, "x2": {"field": "high"}}
    layers: list[Spec] = [
        {
            "mark": {"type": "rule", "strokeWidth": 2},
            "encoding": {**span, "y": y, "color": parts.by_ppl(rows, legend=False)},
        },
        parts.points(
            rows, legend=False, x=x, y=y, tooltip=parts.tooltip("cell", "verdict", numbers=("mean", "sd"))
        ),
    ]
    if reference := next((cell.reference for cell in cells if cell.reference), None):
        right = {"data": {"values": list(_intervals(reference.posterior))}, "transform": chosen}
        layers[:0] = [
            {**right, "mark": {"type": "rect", "color": parts.GREY, "opacity": 0.15}, "encoding": span},
            {**right, "mark": {"type": "rule", "color": parts.GREY}, "encoding": {"x": x}},
        ]
    spec = parts.chart(
        rows,
        layers,
        parts.height_of(len(order), legend=False),
        params=[parts.choice("parameter", "Parameter", parts.unique(rows, "parameter"))],
        transform=chosen,
        title={"text": {"expr": "parameter"}},
    )
    caption = "Mean ± 1 sd. " + (
        "The reference's is grey." if reference else "This instance has no reference."
    )
    yield Figure("posterior", "The parameters' posteriors", caption, spec)


def _function(cells: Sequence[DetailedCell]) -> Iterator[Figure]:
    best_first = sorted(
        cells, key=lambda cell: (not cell.passed, cell.is_approximation, cell.key.algorithm != "nuts")
    )
    if not (bands := [(cell, cell.band) for cell in best_first if cell.band]):
        return
    rows = [
        {
            **parts.series(cell),
            "x": band.x,
            "y": band.mean,
            "low": band.lower,
            "high": band.upper,
        }
        for cell, band in bands
    ]
    band, colour = bands[0][1], parts.by_ppl(rows, legend=False)
    x, y = parts.number("x", "x", nice=False), parts.number("y", "y")

    def given(xs: Sequence[float], ys: Sequence[float], mark: Spec) -> Spec:
        values = [{"x": a, "y": b} for a, b in zip(xs, ys, strict=True)]
        return {"data": {"values": values}, "mark": mark, "encoding": {"x": x, "y": y}}

    layers: list[Spec] = [
        {
            "mark": {"type": "area", "opacity": 0.2},
            "encoding": {"x": x, "y": {**y, "field": "low"}, "y2": {"field": "high"}, "color": colour},
        },
        {"mark": "line", "encoding": {"x": x, "y": y, "color": colour}},
        given(band.data["x"], band.data["y"], {"type": "circle", "color": "#333333", "size": 28}),
    ]
    if band.truth:
        layers.append(given(band.x, band.truth, {"type": "line", "color": parts.GREY, "strokeDash": [5, 3]}))
    spec = parts.chart(
        rows,
        layers,
        params=[parts.choice("shown", "Cell", parts.unique(rows, "cell"))],
        transform=[{"filter": "datum.cell === shown"}, {"flatten": ["x", "y", "low", "high"]}],
        title={"text": {"expr": "shown"}},
    )
    caption = "Its mean and 95% band, with the training data."
    if band.truth:
        caption += " The true function is dashed."
    yield Figure("function", "The function's posterior", caption, spec)
