"""What the gate costs on identical code, over a plain run, and whether it raises false alarms.

    python -m measurements.gate.cost FOLDER [--trials N] [--ppl NAME ...] [--workload NAME ...]

A trial is a plain run of a quick cell with a new seed, and then the same with `--ppl-against`. The baseline
differs only in a variable that nothing reads. Trials that FOLDER already holds are not run again.
"""

import argparse
import statistics
from pathlib import Path

from measurements.gate import runs

PPLS = ("jags", "stan", "pymc", "numpyro", "pyro", "tfp", "pystan")
MODELS = {"chain": "gp_regression", "call": "gp_regression.short"}


def trial(folder, ppl, workload, seed):
    cell = [*runs.cell(ppl, MODELS[workload], workload=workload), f"--ppl-seed={seed}"]
    if ppl == "jags":
        cell = [*runs.cell(ppl, "eight_schools", "gibbs", workload), f"--ppl-seed={seed}"]
        cell += ["--ppl-tier=full"] * (workload == "call")
    runs.pytest(folder / f"{ppl}.{workload}.{seed}.plain.json", cell)
    against = f"--ppl-against={ppl}=env:UNREAD_VARIABLE=1"
    runs.pytest(folder / f"{ppl}.{workload}.{seed}.gate.json", [*cell, against, "--ppl-require-baseline"])


def row(folder, ppl, workload):
    files = [each.with_suffix(".json") for each in folder.glob(f"{ppl}.{workload}.*.gate.done")]
    gates = [*map(runs.read, files)]
    plains = [runs.read(each.with_name(each.name.replace(".gate.", ".plain."))) for each in files]
    if not gates:
        return
    compared = [each["comparison"] for each in gates]
    speed = "repeat_call_s" if workload == "call" else "run_s" if ppl == "jags" else "s_per_gradient"
    ratios = [each["changes"][speed]["ratio"] for each in compared]
    costs = [gate["whole_s"] / plain["whole_s"] for gate, plain in zip(gates, plains, strict=True)]
    figures = [
        f"{ppl}, {workload}",
        f"{sum(each['verdict'] == 'regressed' for each in compared)} of {len(gates)}",
        str(sum(each["verdict"] == "inconclusive" for each in compared)),
        f"{min(ratios):.3f} to {max(ratios):.3f}",
        f"{statistics.median(each['launches'] for each in compared):g}",
        f"{statistics.median(each['whole_s'] for each in gates):.0f} ({statistics.median(costs):.1f}×)",
    ]
    print(f"| {' | '.join(figures)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("--trials", type=int, default=3)
    parser.add_argument("--ppl", nargs="+", default=PPLS)
    parser.add_argument("--workload", nargs="+", default=MODELS)
    options = parser.parse_args()
    for seed in range(options.trials):
        for ppl in options.ppl:
            for workload in options.workload:
                trial(options.folder, ppl, workload, seed)
    print("| cell | failed | inconclusive | speed | launches | seconds |\n|---|--:|--:|--:|--:|--:|")
    for workload in MODELS:
        for ppl in (*PPLS, "turing"):
            row(options.folder, ppl, workload)


if __name__ == "__main__":
    main()
