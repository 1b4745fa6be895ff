"""How often do the default thresholds fail a healthy cell?

    python -m measurements.false_alarms --seeds 50

Seed N here gives the chains of `pytest benchmarks/ --ppl-seed N`. One child serves all seeds.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import pplbench
from pplbench import ppls
from pplbench.core.cell import Cell
from pplbench.core.fit import Fit
from pplbench.core.result import Result
from pplbench.core.settings import TIERS, Settings
from pplbench.core.split import Split
from pplbench.gates import quality
from pplbench.gates.thresholds import Thresholds
from pplbench.runner import fitting, interpreters
from pplbench.workflow.cell import Bench, task_for

WATCHED = ("rhat_max", "ess_bulk_min", "ess_tail_min", "divergence_rate", "pll", "pll_per_point")


def results(cell: Cell, split: Split, settings: Settings, tier: str, seeds: range) -> Iterator[Result]:
    interpreter = interpreters.find(ppls.get(cell.ppl))
    if interpreter is None:
        raise SystemExit(interpreters.missing(cell.ppl))
    task, bench = task_for(interpreter.ppl, split, settings), Bench(tier)
    with tempfile.TemporaryDirectory() as folder:
        conditions = fitting.Conditions(Path(folder), timeout_s=float("inf"), keep_builds=True)
        with fitting.launch(interpreter, task, conditions, core=None) as launched:
            for seed in seeds:
                seeded = replace(task, settings=replace(settings, seed=seed))
                chains = tuple(map(launched.chain, seeded.settings.chain_seeds()))
                fit = Fit(chains, 0, None, "kept", 0, None, {}, interpreter.source, None)
                yield bench.score(cell, split, seeded, fit)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ppl", default="numpyro")
    parser.add_argument("--algorithm", nargs="*")
    parser.add_argument("--tier", choices=TIERS, default="quick")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=50)
    options = parser.parse_args()
    split = pplbench.get_model("gp_regression").published().split()
    seeds, alarms = range(options.first, options.first + options.seeds), 0
    for algorithm in options.algorithm or ppls.get(options.ppl).algorithms:
        cell, seen, passed = Cell(split.model, options.ppl, algorithm), [], 0
        for result in results(cell, split, Settings.of(algorithm, options.tier, {}), options.tier, seeds):
            failures = quality.judge(result, Thresholds())
            for failure in failures:
                print(f"  seed {result.settings.seed}: {failure.message}", flush=True)
            passed += not failures
            seen.append([result.metrics[name] for name in WATCHED])
        print(f"{cell.name}: passed {passed} of {len(seeds)}")
        for name, values in zip(WATCHED, np.array(seen, dtype=float).T, strict=True):
            if not np.isnan(values).all():
                print(
                    f"  {name}: {values.min():.5g} to {values.max():.5g}, sd {values.std():.3g}", flush=True
                )
        alarms += len(seeds) - passed
    return int(alarms > 0)


if __name__ == "__main__":
    raise SystemExit(main())
