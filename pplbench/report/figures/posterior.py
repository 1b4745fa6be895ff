"""What the cells found, beside the right answer."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pplbench.record.entry import Entry
from pplbench.report.figures import parts
from pplbench.report.figures.parts import HOLLOW, Choice, Figure, Spec

# The record's quantiles.
QUANTILES = {"0.025": "low", "0.25": "inner low", "0.5": "median", "0.75": "inner high", "0.975": "high"}
MOST_SCALARS = 100  # posteriordb has 70,000, with which a page would take many seconds to open


def figures(cells: Sequence[Entry], to_save: bool = False) -> Iterator[Figure]:
    """The page has one figure with a choice of parameter. Saved, each parameter also has its own."""
    by_algorithm = sorted(cells, key=lambda cell: cell.key.algorithm, reverse=True)
    rows: dict[str, list[Spec]] = {}
    scalars = dict.fromkeys(name for cell in by_algorithm for name in cell.posterior)
    shown = _some_of_each_parameter([*scalars])
    note = f" It has {len(shown)} of {len(scalars):,} scalars; the record has all." * (
        len(shown) < len(scalars)
    )
    for row in (row for cell in by_algorithm for row in _intervals(cell, shown)):
        rows.setdefault(row["parameter"], []).append(row)
    reference = next((cell.reference.posterior for cell in cells if cell.reference), {})
    names = cells[0].instance.names if cells else {}
    means = {names.get(name, name): each["mean"] for name, each in reference.items()}
    if rows:
        yield _parameters("posterior", [row for of_one in rows.values() for row in of_one], means, note)
    for name, of_one in rows.items() if to_save else ():
        yield _parameters(f"posterior-{name}", of_one, means)
    yield from _function(cells)


def _some_of_each_parameter(scalars: Sequence[str]) -> list[str]:
    places, seen = {}, Counter[str]()
    for scalar in scalars:
        seen[parameter := scalar.partition("[")[0]] += 1
        places[scalar] = seen[parameter]
    chosen = set(sorted(scalars, key=places.__getitem__)[:MOST_SCALARS])
    return [each for each in scalars if each in chosen]


def _intervals(cell: Entry, scalars: Sequence[str]) -> Iterator[Spec]:
    names, about = cell.instance.names, parts.row(cell)
    for name in filter(cell.posterior.__contains__, scalars):
        each = cell.posterior[name]
        quantiles = each.get("quantiles", {})
        values = {"mean": each["mean"]} | {part: quantiles.get(share) for share, part in QUANTILES.items()}
        if None not in values.values():
            rounded = {part: float(f"{value:.6g}") for part, value in values.items()}
            yield {**about, "parameter": names.get(name, name), **rounded}


def _parameters(
    name: str, rows: Sequence[Spec], reference: dict[str, float | None], note: str = ""
) -> Figure:
    parameters, chosen = parts.unique(rows, "parameter"), [{"filter": "datum.parameter === parameter"}]
    x = parts.titled(parts.number("median", None), "parameter")
    y = parts.names("cell", parts.unique(rows, "cell"))
    shared: Spec = {"y": y, "color": parts.by_ppl(rows, legend=False)}
    tooltip = parts.tooltip("cell", "verdict", numbers=("median", "low", "high", "mean"))
    inner = parts.interval("x", x, "inner low", "inner high")
    layers = [
        parts.layer({"type": "rule", "strokeWidth": 1}, **shared, **parts.interval("x", x)),
        parts.layer({"type": "rule", "strokeWidth": 3}, **shared, **inner),
        parts.layer({"type": "tick", "size": 17, "opacity": 1}, **shared, x={**x, "field": "mean"}),
        parts.points(rows, legend=False, x=x, y=y, tooltip=tooltip),
    ]
    key = f"A mark is the median, and its lines the 50% and 95% intervals. A tick is the mean. {HOLLOW}"
    if reference:
        values = [{"parameter": each, "mean": reference.get(each)} for each in parameters]
        rule = parts.layer(parts.GREY_RULE, x={**x, "field": "mean"})
        layers.insert(0, {"data": {"values": values}, "transform": chosen, **rule})
        key += " The grey rule is the reference's mean."
    chart = parts.chart(rows, layers, parts.ROWS, transform=chosen)
    choices = [Choice.among("parameter", "Parameter", parameters)]
    title = f"The posterior of {parameters[0]}" if len(parameters) == 1 else "The parameters' posteriors"
    return Figure(name, title, f"Right answers line up.{note}", key, chart, choices, shows_time=False)


def _function(cells: Sequence[Entry]) -> Iterator[Figure]:
    best_first = sorted(
        cells,
        key=lambda cell: (not cell.has_right_answer, cell.is_approximation, cell.key.algorithm != "nuts"),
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
        return parts.layer_of([{"x": a, "y": b} for a, b in zip(xs, ys, strict=True)], mark, x=x, y=y)

    layers = [
        parts.layer({"type": "area", "opacity": 0.2}, x=x, **parts.interval("y", y), color=colour),
        parts.layer("line", x=x, y=y, color=colour),
        given(band.data["x"], band.data["y"], {"type": "circle", "color": "#333333", "size": 28}),
    ]
    if band.truth:
        layers.append(given(band.x, band.truth, {"type": "line", "color": parts.GREY, "strokeDash": [5, 3]}))
    chosen = [{"filter": "datum.cell === cell"}, {"flatten": ["x", "y", "low", "high"]}]
    key = "Its mean and 95% band, with the training data." + " The true function is dashed." * bool(
        band.truth
    )
    choices = [Choice.among("cell", "Cell", parts.unique(rows, "cell"))]
    chart = parts.chart(rows, layers, transform=chosen)
    yield Figure("function", "The function's posterior", "", key, chart, choices, shows_time=False)
