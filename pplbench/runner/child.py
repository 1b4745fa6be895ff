"""Runs in a PPL's interpreter, and holds the clock.

It reads one request a line from standard input, and answers each on the descriptor it is given.
Standard output and error are left to the PPL. Any exception ends it, with a traceback there.
"""

from __future__ import annotations

import faulthandler
import multiprocessing
import os
import resource
import runpy
import sys
import time
from pathlib import Path
from typing import Any

from pplbench.core.settings import Settings
from pplbench.ppls.contract import Job, Sampler
from pplbench.runner import wire


class Server:
    """Each public method answers the request of that name."""

    _adapter: dict[str, Any]
    _sampler: Sampler

    def load(self, adapter: str) -> dict[str, Any]:
        started = time.perf_counter()
        self._adapter = runpy.run_path(adapter)
        return {"seconds": time.perf_counter() - started}

    def build(self, job_file: str) -> dict[str, Any]:
        job, started = _read_job(job_file), time.perf_counter()
        self._adapter["build"](job)
        return {"seconds": time.perf_counter() - started}

    def prepare(self, job_file: str) -> dict[str, Any]:
        job, started = _read_job(job_file), time.perf_counter()
        self._sampler = self._adapter["prepare"](job)
        return {"seconds": time.perf_counter() - started}

    def log_density(self, job_file: str, points_file: str) -> dict[str, Any]:
        density = self._adapter["log_density"](_read_job(job_file))
        return {"values": [density(point) for point in _read(points_file)["points"]]}

    def chain(self, seed: int, start_file: str) -> dict[str, Any]:
        start = _read(start_file)
        cpu_before = _cpu_seconds()
        started = time.perf_counter()
        output = self._sampler(seed, start)
        wall_s = time.perf_counter() - started
        cpu_after = _cpu_seconds()
        cpu_s = None if cpu_before is None or cpu_after is None else cpu_after - cpu_before
        return {"seed": seed, "wall_s": wall_s, "cpu_s": cpu_s, **vars(output)}


def _read(file: str) -> dict[str, Any]:
    return wire.decode(Path(file).read_bytes())


def _read_job(job_file: str) -> Job:
    fields = _read(job_file)
    return Job(
        program=Path(fields["program"]),
        data=fields["data"],
        example=fields["example"],
        settings=Settings(**fields["settings"]),
        build=Path(fields["build"]),
        scratch=Path(job_file).parent,
    )


def _cpu_seconds() -> float | None:
    """Of this process, its finished children (CmdStan) and its living workers (PyStan)."""
    workers = [worker.pid for worker in multiprocessing.active_children() if worker.pid]
    if workers and sys.platform != "linux":
        return None
    living = sum(time.clock_gettime((~pid << 3) | 2) for pid in workers)  # Linux's clock_getcpuclockid
    finished = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + finished.ru_utime + finished.ru_stime + living


def main(reply_descriptor: str) -> None:
    faulthandler.enable()
    # A program that the PPL starts must not be able to swallow a request.
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    server = Server()
    with os.fdopen(int(reply_descriptor), "wb") as replies:
        for line in requests:
            request = wire.decode(line)
            replies.write(wire.encode(getattr(server, request.pop("do"))(**request)))
            replies.flush()
