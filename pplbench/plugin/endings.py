"""A run that ends early, or cannot write its record, keeps its finished cells for --ppl-resume."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import FrameType

import pytest

from pplbench.plugin import saved_runs
from pplbench.workflow.checkpoints import SUFFIX


def hint(config: pytest.Config) -> list[str]:
    """A run that was killed outright could not say this itself."""
    if config.option.ppl_resume or not (count := len(list(folder(config).glob(f"*{SUFFIX}")))):
        return []
    return [f"  an unfinished run has left cells in {folder(config)} ({count}); --ppl-resume reuses them"]


def folder(config: pytest.Config) -> Path:
    return (saved_runs.folder(config) or config.rootpath / ".benchmarks") / "unfinished"


def interrupt_on_termination(config: pytest.Config) -> None:
    """CI cancels a job with SIGTERM, on which pytest would write nothing."""
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, _interrupt)
                config.add_cleanup(partial(_restore, number))


def _interrupt(number: int, _frame: FrameType | None) -> None:
    signal.signal(number, signal.SIG_IGN)  # a second one must not cut the saving short
    raise KeyboardInterrupt(signal.Signals(number).name)


def _restore(number: int) -> None:
    signal.signal(number, signal.SIG_DFL)


def discard(config: pytest.Config, checkpoints: Iterable[str]) -> None:
    with suppress(OSError):
        for name in checkpoints:
            (folder(config) / name).unlink(missing_ok=True)
        folder(config).rmdir()
