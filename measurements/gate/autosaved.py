"""With every run saved, does unchanged code raise alarms, and is a slow creep caught from stored times?

    python -m measurements.gate.autosaved FOLDER [--runs 40] [--creeps 5]

Each run is a whole pytest run of one JAGS cell, with its own seed. JAGS is slowed by making it sample
several times over, which changes no version, so there is nothing to rebuild.
"""

import argparse
from pathlib import Path
from typing import Any

from measurements.gate import runs

MODEL = "model { mu ~ dnorm(0, 0.01)\n sd ~ dunif(0, 10)\n for (i in 1:N) { y[i] ~ dnorm(mu, 1 / sd^2) } }\n"
REPEATING_JAGS = """#!/bin/sh
if grep -qs '^parameters in' "$1"; then
    for _ in $(seq 2 "$REPEATS"); do "$REAL_JAGS" "$@"; done
fi
exec "$REAL_JAGS" "$@"
"""
REPEATS = 10  # of unchanged code
CREEP, MOST_STEPS = 1.2, 7


def prepare(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "mean.bug").write_text(MODEL)
    (folder / "y.csv").write_text("y\n" + "".join(f"{i % 7}\n" for i in range(20)))
    (folder / "jags").write_text(REPEATING_JAGS)
    (folder / "jags").chmod(0o755)


def run(folder: Path, series: str, seed: int, repeats: int) -> dict[str, Any]:
    arguments = [
        str(runs.ROOT / "benchmarks"),
        f"--ppl-program=jags={folder / 'mean.bug'}",
        f"--ppl-data={folder / 'y.csv'}",
        "--ppl-workload=chain",
        f"--ppl-seed={seed}",
        f"--benchmark-storage={folder / series / 'saved'}",
        "--benchmark-autosave",
        "--benchmark-compare",
    ]
    real = runs.installed("jags").executable.with_name("jags")
    variables = {"JAGS": str(folder / "jags"), "REAL_JAGS": str(real), "REPEATS": str(repeats)}
    entry = runs.pytest(folder / series / f"{seed}.json", arguments, None, **variables)
    comparison = entry["comparison"]
    found = runs.moved(entry)
    if comparison["method"]:
        found += (
            f" against {comparison['baseline'][:4]}, run time {comparison['changes']['run_s']['ratio']:.2f}×"
        )
    print(f"  {series}, seed {seed}, {repeats / REPEATS:.1f}×: exit {entry['code']}, {found}", flush=True)
    return entry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=40, help="on unchanged code, after the first")
    parser.add_argument("--creeps", type=int, default=5)
    options = parser.parse_args()
    prepare(folder := options.folder.absolute())
    codes = [run(folder, "unchanged", seed, REPEATS)["code"] for seed in range(options.runs + 1)]
    print(f"unchanged code: {sum(map(bool, codes))} alarms in {options.runs} runs")
    for creep in range(1, options.creeps + 1):
        for step in range(MOST_STEPS + 1):
            repeats = round(REPEATS * CREEP**step)
            if failed := run(folder, f"creep-{creep}", 100 * creep + step, repeats)["code"]:
                break
        print(f"creep {creep}: {'failed' if failed else 'still passed'} at {repeats / REPEATS:.1f}×")


if __name__ == "__main__":
    main()
