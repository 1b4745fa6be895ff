"""The cumulative distribution of each algorithm's ratios."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from pplbench.metrics.table import METRICS
from pplbench.report.accuracy.plots import PALETTE
from pplbench.report.figures import parts
from pplbench.report.figures.parts import Choice, Figure, Spec
from pplbench.report.scoreboard import text
from pplbench.report.scoreboard.ratios import SCORED, Scoreboard


def figures(board: Scoreboard, baselines: Sequence[str]) -> Iterator[Figure]:
    """One for each metric, with a choice of these baselines."""
    for metric, label in SCORED.items():
        if not (rows := [row for baseline in baselines for row in _rows(board, baseline, metric)]):
            continue
        side = "right" if METRICS[metric].better == "higher" else "left"
        caption = (
            f"A curve gives the share of posteriors with at most that ratio, so further {side} is better."
        )
        key = f"Of {text.size(board)}. A hollow mark is a posterior on which either side failed."
        yield Figure(
            f"scoreboard-{metric}",
            f"{label[0].upper()}{label[1:]}, as a ratio to the baseline's",
            caption,
            key if metric == "s_per_gradient" else f"{key} {text.FAILURES}",
            _chart(board, rows, label),
            [Choice.among("baseline", "Baseline", baselines)],
            shows_time=metric != "ess_per_gradient",
            cells=board.cells,
            allows_for_a_shared_core=True,
        )


def _rows(board: Scoreboard, baseline: str, metric: str) -> Iterator[Spec]:
    for standing in board.standings[baseline]:
        ratios = standing.ratios[metric]
        for place, each in enumerate(ratios, 1):
            yield {
                "baseline": baseline,
                "sampler": standing.algorithm,
                "posterior": each.posterior,
                "ratio": float(f"{each.value:.4g}"),
                "share": round(place / len(ratios), 4),
                "checks": text.failed(each, standing) or "passed",
            }


def _chart(board: Scoreboard, rows: Sequence[Spec], label: str) -> Spec:
    drawn = parts.unique(rows, "sampler")
    # The usual baseline is seldom drawn, so it takes the last colour.
    order = [*board.algorithms[1:], board.algorithms[0]]
    looks = {name: look for name, *look in zip(order, cycle(PALETTE), cycle(parts.SHAPES)) if name in drawn}
    colours, shapes = zip(*looks.values(), strict=True)
    legend = {"columns": {"expr": "width > 400 ? 2 : 1"}, "symbolOpacity": 1, "symbolSize": 70}
    colour = parts.categories("sampler", looks, colours, legend)
    x = parts.titled(
        parts.logarithmic("ratio", None), f"{label + ', as a multiple of that of '!r} + baseline"
    )
    y = parts.number("share", "share of posteriors", domain=[0, 1])
    y["axis"]["format"] = "%"
    layers = [
        parts.layer_of([{"ratio": 1}], parts.GREY_RULE, x=x),
        parts.layer(
            {"type": "line", "interpolate": "step-after"}, x=x, y=y, color=colour, order={"field": "share"}
        ),
        parts.layer(
            {"type": "point", "filled": True, "size": 22, "opacity": 1, "strokeWidth": 1},
            x=x,
            y=y,
            color=colour,
            stroke=colour,
            shape=parts.categories("sampler", looks, shapes, legend),
            fillOpacity=parts.either("datum.checks === 'passed'", 1, 0),
            tooltip=parts.tooltip("sampler", "posterior", "checks", numbers=("ratio",)),
        ),
    ]
    return parts.chart(rows, layers, transform=[{"filter": "datum.baseline === baseline"}])
