"""How often does the gate fail identical code, and how often does it catch a small slowdown?

    python -m measurements.gate.rates FOLDER [--series NAME ...] [--cores 0 1]

Each trial is a whole pytest run of the quick GP under NUTS, with its own seed. One in five is NumPyro's
and the rest are Stan's. Trials that FOLDER already holds are not run again.
"""

import argparse
import os
import queue
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from measurements.gate import runs


@dataclass(frozen=True)
class Series:
    trials: int
    stored: bool = False
    loaded: bool = False  # two trials share each core: imports, compilers and samplers are the load
    slowdown: float = 0


FIRST = "identical"  # its records are the saved runs of the others
SERIES = {
    FIRST: Series(50),
    "identical-loaded": Series(50, loaded=True),
    "stored": Series(50, stored=True),
    "stored-loaded": Series(50, stored=True, loaded=True),
    "slower-5": Series(20, slowdown=0.05),
    "slower-3": Series(20, slowdown=0.03),
    "slower-2": Series(20, slowdown=0.02),
}


def ppl_of(index: int) -> str:
    return "numpyro" if index % 5 == 1 else "stan"


@cache
def same_release(name: str) -> str:
    interpreter = runs.installed(name)
    return f"{name}={interpreter.own_package}=={interpreter.versions[interpreter.own_package]}"


def trial(folder: Path, name: str, index: int, core: int, locks: str) -> None:
    series, ppl = SERIES[name], ppl_of(index)
    arguments = [*runs.cell(ppl), f"--ppl-seed={index}"]
    if series.stored:
        arguments.append(f"--benchmark-compare={folder / FIRST / f'{index}.json'}")
    else:
        arguments.append(f"--ppl-against={same_release(ppl)}")
    if series.slowdown:
        arguments += ["-p", "measurements.gate.slowed"]
    slowdown = {"SLOWDOWN": str(series.slowdown), "SLOWDOWN_NOTES": str(folder / name / "added")}
    runs.pytest(folder / name / f"{index}.json", arguments, core, TMPDIR=locks, SLOWDOWN_PPL=ppl, **slowdown)


def run_series(folder: Path, name: str, cores: list[int]) -> None:
    waiting: queue.SimpleQueue[int] = queue.SimpleQueue()
    for index in range(SERIES[name].trials):
        waiting.put(index)

    def stream(core: int) -> None:
        with tempfile.TemporaryDirectory() as locks:  # its own, or a second stream would wait for the core
            while not waiting.empty():
                trial(folder, name, waiting.get_nowait(), core, locks)

    streams = cores * (2 if SERIES[name].loaded else 1)
    with ThreadPoolExecutor(len(streams)) as threads:
        list(threads.map(stream, streams))


def row(folder: Path, name: str) -> str:
    """`mean:5%` is pytest-benchmark's rule, applied to the trial and the first series' run of its seed."""
    trials = {int(done.stem): runs.read(done.with_suffix(".json")) for done in (folder / name).glob("*.done")}
    failed = sum(each["code"] != 0 for each in trials.values())
    plain = sum(
        each["run_s"] > 1.05 * runs.read(folder / FIRST / f"{i}.json")["run_s"] for i, each in trials.items()
    )
    speeds = [each["comparison"]["changes"]["s_per_gradient"] for each in trials.values()]
    ratios = [speed["ratio"] for speed in speeds]
    by_ppl = {
        ppl: [each["cell_s"] for each in trials.values() if each["ppl"] == ppl] for ppl in ("stan", "numpyro")
    }
    added = folder / name / "added"
    return " | ".join(
        [
            name
            + (f" ({statistics.mean(map(float, added.read_text().split())):.1%})" if added.exists() else ""),
            f"{failed} of {len(trials)}",
            "" if name == FIRST else f"{plain} of {len(trials)}",
            f"{min(ratios):.3f} to {max(ratios):.3f}",
            f"{statistics.median(speed['interval'][1] for speed in speeds):.3f}",
            f"{statistics.median(each['comparison']['launches'] for each in trials.values()):g}",
            " / ".join(f"{statistics.median(seconds):.0f}" for seconds in by_ppl.values() if seconds),
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--series", nargs="*", choices=SERIES, default=list(SERIES), help="none: only report")
    parser.add_argument("--cores", nargs="+", type=int, default=sorted(os.sched_getaffinity(0))[:2])
    options = parser.parse_args()
    folder = options.folder.absolute()
    for name in options.series:
        run_series(folder, name, options.cores)
    print("| series | failed | mean:5% | time per gradient | upper end | launches | s, Stan / NumPyro |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in SERIES:
        if any((folder / name).glob("*.done")):
            print(f"| {row(folder, name)} |")


if __name__ == "__main__":
    main()
