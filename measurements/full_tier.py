"""The timing table of a full-tier record, and each MCMC cell's distance from the exact posterior.

pytest benchmarks/ --ppl-tier full --benchmark-json full.json
python -m measurements.full_tier full.json
"""

import json
import sys
from pathlib import Path

from pplbench.record import schema


def largest_error(cell: schema.Entry) -> float:
    """Over every mean and sd, in Monte Carlo standard errors."""
    return max(
        abs(cell["posterior"][name][moment] - exact[moment]) / cell["posterior"][name][f"{moment}_se"]
        for name, exact in cell["reference"]["posterior"].items()
        for moment in ("mean", "sd")
    )


def main(path: str) -> None:
    print("| cell | compile (s) | run (s) | ESS/s | largest error | verdict |\n|---|--:|--:|--:|--:|---|")
    for cell in schema.entries(json.loads(Path(path).read_text())["benchmarks"]):
        mcmc = f"{cell['ess_per_s']:.3g} | {largest_error(cell):.1f}" if cell["ess_per_s"] else "|"
        print(
            f"| {cell['cell']} | {cell['compile_s']:.1f} | {cell['run_s']:.3g} | {mcmc} | {cell['outcome']} |"
        )


if __name__ == "__main__":
    main(sys.argv[1])
