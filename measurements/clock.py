"""Is the clock honest? Time each adapter beside a plain script that does the same fit.

    python -m measurements.clock [--ppl NAME ...] [--seconds 40]

The two take turns on one core, with the same seeds and the order swapped each round. Their ratio
is the median over rounds, since a neighbour's burst of work lands on one side only.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np

import pplbench
from pplbench.core.cell import Cell
from pplbench.engine.trials import Trial
from pplbench.problems.of_model import problem_of
from pplbench.record.strict import strict
from pplbench.registration import CATALOGUE
from pplbench.runner import discovery, launches
from pplbench.runner.execution import Execution
from pplbench.runner.interpreters import Interpreter
from pplbench.runner.session import Task

TOLERANCE = 0.10
MIN_ROUNDS = 8


@contextmanager
def plain_script(
    interpreter: Interpreter, task: Task, build: Path | None, core: int | None
) -> Iterator[Callable[[int], float]]:
    ppl = interpreter.ppl
    script = Path(__file__).parent.absolute() / "plain" / f"plain_{ppl.name}{ppl.adapter.suffix}"
    launcher = interpreter.command("")[:-1] if ppl.language == "julia" else [interpreter.executable]
    described = {
        **asdict(task.settings),
        **{"x": task.data["x"][:, 0], "y": task.data["y"], "stan_data": task.data},
        **{"program": str(task.program), "build": str(build)},
    }
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        Path(folder, "task.json").write_text(json.dumps(strict(described)))
        pipes = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": log,
            "text": True,
            "bufsize": 1,
        }
        with subprocess.Popen([*launcher, script], cwd=folder, env=interpreter.variables(), **pipes) as child:
            if core is not None:
                os.sched_setaffinity(child.pid, {core})

            def run(seed: int) -> float:
                print(seed, file=child.stdin)
                for line in child.stdout:
                    if line.startswith("seconds"):
                        return float(line.split()[1])
                raise SystemExit(Path(log.name).read_text())

            run(0)  # compiles
            yield run


def compare(interpreter: Interpreter, algorithm: str, seconds: float, folder: Path) -> np.ndarray:
    """Rows of (adapter's seconds, script's seconds)."""
    split = pplbench.get_model("gp_regression").published().split()
    cell = Cell(split.model, interpreter.ppl.name, algorithm)
    task = Trial.of(CATALOGUE, problem_of(split, CATALOGUE), cell, "quick", {}).task
    with (
        launches.started(task, [Execution(interpreter, folder, keep_builds=True)]) as [launched],
        plain_script(
            interpreter, task, launched.build and launched.build.folder, launched.child.core
        ) as plain,
    ):
        launched.compile()
        sides = [lambda seed: launched.chain(seed).wall_s, plain]
        rounds, deadline = [], time.monotonic() + seconds
        while len(rounds) < MIN_ROUNDS or time.monotonic() < deadline:
            order = 1 if len(rounds) % 2 else -1
            rounds.append([side(len(rounds) + 1) for side in sides[::order]][::order])
    return np.array(rounds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--ppl", nargs="*", default=[name for name, ppl in CATALOGUE.ppls.items() if not ppl.optional]
    )
    parser.add_argument("--algorithm", nargs="*", default=["advi", "hmc", "nuts"])
    parser.add_argument("--seconds", type=float, default=40, help="the least time to spend on a cell")
    options = parser.parse_args()
    print("| PPL | algorithm | rounds | adapter (s) | script (s) | ratio |\n|---|---|--:|--:|--:|--:|")
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for name in options.ppl:
            interpreter = discovery.find(CATALOGUE.ppl(name))
            if interpreter is None:
                raise SystemExit(discovery.missing(name))
            for algorithm in sorted({*options.algorithm} & {*interpreter.ppl.algorithms}):
                rounds = compare(interpreter, algorithm, options.seconds, Path(folder))
                adapter, script = np.median(rounds, axis=0)
                ratio = np.median(rounds[:, 0] / rounds[:, 1])
                worst = max(worst, abs(ratio - 1))
                row = f"{name} | {algorithm} | {len(rounds)} | {adapter:.3f} | {script:.3f} | {ratio:.3f}"
                print(f"| {row} |", flush=True)
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    raise SystemExit(main())
