"""What a cell has measured, kept on disk until the run's record is written, so that a run can be resumed.

Only the measuring is kept. A resumed cell is scored and judged anew, and its test gets the draws as usual.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec

from pplbench.core import files
from pplbench.core.cell import Cell
from pplbench.core.comparison import Comparison, NotCompared
from pplbench.core.fit import Chain, Fit
from pplbench.core.settings import Settings
from pplbench.core.software import Package
from pplbench.core.split import Split
from pplbench.core.version import VERSION
from pplbench.runner import wire
from pplbench.runner.interpreters import Interpreter

SUFFIX = ".checkpoint"


def path_of(folder: Path, cell: str, tier: str, seed: int) -> Path:
    return folder / f"{_digest(cell, tier, seed)}{SUFFIX}"


def terms(cell: Cell, split: Split, settings: Settings, interpreter: Interpreter, hardware: str) -> str:
    """All that a fit depends on."""
    ppl = interpreter.ppl
    added = ppl.added(cell.algorithm)
    sources = [ppl.adapter, ppl.program(cell.model, cell.program).file, *([added.file] if added else [])]
    code = [source.read_bytes() for source in sources]
    return _digest(VERSION, split.data_hash, settings, interpreter.software, code, hardware)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class Checkpoint:
    def __init__(self, path: Path | None, terms: str, resume: bool) -> None:
        self._path, self._kept = path, dict[str, Any](terms=terms)
        self.problem: str | None = None
        if path and resume:
            with suppress(OSError, ValueError, KeyError, TypeError):  # then the cell is measured again
                if (found := wire.decode(path.read_bytes()))["terms"] == terms:
                    self._kept = found
        self.resumed = "fit" in self._kept

    @property
    def name(self) -> str | None:
        return self._path.name if self._path and self._path.exists() else None

    def fit(self, measure: Callable[[], Fit]) -> Fit:
        if fields := self._kept.get("fit"):
            chains = tuple(Chain(**chain) for chain in fields["chains"])
            software = {name: Package(**each) for name, each in fields["software"].items()}
            return Fit(**{**fields, "chains": chains, "software": software})
        fit = measure()
        self._keep(fit=asdict(fit))
        return fit

    def comparison(
        self, baseline: object, compare: Callable[[], Comparison | NotCompared]
    ) -> Comparison | NotCompared:
        if self._kept.get("baseline") == _digest(baseline):
            return msgspec.convert(self._kept["comparison"], Comparison)
        if isinstance(outcome := compare(), Comparison):
            self._keep(baseline=_digest(baseline), comparison=asdict(outcome))
        return outcome

    def _keep(self, **more: Any) -> None:
        self._kept |= more
        try:
            if self._path:
                files.write(self._path, wire.encode(self._kept).decode())
        except OSError as error:  # the record may yet be written, on another disk
            self.problem = f"cells could not be kept for --ppl-resume: {error.strerror}"
