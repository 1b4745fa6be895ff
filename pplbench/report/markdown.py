"""A short summary of a run, for a pull request or a job's page."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pplbench.comparison import across_posteriors
from pplbench.core.comparison import PER_GRADIENT, Comparison, NotCompared
from pplbench.core.failure import SCOREBOARD
from pplbench.record.entry import Entry
from pplbench.record.runs import Run
from pplbench.report import comparison_text, style, verdicts, where_text
from pplbench.workloads import WORKLOADS
from pplbench.workloads.base import Workload

MOST_ITEMS = 20
MOST_CHARACTERS = 300


def summary(run: Run) -> str:
    counts = Counter([*(cell.verdict for cell in run.cells), *(cell.status for cell in run.untimed)])
    moved = {
        way: [cell for cell in run.cells if _direction(cell) == way] for way in ("regressed", "improved")
    }
    failed = [
        (cell.name, cell.reason)
        for cell in run.cells
        if cell.verdict == "failed" and not _only_regressed(cell)
    ]
    failed += [(cell.name, cell.reason) for cell in run.untimed if cell.status == "error"]
    uncompared = [
        (cell.name, cell.comparison.reason) for cell in run.cells if isinstance(cell.comparison, NotCompared)
    ]
    context = dict.fromkeys(
        line for cell in run.cells for line in comparison_text.shared(cell.key.ppl, cell.comparison)
    )
    means = (_text(each.message) for each in across_posteriors.regressions(run.cells))
    lines = [
        f"### pplbench: {', '.join(f'{count} {status}' for status, count in counts.items())}",
        *_section("Regressed", [*means, *map(_movement, moved["regressed"])]),
        *_section("Failed", (f"{_text(cell)}: {_text(reason)}" for cell, reason in failed)),
        *_section("Improved", map(_movement, moved["improved"])),
        *_section("Not compared", (f"{_text(name)}: {_text(reason)}" for name, reason in uncompared)),
        *_section("Gone", map(_text, run.gone)),
        *_section("Baselines", map(_text, context)),
        *(line for workload in WORKLOADS.values() for line in _table(run.cells, workload)),
    ]
    return "\n".join(lines) + "\n"


def _text(text: str) -> str:
    """A code span, since GitHub finds links, mentions and emoji even in escaped text."""
    text = " ".join(text.split())
    text = text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text or not text else f"{fence}{text}{fence}"


def _direction(cell: Entry) -> str | None:
    return cell.comparison.verdict if cell.comparison else None


def _only_regressed(cell: Entry) -> bool:
    return all(failure.check in ("regression", SCOREBOARD) for failure in cell.failures)


def _movement(cell: Entry) -> str:
    assert isinstance(cell.comparison, Comparison)
    accepted = " (accepted)" if cell.comparison.accepted else ""
    lines = [f"{_text(cell.name)}{accepted}: {'; '.join(comparison_text.moves(cell.comparison))}"]
    for heading, rows in where_text.sections(cell.comparison.where):
        lines += [f"  - {_text(heading)}", *(f"    - {_text(row)}" for row in rows)]
    return "\n".join(lines)


def _section(title: str, items: Iterable[str]) -> Iterator[str]:
    if listed := list(items):
        yield from ("", f"**{title}**", "", *(f"- {item}" for item in listed[:MOST_ITEMS]))
        if len(listed) > MOST_ITEMS:
            yield f"- and {len(listed) - MOST_ITEMS} more"


def _table(timed: Sequence[Entry], workload: Workload) -> Iterator[str]:
    if not (cells := [cell for cell in timed if cell.key.workload == workload.name]):
        return
    columns = workload.columns
    titles = [style.title(name).removesuffix(" (s)") for name in columns]
    yield from ("", f"<details><summary>All timed cells: {workload.times}</summary>", "")
    yield f"| cell | {' | '.join(titles)} | verdict |"
    yield f"|---|{'--:|' * len(columns)}---|"
    for cell in sorted(cells, key=lambda cell: comparison_text.urgency(cell.comparison)):
        name = _text(cell.name).replace("|", r"\|")
        verdict = ", ".join(filter(None, (verdicts.brief(cell), _direction(cell))))
        if isinstance(cell.comparison, Comparison) and (speed := cell.comparison.changes.get(PER_GRADIENT)):
            size = comparison_text.size(PER_GRADIENT, speed)
            interval = comparison_text.interval(PER_GRADIENT, speed)
            verdict += f": {size} a gradient ({interval})"
        figures = [style.show(each, cell.metrics[each]) for each in columns]
        yield f"| {name} | {' | '.join(figures)} | {verdict} |"
    yield from ("", "</details>")
