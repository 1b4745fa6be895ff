"""How long cells are known to take."""

from __future__ import annotations

import json
import statistics
from collections.abc import Iterable, Mapping
from pathlib import Path

from pplbench.record import runs
from pplbench.record.runs import Whole

PACKAGED = Path(__file__).parent.parent / "durations.json"  # the suite's, by tier and cell
UNKNOWN_S = 30.0


def of_cells(cells: Iterable[Whole]) -> dict[str, float]:
    def seconds(cell: Whole) -> float:
        stages = ["import_s", "verify_s", *(["compile_s"] if cell.build == "cold" else [])]
        return sum(cell.metrics[name] or 0 for name in stages) + sum(chain.wall_s for chain in cell.chains)

    return {cell.cell: seconds(cell) for cell in cells}


def known(tier: str, record: Path | None) -> dict[str, float]:
    own = of_cells(runs.read(record, Whole).cells) if record else {}
    return {**json.loads(PACKAGED.read_text())[tier], **own}


def estimate(cell: str, durations: Mapping[str, float]) -> float:
    """Its own figure, or that of its PPL and algorithm on other models, or that of any cell."""
    if cell in durations:
        return durations[cell]
    alike = [each for name, each in durations.items() if name.partition("/")[2] == cell.partition("/")[2]]
    return statistics.median(alike or durations.values() or [UNKNOWN_S])
