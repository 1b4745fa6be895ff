"""Where a child's time went: on the CPU, in the queue for it, or waiting for something else."""

from __future__ import annotations

import multiprocessing
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
# Of CPU time, the share and the seconds that may belong to no thread that the scheduler told us of.
UNSEEN_SHARE, UNSEEN_S = 0.1, 0.01


class Scheduled(NamedTuple):
    running_s: float
    queued_s: float


class Times(NamedTuple):
    wall_s: float
    cpu_s: float | None
    off_cpu_s: float | None  # asleep or blocked; the wait for a shared core is not in it


_finished_programs = [Scheduled(0, 0)]


def run_program(command: Sequence[str | Path], **options: Any) -> None:
    """`subprocess.run(check=True)`, for a program that a chain waits for. It keeps that time visible."""
    with subprocess.Popen(command, **options) as process:
        if sys.platform == "linux":
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # its figures go once it is reaped
            _finished_programs[0] = _total([*_finished_programs, *_threads(process.pid).values()])
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)


class Stopwatch:
    """Covers this process, its finished children (CmdStan) and its living workers (PyStan)."""

    def __init__(self) -> None:
        self._scheduled, self._cpu_s = _scheduled(), _cpu_seconds()
        self._started = time.perf_counter()

    def read(self) -> Times:
        wall_s = time.perf_counter() - self._started
        cpu_now, scheduled = _cpu_seconds(), _scheduled()
        if cpu_now is None or self._cpu_s is None:
            return Times(wall_s, None, None)
        cpu_s = cpu_now - self._cpu_s
        now = _total(list(scheduled.values()))
        before = _total([self._scheduled[name] for name in scheduled.keys() & self._scheduled.keys()])
        # A thread that came and went took its queueing with it, which would then pass for sleep.
        if not now.running_s or now.running_s - before.running_s < (1 - UNSEEN_SHARE) * cpu_s - UNSEEN_S:
            return Times(wall_s, cpu_s, None)
        return Times(wall_s, cpu_s, max(wall_s - cpu_s - (now.queued_s - before.queued_s), 0))


def clocked(work: Callable[[], T]) -> tuple[T, dict[str, Any]]:
    """Its result and its `Times`. A profile knows timed work by this function's frame."""
    watch = Stopwatch()
    return work(), watch.read()._asdict()


def _workers() -> list[int]:
    return [worker.pid for worker in multiprocessing.active_children() if worker.pid]


def _cpu_seconds() -> float | None:
    workers = _workers()
    if workers and sys.platform != "linux":
        return None
    living = sum(time.clock_gettime((~pid << 3) | 2) for pid in workers)  # Linux's clock_getcpuclockid
    finished = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + finished.ru_utime + finished.ru_stime + living


def _scheduled() -> dict[str, Scheduled]:
    threads = {name: each for pid in (os.getpid(), *_workers()) for name, each in _threads(pid).items()}
    return {**threads, "finished programs": _finished_programs[0]}


def _threads(pid: int) -> dict[str, Scheduled]:
    threads = {}
    for path in Path(f"/proc/{pid}/task").glob("*/schedstat"):
        with suppress(OSError):  # a thread may end meanwhile
            running, queued, _ = map(int, path.read_text().split())
            threads[path.parent.name] = Scheduled(running / 1e9, queued / 1e9)
    return threads


def _total(parts: Sequence[Scheduled]) -> Scheduled:
    return Scheduled(sum(part.running_s for part in parts), sum(part.queued_s for part in parts))
