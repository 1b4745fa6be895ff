"""One build of a program for all of its algorithms, and for all the workers of a run."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pplbench.core import files
from pplbench.runner.locks import locked


@dataclass(frozen=True)
class Build:
    folder: Path
    state: Literal["cold", "shared", "kept"]
    seconds: float | None = None
    cpu_s: float | None = None
    peak_rss_mb: float | None = None


def obtain(
    folder: Path, run_id: str, make: Callable[[Path], tuple[float, ...]], on_wait: Callable[[], None]
) -> Build:
    """`make` fills the folder and returns `Build`'s figures, which belong to its run alone."""
    receipt = folder.with_suffix(".json")
    with locked(folder.with_suffix(".lock"), on_wait):
        if receipt.exists() and folder.exists():
            made_by, *figures = json.loads(receipt.read_text())
            return Build(folder, "shared", *figures) if made_by == run_id else Build(folder, "kept")
        receipt.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)  # what an interrupted build left
        folder.mkdir()
        figures = list(make(folder))
        files.write(receipt, json.dumps([run_id, *figures]))
        return Build(folder, "cold", *figures)
