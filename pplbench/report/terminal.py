"""The table at the end of a run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tabulate import tabulate

from pplbench.core.metric_table import METRICS
from pplbench.record import schema

COLUMNS = ("compile_s", "run_s", "ess_per_s", "rhat_max", "pll", "accuracy_sds")
UNITS = {"s": " (s)", "reference sds": " (sds)"}
BLANK = "-"

Row = Mapping[str, Any]


def summary(rows: Sequence[Row]) -> list[str]:
    """A table for each instance. A row is a cell's record, or an untimed one's `status` and `reason`."""
    tables: dict[str, list[Row]] = {}
    lines = []
    for row in rows:
        if "cell" in row:
            tables.setdefault(row["cell"].partition("/")[0], []).append(row)
        else:
            lines.append(f"{row['test']}: {_untimed(row)}")
    for instance, cells in tables.items():
        lines += ["", instance, *_table(cells), *_notes(cells)]
    return lines[1:] if lines[:1] == [""] else lines


def _table(cells: Sequence[Row]) -> list[str]:
    titles = [METRICS[name].label + UNITS.get(METRICS[name].unit, "") for name in COLUMNS]
    body = []
    for cell in cells:
        stored = (cell.get("comparison") or {}).get("stored")
        figures = [_figure(name, cell, stored and stored["metrics"]) for name in COLUMNS]
        body.append([*cell["cell"].split("/")[1:], *figures, _verdict(cell)])
    alignment = ("left", "left", *["right"] * len(COLUMNS), "left")
    table = tabulate(
        body, ["PPL", "algorithm", *titles, "verdict"], disable_numparse=True, colalign=alignment
    )
    return table.splitlines()


def _figure(name: str, cell: Row, before: Row | None) -> str:
    metric, value = METRICS[name], cell.get(name)
    if value is None:
        return "kept" if name == "compile_s" and cell.get("build") == "kept" else BLANK
    old = before.get(name) if before else None
    if old is None or (metric.ratio and old == 0):
        return metric.show(value)
    change = f"{value / old - 1:+.1%}" if metric.ratio else format(value - old, f"+{metric.spec}")
    return f"{metric.show(value)} ({change})"


def _verdict(cell: Row) -> str:
    if "outcome" not in cell:
        return _untimed(cell)
    checks = ", ".join(dict.fromkeys(failure["check"] for failure in cell["failures"]))
    failed = "expected failure" if cell.get("expected_failure") else "FAILED"
    if checks:
        return f"{failed}: {checks}"
    return "not judged" if schema.unjudged(cell["settings"], cell["reference"]) else "passed"


def _untimed(row: Row) -> str:
    status = "ERROR" if row["status"] == "error" else row["status"]
    status = {"slow": "too slow (see --ppl-slow)"}.get(status, status)
    return f"{status}: {row['reason'].partition(chr(10))[0]}"


def _notes(cells: Sequence[Row]) -> Iterator[str]:
    timed = [cell for cell in cells if "outcome" in cell]
    if any(cell["build"] == "kept" for cell in timed):
        yield "kept: built by an earlier run; --ppl-tier full compiles from cold"
    if busy := [
        cell["cell"].partition("/")[2] for cell in timed if schema.queued(cell["ppl"], cell["chains"])
    ]:
        yield f"other work shared the core, so these times are too long: {', '.join(busy)}"
    if any(cell["reference"] is None for cell in timed):
        yield "accuracy was not checked: this instance has no reference; see --ppl-make-references"
    for reason in dict.fromkeys(cell.get("expected_failure") for cell in timed):
        if reason:
            yield f"expected failure: {reason}"
