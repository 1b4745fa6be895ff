"""The scoreboard in words, as a table for the terminal, and as CSV."""

from collections import Counter
from collections.abc import Iterator

from tabulate import tabulate

from pplbench.metrics.mean_ratio import MeanRatio
from pplbench.report import spreadsheet, style
from pplbench.report.scoreboard.ratios import PENALTY, SCORED, PosteriorRatio, Scoreboard, Standing

FAILURES = (
    f"A failed run counts as at least {PENALTY} times worse in ESS than the worst right run on its posterior."
    " Where no run was right, all tie."
)


def times(value: float) -> str:
    return f"{style.figure(value)}×"


def mean(ratio: MeanRatio | None) -> tuple[str, str]:
    """Its value and its interval."""
    if ratio is None:
        return "-", ""
    if ratio.low is None or ratio.high is None:
        return times(ratio.value), ""
    return times(ratio.value), f"({style.figure(ratio.low)} to {style.figure(ratio.high)})"


def means(standing: Standing) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """A row's posteriors, and its mean in each metric. A second row leaves out the failures, if any."""
    rows = {False: f"all {standing.posteriors}"}
    if 0 < standing.both_right < standing.posteriors:
        rows[True] = f"{standing.both_right} both got right"
    for only_right, label in rows.items():
        yield label, [mean(standing.mean(metric, only_right)) for metric in SCORED]


def right(board: Scoreboard, algorithm: str) -> str:
    return "{} of {}".format(*board.right(algorithm))


def failed(ratio: PosteriorRatio, standing: Standing) -> str:
    if len(ratio.failed) != 1:
        return "both failed" if ratio.failed else ""
    return "failed" if standing.algorithm in ratio.failed else "the baseline failed"


def size(board: Scoreboard) -> str:
    seeds = Counter(max(map(len, of_one.values())) for of_one in board.trials.values())
    return ", and ".join(
        f"{style.counted(count, 'posterior')} with {style.counted(each, 'seed')}"
        for each, count in sorted(seeds.items(), reverse=True)
    )


def notes(board: Scoreboard) -> Iterator[str]:
    if any(count < tried for count, tried in map(board.right, board.algorithms)):
        yield FAILURES
    runtimes = {
        cell.key.method: cell.settings["runtime"] for cell in board.cells if "runtime" in cell.settings
    }
    for runtime in dict.fromkeys(runtimes.values()):
        methods = ", ".join(method for method, each in runtimes.items() if each == runtime)
        yield f"These took their gradients from {runtime}, so their times include its speed: {methods}."
    cells = {
        name: [each.cell for seeds in of_one.values() for each in seeds if each.cell]
        for name, of_one in board.trials.items()
    }
    if unchecked := sum(any(cell.reference is None for cell in each) for each in cells.values()):
        yield f"Where there is no reference ({unchecked}), the algorithms check each other."
    if mixed := sum(len({cell.hardware for cell in each}) > 1 for each in cells.values()):
        yield f"Where a posterior ran on several kinds of machine ({mixed}), times are not compared."


def terminal(board: Scoreboard) -> list[str]:
    baseline = board.algorithms[0]
    body, extremes = [[baseline, right(board, baseline), "the baseline"]], []
    for standing in board.standings[baseline]:
        start = [standing.algorithm, right(board, standing.algorithm)]
        for label, figures in means(standing):
            body.append([*start, label, *(" ".join(filter(None, each)) for each in figures)])
            start = ["", ""]
        for end, ratios in standing.extremes.items():
            listed = ", ".join(
                f"{each.posterior} {times(each.value)}{'*' * bool(each.failed)}" for each in ratios
            )
            extremes.append(f"{standing.algorithm}, {end} in {SCORED[standing.main_metric]}: {listed}")
    titles = ["algorithm", "right", "posteriors", *SCORED.values()]
    return [
        f"scoreboard: {size(board)}; the geometric mean of the ratios to {baseline} (95% interval)",
        *tabulate(
            [[*row, "", "", ""][: len(titles)] for row in body], titles, disable_numparse=True
        ).splitlines(),
        *extremes,
        *(["* The algorithm or the baseline failed there."] * any("×*" in line for line in extremes)),
        *notes(board),
    ]


def files(board: Scoreboard) -> Iterator[tuple[str, str]]:
    """Each one's name and text. They have every baseline."""
    start = ["baseline", "algorithm", "metric"]
    of_means: list[list[object]] = [[*start, "over", "posteriors", "ratio", "low", "high", "right", "tried"]]
    of_ratios: list[list[object]] = [[*start, "posterior", "ratio", "failure"]]
    for standing in (each for standings in board.standings.values() for each in standings):
        for metric, ratios in standing.ratios.items():
            key = [standing.baseline, standing.algorithm, metric]
            of_ratios += (
                [*key, each.posterior, _rounded(each.value), failed(each, standing)] for each in ratios
            )
            for over, only_right in (("all", False), ("both right", True)):
                if found := standing.mean(metric, only_right):
                    figures = map(_rounded, (found.value, found.low, found.high))
                    of_means.append(
                        [*key, over, found.posteriors, *figures, *board.right(standing.algorithm)]
                    )
    yield "means.csv", spreadsheet.text(of_means)
    yield "ratios.csv", spreadsheet.text(of_ratios)


def _rounded(value: float | None) -> float | None:
    return value and float(f"{value:.5g}")
