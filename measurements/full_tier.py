"""The table of a full-tier record, with each MCMC cell's largest distance from the reference.

pytest benchmarks/ --ppl-tier full --benchmark-json full.json
python -m measurements.full_tier full.json
"""

import json
import sys
from pathlib import Path

from pplbench.record import entries, schema


def largest_z(cell: schema.Json) -> float:
    """Over every mean and sd, in the cell's own Monte Carlo errors."""
    return max(
        abs(cell["posterior"][name][moment] - right[moment])
        / (cell["posterior"][name][f"{moment}_se"] or float("inf"))
        for name, right in cell["reference"]["posterior"].items()
        for moment in ("mean", "sd")
    )


def main(path: str) -> None:
    print("| cell | compile (s) | run (s) | ESS/s | largest z | error (sds) | verdict |")
    print("|---|--:|--:|--:|--:|--:|---|")
    benchmarks = json.loads(Path(path).read_text())["benchmarks"]
    for cell in filter(entries.is_entry, (each["extra_info"] for each in benchmarks)):
        mcmc = f"{cell['ess_per_s']:.1f} | {largest_z(cell):.1f}" if cell["ess_per_s"] else "|"
        figures = f"{cell['compile_s']:.1f} | {cell['run_s']:.3g} | {mcmc} | {cell['accuracy_sds']:.2f}"
        print(f"| {cell['cell']} | {figures} | {cell['outcome']} |")


if __name__ == "__main__":
    main(sys.argv[1])
