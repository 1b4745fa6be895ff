"""Does the gate pass identical code in `call` cells, and catch a leak that is planted in NumPyro?

    python -m measurements.gate.calls FOLDER [--series NAME ...]

Each trial is a whole pytest run of the quick tier's `call` cell, with its own seed. Against stored figures,
a trial's baseline is the trial before it. Trials that FOLDER already holds are not run again.
"""

import argparse
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measurements.gate import planted, runs
from measurements.gate.rates import same_release

QUICK = "gp_regression.short"
PARALLEL = "--ppl-setting=cores=2,chain_method=parallel"
LEAK = """
_leaked, _tidy = [], MCMC.run
def _run(self, *args, **kwargs):
    _leaked.append(b"x" * 10 * 2**20)
    return _tidy(self, *args, **kwargs)
MCMC.run = _run
"""


@dataclass(frozen=True)
class Series:
    ppl: str
    trials: int
    stored: bool = True
    parallel: bool = False


SERIES = {
    "tfp-stored": Series("tfp", 24),
    "numpyro-stored": Series("numpyro", 3),
    "stan-stored": Series("stan", 2),
    "pystan-stored": Series("pystan", 2),
    "pyro-stored": Series("pyro", 2),
    "tfp-against": Series("tfp", 5, stored=False),
    "numpyro-against": Series("numpyro", 1, stored=False),
    "parallel-stored": Series("numpyro", 10, parallel=True),
    "parallel-against": Series("numpyro", 1, stored=False, parallel=True),
}


def trials(folder: Path, series: Series) -> list[dict[str, Any]]:
    cell = [*runs.cell(series.ppl, workload="call", model=QUICK), *([PARALLEL] if series.parallel else [])]
    if series.stored:
        runs.pytest(folder / "0.json", cell)
    done = []
    for index in range(1, series.trials + 1):
        stored = f"--benchmark-compare={folder / f'{index - 1}.json'}"
        baseline = stored if series.stored else f"--ppl-against={same_release(series.ppl)}"
        arguments = [*cell, baseline, "--ppl-require-baseline", f"--ppl-seed={index}"]
        done.append(runs.pytest(folder / f"{index}.json", arguments))
    return done


def row(name: str, done: list[dict[str, Any]]) -> str:
    compared = [each["comparison"] for each in done if "changes" in each["comparison"]]
    ranges = []
    for metric in ("first_call_s", "repeat_call_s"):
        ratios = [each["changes"][metric]["ratio"] for each in compared]
        ranges.append(f"{min(ratios):.2f} to {max(ratios):.2f}")
    failed = f"{sum(each['code'] != 0 for each in done)} of {len(done)}"
    seconds = f"{statistics.median(each['cell_s'] for each in done):.0f}"
    return f"| {' | '.join([name, compared[0]['method'], failed, *ranges, seconds])} |"


def leak(folder: Path) -> str:
    checkout = folder / "checkout"
    python = planted.editable_checkout(checkout, folder / "editable")
    planted.git(checkout, "switch", "--force", "main")
    with (checkout / "numpyro/infer/mcmc.py").open("a") as source:
        source.write(LEAK)
    cell = runs.cell("numpyro", workload="call", model=QUICK)
    entry = runs.pytest(folder / "leak.json", [*cell, python, "--ppl-against=numpyro=git:main"])
    return f"leak: {runs.moved(entry)}, after {entry['comparison']['launches']} launches"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--series", nargs="+", choices=[*SERIES, "leak"], default=[*SERIES, "leak"])
    options = parser.parse_args()
    print("| series | compared | failed | first call | repeated call | s a cell |\n|---|---|--:|--:|--:|--:|")
    for name in options.series:
        folder = options.folder.absolute() / name
        print(leak(folder) if name == "leak" else row(name, trials(folder, SERIES[name])), flush=True)


if __name__ == "__main__":
    main()
