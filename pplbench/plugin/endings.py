"""A run that ends early, or cannot write its record, keeps its finished cells for --ppl-resume."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from types import FrameType

import pytest

from pplbench.engine import checkpoints
from pplbench.plugin import saved_runs


def checkpoint_folder(config: pytest.Config) -> Path:
    return (saved_runs.folder(config) or config.rootpath / ".benchmarks") / "unfinished"


def discard_checkpoints(config: pytest.Config, file_names: Iterable[str]) -> None:
    checkpoints.discard(checkpoint_folder(config), file_names)


def hint(config: pytest.Config) -> list[str]:
    """A line about an unfinished run's cells. One that was killed outright could not print it itself."""
    folder = checkpoint_folder(config)
    if config.option.ppl_resume or not (count := checkpoints.count(folder)):
        return []
    advice = "--ppl-resume reuses them, and deleting that folder forgets them"
    return [f"an unfinished run has left cells in {folder} ({count}); {advice}"]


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
