"""A config's output folder, with the test file that it becomes."""

from __future__ import annotations

import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

from pplbench.core import files
from pplbench.record import runs
from pplbench.record.cells import DetailedCell
from pplbench.report import images
from pplbench.report.html.one_run import Report
from pplbench.workflow.configs.reading import Config
from pplbench.workflow.reports import RECORD

TEST_FILE = "test_config.py"
TEST = '''\
"""config.json as a pytest benchmark."""

import pytest

import pplbench

CELLS = [
{cells}
]


@pytest.mark.parametrize(("ppl", "algorithm", "settings"), CELLS)
def test_config(ppl_benchmark, ppl, algorithm, settings):
    model = pplbench.get_model({config.model.name!r})
    split = model.instantiate(seed={config.seed}, **{config.arguments!r}).split({config.train_fraction!r})
    ppl_benchmark(split, ppl=ppl, algorithm=algorithm, **settings)
'''


def make_folder(config: Config, source: Path) -> Path:
    config.output_root.mkdir(parents=True, exist_ok=True)
    stamp = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    for number in count(1):
        folder = config.output_root / (stamp if number == 1 else f"{stamp}_{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    shutil.copyfile(source, folder / "config.json")
    files.write(folder / "pytest.ini", "[pytest]\n")  # or a surrounding project's settings would apply
    files.write(folder / TEST_FILE, TEST.format(config=config, cells="\n".join(_cells(config))))
    if config.left_out:
        files.write(folder / "left_out.txt", "".join(f"{line}\n" for line in config.left_out))
    return folder


def _cells(config: Config) -> Iterator[str]:
    uses = Counter[str]()
    for entry in config.entries:
        uses[name := f"{entry.ppl}-{entry.algorithm}"] += 1
        if uses[name] > 1:
            name += f"-{uses[name]}"
        marks = f", marks=pytest.mark.ppl_legend(**{entry.legend!r})" if entry.legend else ""
        yield f"    pytest.param({entry.ppl!r}, {entry.algorithm!r}, {entry.settings!r}, id={name!r}{marks}),"


def command(config: Config, folder: Path, more: Sequence[str]) -> list[str]:
    """A path is joined to its option, or pytest would take it for a test."""
    folder = folder.absolute()
    options = [
        f"--rootdir={folder}",
        f"--config-file={folder / 'pytest.ini'}",
        "--ppl-tier=full",
        f"--ppl={','.join(dict.fromkeys(entry.ppl for entry in config.entries))}",
        f"--ppl-report={folder}",
        *([f"--ppl-save-draws={folder / 'draws'}"] if config.save_draws else []),
        *config.verbosity,
    ]
    return [sys.executable, "-m", "pytest", str(folder / TEST_FILE), *options, *more]


def save_figures(config: Config, folder: Path) -> Iterator[Path]:
    if config.figure_kind and (folder / RECORD).exists():
        figures = Report([runs.read(folder / RECORD, DetailedCell)]).figures()
        wanted = [(name, figure) for name, figure in figures if figure.name.startswith("pll")]
        yield from images.save(wanted, folder / "figures", config.figure_kind)
