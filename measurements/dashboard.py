"""The dashboard's speed, its false alerts, and the steps that it finds.

python -m measurements.dashboard speed RECORD
python -m measurements.dashboard alerts RECORD
python -m measurements.dashboard stories RECORD
python -m measurements.dashboard jax FOLDER
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
from playwright.sync_api import sync_playwright

from measurements import histories
from measurements.gate import releases, runs
from pplbench.core.software import Package
from pplbench.record.entry import Entry
from pplbench.record.runs import Run, read
from pplbench.report.html.dashboard import Dashboard

CELLS, NIGHTS, HISTORIES = 150, 60, 20
REAL_RUNS = 6  # on each side of JAX's step


def build(history: Path, output: Path) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "pplbench", "report", history, "-o", output], check=True)
    return time.perf_counter() - started


def open_page(page_file: Path) -> float:
    """Until every figure is drawn."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto(page_file.as_uri())
        page.wait_for_function("() => !document.querySelector('figure:not([hidden]) .plot:not(:has(svg))')")
        return time.perf_counter() - started


def speed(record: Path) -> None:
    for length in (91, 182, 365):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name, "history")
            folder.mkdir()
            for night, each in enumerate(histories.nights(json.loads(record.read_text()), length, CELLS, {})):
                # Indented, as pytest-benchmark saves it.
                (folder / f"{night}.json").write_bytes(
                    msgspec.json.format(json.dumps(each).encode(), indent=4)
                )
            size = sum(file.stat().st_size for file in folder.iterdir()) / 2**20
            seconds, page = build(folder, Path(name)), Path(name, "index.html")
            opened = f"{page.stat().st_size / 2**20:.1f} MB, open in {open_page(page):.1f} s"
            print(f"{length} runs ({size:.0f} MB): built in {seconds:.1f} s; {opened}", flush=True)


def simulated(real: Run, seed: int, factor: float, after: int) -> Iterator[Run]:
    """As `histories.nights`, but without the files. Every cell steps, `after` runs before the end."""
    cells = [cell for cell in real.cells if cell.passed and cell.metrics["run_s"]]
    factors = histories.noise(np.random.default_rng(seed), NIGHTS, CELLS, len(histories.GROUPS))
    factors[NIGHTS - after :, :, 0] *= factor
    for night in factors:
        made = []
        for number, own in enumerate(night):
            cell = cells[number % len(cells)]
            scales = {name: each for group, each in zip(histories.GROUPS, own, strict=True) for name in group}
            metrics = {name: value and value * scales.get(name, 1) for name, value in cell.metrics.items()}
            made.append(msgspec.structs.replace(cell, name=f"{number}/ppl/algorithm", metrics=metrics))
        yield replace(real, cells=made, untimed=[])


def alerts(record: Path) -> None:
    real = read(record, Entry)
    flat = [Dashboard(list(simulated(real, seed, 1, 0))) for seed in range(HISTORIES)]
    counts = {
        "confirmed": [sum(each.is_confirmed for each in board.alerts) for board in flat],
        "open and unconfirmed": [sum(not each.is_confirmed for each in board.worse) for board in flat],
        "resolved": [len(board.resolved) for board in flat],
    }
    for kind, each in counts.items():
        print(f"{kind} alerts on {HISTORIES} flat histories: {each}")
    for factor, after in ((10, 1), (3.5, 1), (2.5, 2), (2, 3), (1.2, 5), (1.1, 5), (1.1, 14)):
        boards = [Dashboard(list(simulated(real, seed, factor, after))) for seed in range(4)]
        offsets = [
            [each.run - NIGHTS + after for each in own if each.metric == "run_s" and each.undone is None]
            for board in boards
            for own in board.shifts.values()
        ]
        found, exact = (
            sum(any(abs(each) <= 2 for each in own) for own in offsets),
            sum(0 in own for own in offsets),
        )
        print(f"{factor}× after {after} runs: {found} of {len(offsets)} found, {exact} at the very run")


def _quiet(
    real: Run, seed: int, cells: int, slower: Callable[[int], float], cpu_changes: bool
) -> Iterator[Run]:
    """45 nights with 3% noise and no spikes. A package changes whenever the cells' speed does."""
    cell, rng = (
        next(each for each in real.cells if each.passed and each.metrics["run_s"]),
        np.random.default_rng(seed),
    )
    for night in range(45):
        machine = replace(cell.machine, hardware="new" if cpu_changes and night == 44 else "old")
        same = {"machine": machine, "software": {"jax": Package(str(slower(night)))}}
        times = slower(night) * np.exp(0.03 * rng.standard_normal(cells))
        made = [
            msgspec.structs.replace(
                cell, name=f"{number}/ppl/nuts", metrics={**cell.metrics, "run_s": each}, **same
            )
            for number, each in enumerate(times)
        ]
        yield replace(real, cells=made, untimed=[])


def stories(record: Path) -> None:
    """How many cells the page flags, as worse or as not compared."""
    real = read(record, Entry)
    told = {
        "no change": lambda night: 1,
        "1.3× from night 25 of 45": lambda night: 1.3 if night >= 25 else 1,
        "4×, and later 1.5×": lambda night: 1 if night < 20 else 4 if night < 35 else 1.5,
        "4×, and later as at first": lambda night: 4 if 20 <= night < 35 else 1,
        "4× on a new CPU last night": lambda night: 4 if night == 44 else 1,
        "1.4× last night": lambda night: 1.4 if night == 44 else 1,
    }
    for story, slower in told.items():
        boards = [
            Dashboard(list(_quiet(real, seed, 30, slower, "CPU" in story))) for seed in range(HISTORIES)
        ]
        worse = sum(bool(board.worst(track)) for board in boards for track in board.tracks)
        apart = sum(len(each) for board in boards for each in board.not_compared.values())
        print(f"{story}: of {30 * HISTORIES} cells, {worse} worse and {apart} not compared")


def jax(folder: Path) -> None:
    cell = runs.cell("numpyro", "eight_schools")
    for version in (releases.GOOD, releases.BAD):
        python = runs.numpyro_environment(
            folder / f"jax-{version}", "numpyro==0.15.3", *releases.jax_at(version)
        )
        for night in range(REAL_RUNS):
            runs.pytest(folder / "nights" / f"{version}-{night}.json", [*cell, python])
    history = [read(file, Entry) for file in sorted((folder / "nights").glob("*.json"))]
    for alert in Dashboard(history).alerts:
        print(f"{history[alert.lead.run].name}: {alert.lead}; {', '.join(alert.first.cause.changes)}")


if __name__ == "__main__":
    {"speed": speed, "alerts": alerts, "stories": stories, "jax": jax}[sys.argv[1]](
        Path(sys.argv[2]).absolute()
    )
