"""Lines that say what a long cell is doing, and how far a long run has come."""

import math
import sys
import time
from contextlib import nullcontext

import pytest

FIRST_S, EVERY_S = 10.0, 20.0
TIME_LEFT_EVERY_S = 60.0


class ProgressLines:
    """Says now and then what a long cell is doing, past pytest's capture."""

    def __init__(self, config: pytest.Config, cell: str) -> None:
        self._config, self._cell = config, cell
        self._started = time.monotonic()
        self._due = FIRST_S

    def __call__(self, stage: str) -> None:
        elapsed = time.monotonic() - self._started
        if elapsed < self._due and not stage.startswith(("waiting", "installing")):
            return
        self._due = elapsed + EVERY_S
        capture = self._config.pluginmanager.getplugin("capturemanager")
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            self._write(f"  {self._cell}: {stage} ({elapsed:.0f} s so far)")

    def _write(self, line: str) -> None:
        terminal = self._config.pluginmanager.getplugin("terminalreporter")
        if terminal is None or hasattr(self._config, "workerinput"):
            print(line, file=sys.stderr, flush=True)  # of a worker's streams, only this is seen
        else:
            terminal.write_line(line)
            terminal.flush()


class TimeLeft:
    """Takes it that the cells to come will last as long as those so far."""

    def __init__(self) -> None:
        self._finished: set[str] = set()
        self._measured, self._spent_s = 0, 0.0  # without the resumed cells, which say nothing of the rest
        self._last = self._shown = time.monotonic()

    def after(self, test: str, count: int, is_resumed: bool) -> str | None:
        """Notes that one of so many tests has finished. Now and then it gives a line."""
        now = time.monotonic()
        self._finished.add(test)
        if not is_resumed:
            self._measured, self._spent_s = self._measured + 1, self._spent_s + now - self._last
        self._last, left = now, count - len(self._finished)
        if now - self._shown < TIME_LEFT_EVERY_S or not (left > 0 and self._measured):
            return None
        self._shown = now
        hours, minutes = divmod(math.ceil(left * self._spent_s / self._measured / 60), 60)
        duration = f"{hours} h {minutes} min" if hours else f"{minutes} min"
        return f"pplbench: {len(self._finished):,} of {count:,} cells done, about {duration} left"
