"""The text at the end of a run: its tables, and its comparisons with the baseline."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from tabulate import tabulate

from pplbench.comparison import across_posteriors
from pplbench.core.cell import DEFAULT_WORKLOAD
from pplbench.core.comparison import NotCompared
from pplbench.core.option_names import option
from pplbench.metrics.error_curve import ACCURATE, ErrorCurve
from pplbench.metrics.table import METRICS
from pplbench.record.entry import Entry
from pplbench.record.schema import UntimedCell
from pplbench.report import comparison_text, style, user_programs, verdicts, where_text
from pplbench.report.accuracy.table import AS_PUBLISHED, Counting, in_one_line, in_words
from pplbench.report.scoreboard import text as scoreboard_text
from pplbench.report.scoreboard.ratios import Scoreboard
from pplbench.workloads import workload_of

UNITS = {"s": " (s)", "reference sds": " (sds)", "MB": " (MB)"}
STATUSES = {"error": "ERROR", "slow": f"too slow (see {option('slow')})"}
BLANK = "-"
FEWEST_CHAINS = 8  # the median of fewer says little


def summary(cells: Sequence[Entry | UntimedCell]) -> list[str]:
    """A table for each instance and workload, and then any scoreboard."""
    tables: dict[tuple[str, str], list[Entry | UntimedCell]] = {}
    lines = []
    for cell in cells:
        if isinstance(cell, UntimedCell) and cell.cell is None:
            lines.append(f"{cell.test}: {_verdict(cell)}")
        else:
            tables.setdefault((cell.key.with_seed(None).instance, cell.key.workload), []).append(cell)
    for (instance, _), rows in tables.items():
        workload, timed = workload_of(rows[0].key), [cell for cell in rows if isinstance(cell, Entry)]
        is_implied = workload.name == DEFAULT_WORKLOAD
        title = instance if is_implied else f"{instance}, {workload.name}: {workload.times}"
        lines += ["", title, *_table(rows, workload.columns), *_notes(timed), *_costs_to_accuracy(timed)]
    if board := Scoreboard.of([cells]):
        lines += ["", *scoreboard_text.terminal(board)]
    return lines[1:] if lines[:1] == [""] else lines


def _table(cells: Sequence[Entry | UntimedCell], columns: Sequence[str]) -> list[str]:
    titles = [METRICS[name].label + UNITS.get(METRICS[name].unit, "") for name in columns]
    body = [
        [cell.key.label, _algorithm(cell), *(_figure(name, cell) for name in columns), _verdict(cell)]
        for cell in cells
    ]
    alignment = ("left", "left", *["right"] * len(columns), "left")
    table = tabulate(
        body, ["PPL", "algorithm", *titles, "verdict"], disable_numparse=True, colalign=alignment
    )
    return table.splitlines()


def _algorithm(cell: Entry | UntimedCell) -> str:
    seed = cell.key.further_seed
    return cell.key.algorithm if seed is None else f"{cell.key.algorithm}, seed {seed}"


def _methods(cells: Iterable[Entry]) -> str:
    return ", ".join(dict.fromkeys(cell.key.method for cell in cells))


def _figure(name: str, cell: Entry | UntimedCell) -> str:
    """With its raw change from the saved run, if there is one."""
    if isinstance(cell, UntimedCell):
        return BLANK
    metric, value = METRICS[name], cell.metrics[name]
    if value is None:
        return "kept" if name == "compile_s" and cell.build == "kept" else BLANK
    stored = cell.comparison.stored if cell.comparison else None
    old = stored.metrics.get(name) if stored else None
    if old is None or (metric.ratio and old == 0):
        return metric.show(value)
    change = f"{value / old - 1:+.1%}" if metric.ratio else format(value - old, f"+{metric.spec}")
    return f"{metric.show(value)} ({change})"


def _verdict(cell: Entry | UntimedCell) -> str:
    if isinstance(cell, UntimedCell):
        first_line = cell.reason.partition("\n")[0]
        return f"{STATUSES.get(cell.status, cell.status)}: {first_line}"
    if checks := ", ".join(dict.fromkeys(failure.check for failure in cell.failures)):
        return f"{'expected failure' if cell.expected_failure else 'FAILED'}: {checks}"
    return verdicts.brief(cell)


def _notes(cells: Sequence[Entry]) -> Iterator[str]:
    yield from user_programs.notes(cells)
    if any(cell.build == "kept" for cell in cells):
        yield f"kept: built by an earlier run; {option('tier')} full compiles from cold"
    for conditions in dict.fromkeys(cell.conditions for cell in cells if cell.conditions):
        contenders = dict.fromkeys(cell.contender for cell in cells if cell.conditions == conditions)
        yield f"with {conditions}: {', '.join(contenders)}"
    for runtime in dict.fromkeys(cell.settings["runtime"] for cell in cells if "runtime" in cell.settings):
        methods = _methods(cell for cell in cells if cell.settings.get("runtime") == runtime)
        yield f"on {runtime}, another implementation of the language: {methods}"
    if short := [cell for cell in cells if cell.falls_short_of_ess]:
        methods = _methods(short)
        yield f"time to ESS is extrapolated where the ESS is under {short[0].wanted_ess:,}: {methods}"
    if busy := _methods(cell for cell in cells if cell.queued):
        yield f"other work shared the core, so these times are too long: {busy}"
    if any(cell.reference is None and cell.workload.has_draws for cell in cells):
        yield f"accuracy was not checked: this instance has no reference; see {option('make_references')}"
    for reason in dict.fromkeys(cell.expected_failure for cell in cells if cell.expected_failure):
        yield f"expected failure: {reason}"


def _costs_to_accuracy(cells: Sequence[Entry]) -> list[str]:
    curves = [(cell, cell.error_curve) for cell in cells if cell.error_curve]
    if not (rows := [_cost_row(cell, curve) for cell, curve in curves if curve.chains >= FEWEST_CHAINS]):
        return []
    titles = [title for title in rows[0] if any(row[title] for row in rows)]
    body = [[row[title] for title in titles] for row in rows]
    alignment = ["left" if title in ("PPL", "algorithm", "note") else "right" for title in titles]
    return [
        "",
        f"cost to accuracy: a chain's cost until the median b² stays below {ACCURATE}",
        *tabulate(body, titles, disable_numparse=True, colalign=alignment).splitlines(),
    ]


def _cost_row(cell: Entry, curve: ErrorCurve) -> dict[str, str]:
    def cost(view: Counting) -> str:
        return in_words(curve.cost(*view), view)[0]

    published = cell.instance.published_gradients.get(cell.key.algorithm)
    return {
        "PPL": cell.key.label,
        "algorithm": _algorithm(cell),
        "gradients (95% interval)": in_one_line(curve.cost(*AS_PUBLISHED), AS_PUBLISHED),
        "published": AS_PUBLISHED.show(published) if published else "",
        "with warm-up": cost(Counting("gradients", with_warmup=True)),
        "seconds": cost(Counting("seconds")),
        "final b²": style.error(curve.final_error),
        "note": "failed" if not cell.has_right_answer else "biased" if cell.is_biased else "",
    }


def comparisons(cells: Sequence[Entry], gone: Sequence[str], warn_only: bool) -> Iterator[tuple[str, bool]]:
    """How each cell fared against its baseline: each line, and whether it should stand out."""
    shared: dict[str, None] = {}
    counts = Counter[str]()
    for cell in cells:
        if (comparison := cell.comparison) is None:
            yield f"{cell.name}: not compared, since its result is broken or unfinished", True
            counts["not compared"] += 1
        elif isinstance(comparison, NotCompared):
            yield f"{cell.name}: {comparison_text.headline(comparison)}", True
            counts["not compared"] += 1
        else:
            regressed = comparison.regressed and not comparison.accepted
            warning = "WARNING: " if regressed and warn_only else ""
            yield f"{warning}{cell.name}: {comparison_text.headline(comparison)}", regressed
            yield from (
                (f"  {line}", line.startswith("WARNING")) for line in comparison_text.findings(comparison)
            )
            if warn_only or comparison.accepted:  # otherwise its failure has said this
                yield from ((f"  {line}", False) for line in where_text.lines(comparison.where))
            counts[comparison.verdict] += 1
            shared |= dict.fromkeys(comparison_text.shared(cell.key.ppl, comparison))
    yield from ((line, False) for line in shared)
    for each in across_posteriors.regressions(cells):
        yield f"{'WARNING: ' * warn_only}{each.message}", True
    if gone:
        yield f"gone (saved, but not in this run): {', '.join(gone)}", True
    if counts["not compared"] == len(cells):
        advice = f"; see {option('require_baseline')}" if all(cell.passed for cell in cells) else ""
        yield f"WARNING: NOTHING WAS COMPARED, so no regression could be found{advice}", True
    else:
        yield ", ".join(f"{count} {verdict}" for verdict, count in counts.items()), False
