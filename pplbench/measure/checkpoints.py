"""Checkpoints: what a cell has measured, kept on disk until the run's record is written.

Only the measuring is kept. A resumed cell is scored and judged anew, and its test gets the draws as usual.

A file is named FIT-SELECTION. FIT is a hash of all that the fit depends on, so a resumed run may take any
file that starts with it. SELECTION is a hash of the run's tests, so a side run never replaces another's file.
"""

import io
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from pplbench.core import files, software
from pplbench.core.comparison import Comparison
from pplbench.core.errors import CellError
from pplbench.core.fit import Fit
from pplbench.core.option_names import option
from pplbench.core.split import Array
from pplbench.core.version import VERSION
from pplbench.environments.interpreters import Interpreter
from pplbench.measure.cell_setup import CellSetup
from pplbench.ppls import sources
from pplbench.runner.process import TIMED_OUT

SUFFIX = ".checkpoint"


@dataclass(frozen=True)
class Kept:
    fit: Fit | None  # None if it ran out of time
    baseline: str | None = None  # a hash of what the comparison was made against
    comparison: Comparison | None = None
    timeout_s: float = 0.0  # the limit that it ran into
    message: str = ""


class Checkpoint:
    """One cell's. Without a path it keeps nothing."""

    def __init__(self, path: Path | None = None, resume_on: Interpreter | None = None) -> None:
        self._path, self._kept = path, None
        self.warning: str | None = None
        if path and resume_on:
            self._kept = _take_over(path, resume_on)
        self.resumed = self._kept is not None

    @property
    def file_name(self) -> str | None:
        """None until the cell has been measured."""
        return self._path.name if self._path and self._kept and self._path.exists() else None

    def fit(self, measure: Callable[[], Fit], timeout_s: float) -> Fit:
        """The kept fit, or else a new one. One that ran out of time is tried again only with more."""
        if self._kept and self._kept.fit:
            return self._kept.fit
        if self._kept and timeout_s <= self._kept.timeout_s:
            raise CellError(self._kept.message)
        self.resumed = False
        try:
            self._keep(Kept(fit := measure()))
        except CellError as error:
            if str(error).startswith(TIMED_OUT):
                self._keep(Kept(None, timeout_s=timeout_s, message=str(error)))
            raise
        return fit

    def comparison(self, baseline: str, compare: Callable[[], Comparison]) -> Comparison:
        """The kept comparison with this baseline, or else a new one. The fit comes first."""
        assert self._kept is not None
        if self._kept.comparison and self._kept.baseline == baseline:
            return self._kept.comparison
        comparison = compare()
        self._keep(replace(self._kept, baseline=baseline, comparison=comparison))
        return comparison

    def _keep(self, kept: Kept) -> None:
        self._kept = kept
        try:
            if self._path:
                with files.replacing(self._path) as draft:
                    draft.write_bytes(msgspec.msgpack.encode(kept, enc_hook=_pack))
        except OSError as error:  # the record may yet be written, on another disk
            self.warning = f"cells could not be kept for {option('resume')}: {error.strerror}"


class Checkpoints:
    """One run's, in a folder that it shares with other runs."""

    def __init__(self, folder: Path, tests: Iterable[str], hardware: str, resume: bool) -> None:
        self._folder, self._hardware, self._resume = folder, hardware, resume
        self._selection = files.digest(sorted(tests))
        self._opened: set[str] = set()

    def open(self, setup: CellSetup, interpreter: Interpreter) -> Checkpoint:
        where = (interpreter.software, interpreter.toolchain, interpreter.overlay.variables, self._hardware)
        fit_hash = files.digest(hash_of_fit(setup), where)
        is_rerun = fit_hash in self._opened  # a test that is run again must be measured again
        self._opened.add(fit_hash)
        path = self._folder / f"{fit_hash}-{self._selection}{SUFFIX}"
        return Checkpoint(path, interpreter if self._resume and not is_rerun else None)


def hash_of_fit(setup: CellSetup) -> str:
    """A hash of all that a fit depends on, apart from the software and hardware that run it."""
    task = setup.task
    files_run = filter(None, (task.program, setup.ppl.adapter, task.sampler, task.workload_file))
    code = [
        sources.code_of(each) for file in files_run for each in sources.files_of(file, sources.user_folders())
    ]
    return files.digest(
        VERSION, setup.test, setup.cell, setup.problem.hash, setup.settings, task.program_hash, code
    )


def count(folder: Path) -> int:
    return len(list(folder.glob(f"*{SUFFIX}")))


def discard(folder: Path, file_names: Iterable[str]) -> None:
    with suppress(OSError):
        for name in file_names:
            (folder / name).unlink(missing_ok=True)
        folder.rmdir()


def _take_over(path: Path, interpreter: Interpreter) -> Kept | None:
    """Read a file with the same hash of its fit, and move it to `path`. A damaged one counts as none."""
    fit_hash = path.name.partition("-")[0]
    for found in sorted(path.parent.glob(f"{fit_hash}-*{SUFFIX}"), key=lambda each: each != path):
        with suppress(OSError, ValueError, msgspec.DecodeError):
            kept = msgspec.msgpack.decode(found.read_bytes(), type=Kept, dec_hook=_unpack)
            # What a program imports is known only after its fit, so it cannot be in the hash.
            fit = kept.fit
            if not fit or fit.software == interpreter.including(software.imported(fit.software)).software:
                found.replace(path)
                return kept
    return None


def _pack(array: Array) -> bytes:
    np.save(packed := io.BytesIO(), array, allow_pickle=False)
    return packed.getvalue()


def _unpack(_kind: type, packed: bytes) -> Array:
    return np.asarray(np.load(io.BytesIO(packed), allow_pickle=False))
