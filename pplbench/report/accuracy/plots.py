"""The median b² against gradients and against seconds. Each plot can stand alone in a paper."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pplbench.metrics.error_curve import ACCURATE
from pplbench.report import style
from pplbench.report.accuracy.pools import Pool, sizes
from pplbench.report.accuracy.table import COORDINATES, Counting, comparable
from pplbench.report.figures import parts
from pplbench.report.figures.parts import Choice, Figure, Spec

# The colours of `style`, in an order in which neighbours are far apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#222222", "#E69F00", "#CC79A7", "#56B4E9", "#882255", "#999933")


class Look(NamedTuple):
    colour: str
    shape: str


def looks(pools: Sequence[Pool]) -> dict[str, Look]:
    """By name, and the same for every problem. Algorithms of one PPL differ in colour, while colours last."""
    named = {pool.name: pool for pool in sorted(pools, key=lambda pool: pool.key.algorithm != "nuts")}
    usual = {
        name: style.colour_of(pool.cells[0]) if pool.cells else style.colour(pool.key.label)
        for name, pool in named.items()
    }
    spare = [colour for colour in PALETTE if colour not in usual.values()]
    repeats = [name for place, name in enumerate(usual) if usual[name] in list(usual.values())[:place]]
    colours = usual | (dict(zip(repeats, spare, strict=False)) if len(repeats) <= len(spare) else {})
    methods = list(dict.fromkeys(_method(pool) for pool in named.values()))
    return {
        name: Look(colours[name], parts.SHAPES[methods.index(_method(pool)) % len(parts.SHAPES)])
        for name, pool in named.items()
    }


def _method(pool: Pool) -> tuple[str, str | None]:
    return pool.key.algorithm, pool.key.program


def figures(
    problem: str, pools: Sequence[Pool], view: Counting, looks: Mapping[str, Look]
) -> Iterator[Figure]:
    """`view` is what a figure shows at first. Its controls give the others of the same unit."""
    groups = comparable(pools, view)
    for number, (hardware, group) in enumerate(groups.items(), 1):
        drawn = [pool for pool in group if pool.curve and pool.curve.spent(view.unit) is not None]
        if not drawn:
            continue
        notes = _notes(hardware, drawn, [pool for pool in group if pool not in drawn])
        name = f"error-{view.name}" + f"-{number}" * (len(groups) > 1)
        caption = (
            "b² is a chain's squared error in the mean of x², in units of its posterior variance."
            f" Lower left is better, and the grey rule is {ACCURATE}. An approximation is a point at its"
            " final b². A dashed line or a hollow mark is a cell that failed its checks."
        )
        key = "; ".join(["Median over chains, and 95% interval", next(iter(sizes(drawn))), *notes]) + "."
        choices = [
            Choice("coordinates", "Coordinates", view.of, list(COORDINATES)),
            Choice("warmup", "With warm-up", view.with_warmup),
        ]
        title = f"b² against {view.unit}"
        cells = [cell for pool in drawn for cell in pool.cells]
        chart = _chart(drawn, view, looks)
        yield Figure(name, title, caption, key, chart, choices, problem, view.unit == "seconds", cells)


def _notes(hardware: str | None, drawn: Sequence[Pool], absent: Sequence[Pool]) -> Iterator[str]:
    if hardware:
        yield f"on {hardware}" + ", with a busy core" * any(pool.was_busy for pool in drawn)
    if uncounted := [pool.name for pool in absent if pool.curve]:
        yield f"no count of gradients: {', '.join(uncounted)}"
    if broken := [pool.name for pool in absent if not pool.curve]:
        yield f"failed, with no curve: {', '.join(broken)}"


def _row(pool: Pool, view: Counting, usual_size: str) -> Spec:
    """A whole curve, with a list for each of its columns."""
    curve = pool.curve
    assert curve is not None
    columns = {"sampling": curve.spent(view.unit), "whole": curve.spent(view.unit, with_warmup=True)}
    for of in COORDINATES:
        columns[of], (columns[f"{of}_low"], columns[f"{of}_high"]) = curve.errors(of=of), curve.band(of)
    remarks = (
        [pool.size] * (pool.size != usual_size)
        + ["biased"] * pool.is_biased
        + ["failed"] * bool(pool.failure)
    )
    return {
        "cell": f"{pool.name} ({'; '.join(remarks)})" if remarks else pool.name,
        "ppl": pool.key.ppl,
        "failed": bool(pool.failure),
        "checks": pool.failure or "none failed",
        "last": curve.draws[-1],
        "points": len(curve.draws),
        "draws": list(curve.draws),
        **{
            name: [float(f"{value:.4g}") for value in column]
            for name, column in columns.items()
            if column is not None
        },
    }


def _axis(field: str, title: str, channel: str = "x") -> Spec:
    """`title` is an expression."""
    return parts.titled(parts.logarithmic(field, None, channel), title)


def _chart(pools: Sequence[Pool], view: Counting, looks: Mapping[str, Look]) -> Spec:
    size = next(iter(sizes(pools)))
    pools = sorted(pools, key=lambda pool: list(looks).index(pool.name))
    rows = [_row(pool, view, size) for pool in pools]
    colours, shapes = zip(*(looks[pool.name] for pool in pools), strict=True)
    names = parts.unique(rows, "cell")
    x = _axis(view.unit, f"warmup ? {Counting(view.unit, True).title!r} : {Counting(view.unit).title!r}")
    y = _axis("b²", f"'b², ' + {COORDINATES}[coordinates]", "y")
    y["axis"]["labelFlush"] = False
    most_columns = 3 if max(len(row["cell"]) for row in rows) < 30 else 2
    legend = {"columns": {"expr": f"width > 500 ? {most_columns} : 1"}, "symbolOpacity": 1}
    colour = parts.categories("cell", names, colours, legend)
    place: Spec = {"x": x, "color": colour}
    band = {**place, **parts.interval("y", y)}
    dashes = parts.either("datum.failed", [5, 3], [1, 0])
    layers = [
        parts.layer_of([{"b²": ACCURATE}], parts.GREY_RULE, y=y),
        parts.layer({"type": "area", "opacity": 0.15}, **band),
        parts.layer({"type": "rule", "aria": False}, "datum.points === 1", **band),
        parts.layer({"type": "line", "strokeWidth": 1.5}, **place, y=y, strokeDash=dashes),
        parts.layer(
            {"type": "point", "filled": True, "size": 60, "opacity": 1, "strokeWidth": 1.5},
            "datum.draws === datum.last",
            **place,
            y=y,
            shape=parts.categories("cell", names, shapes, legend),
            stroke=colour,
            fillOpacity=parts.either("datum.failed", 0, 1),
            tooltip=parts.tooltip("cell", "checks", numbers=(view.unit, "b²")),
        ),
    ]
    return parts.chart(
        rows,
        layers,
        transform=[
            {"flatten": [name for name, value in rows[0].items() if isinstance(value, list)]},
            {"calculate": "warmup ? datum.whole : datum.sampling", "as": view.unit},
            {"filter": f"datum.{view.unit} > 0"},
            {"calculate": "datum[coordinates]", "as": "b²"},
            {"calculate": "datum[coordinates + '_low']", "as": "low"},
            {"calculate": "datum[coordinates + '_high']", "as": "high"},
        ],
    )
