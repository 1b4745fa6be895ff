"""Work that the harness itself does on a child's core."""

from __future__ import annotations

import hashlib
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

FILLER = bytes(2**18)  # hashing this takes a fraction of a millisecond, and releases the GIL
# Stored times are scaled by the yardstick, so a change to it needs a new key in the record.
MATRIX = np.eye(30) + 0.5
FACTORISATIONS, ADDITIONS = 200, 60_000


@contextmanager
def _on(core: int | None) -> Iterator[None]:
    """Move the calling thread alone."""
    if core is None:
        yield
        return
    usual = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, usual)


def keep_busy(core: int | None, until: threading.Event) -> None:
    with _on(core):
        while not until.is_set():
            hashlib.sha256(FILLER)


def yardstick(core: int | None) -> float:
    """The CPU seconds of a fixed workload, which say how fast the core is just now."""
    with _on(core):
        started = time.thread_time()
        for _ in range(FACTORISATIONS):
            np.exp(-np.linalg.cholesky(MATRIX))
        sum(number * number for number in range(ADDITIONS))
        return time.thread_time() - started
