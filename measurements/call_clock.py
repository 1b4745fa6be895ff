"""Are a call cell's times a user's? Time each PPL's calls beside a plain script that does the same fits.

    python -m measurements.call_clock [--ppl NAME ...] [--launches 3] [--seconds 10]

A launch starts both afresh on one core. They take turns, call by call, and the order swaps each time.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import pplbench
from measurements.gate.runs import installed
from measurements.scripts import plain_script
from pplbench.core.cell import Cell
from pplbench.engine.trials import Trial
from pplbench.problems.of_model import problem_of
from pplbench.registration import CATALOGUE
from pplbench.runner import launches
from pplbench.runner.execution import Execution

TOLERANCE = 0.10
FEWEST_CALLS = 3
IMPORT_S = 15  # long enough for the script to finish importing before anything is timed
SETTINGS = {"chains": 2, "warmup": 200, "draws": 300}


def launch(name: str, number: int, seconds: float, folder: Path) -> np.ndarray:
    """Rows of (the cell's seconds, the script's seconds), the first call first."""
    split = pplbench.get_model("eight_schools").instantiate(seed=1).split()
    cell, interpreter = Cell(split.model, name, "nuts", workload="call"), installed(name)
    task = Trial.of(CATALOGUE, problem_of(split, CATALOGUE), cell, "quick", SETTINGS).task
    with (
        launches.started(task, [Execution(interpreter, folder)]) as [session],
        plain_script("call", interpreter, task, session.child.cores) as plain,
    ):

        def ours(seed: int) -> float:
            session.run(seed, "a call")
            return session.finish(None).calls[-1].wall_s

        def turn(index: int) -> list[float]:
            order = 1 if (number + index) % 2 else -1
            return [side(1000 * number + 10 * index) for side in [ours, plain][::order]][::order]

        time.sleep(IMPORT_S)
        rows = [turn(0)]
        deadline = time.monotonic() + seconds
        while len(rows) < FEWEST_CALLS or time.monotonic() < deadline:
            rows.append(turn(len(rows)))
    return np.array(rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--ppl", nargs="*", default=[name for name, ppl in CATALOGUE.ppls.items() if not ppl.optional]
    )
    parser.add_argument("--launches", type=int, default=3)
    parser.add_argument(
        "--seconds", type=float, default=10, help="the least time for a launch's repeated calls"
    )
    options = parser.parse_args()
    print(
        "| PPL | call | pairs | cell (s) | script (s) | median ratio | range |\n|---|---|--:|--:|--:|--:|--:|"
    )
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for name in options.ppl:
            done = [launch(name, number, options.seconds, Path(folder)) for number in range(options.launches)]
            for which, part in {"first": slice(1), "repeated": slice(1, None)}.items():
                rows = np.concatenate([each[part] for each in done])
                (cell, script), ratios = np.median(rows, axis=0), rows[:, 0] / rows[:, 1]
                worst = max(worst, abs(np.median(ratios) - 1))
                spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
                figures = f"{cell:.3f} | {script:.3f} | {np.median(ratios):.3f} | {spread}"
                print(f"| {name} | {which} | {len(rows)} | {figures} |", flush=True)
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    raise SystemExit(main())
