"""Runs in a PPL's interpreter, and holds the clock.

It reads one request a line from standard input, and answers each on the descriptor it is given.
Standard output and error are left to the PPL. Any exception ends it, with a traceback there.
"""

from __future__ import annotations

import faulthandler
import os
import runpy
from pathlib import Path
from typing import Any

from pplbench.core.settings import Settings
from pplbench.ppls.clocks import Stopwatch
from pplbench.ppls.contract import Job, Sampler
from pplbench.runner import wire


class Server:
    """Each public method answers the request of that name."""

    _adapter: dict[str, Any]
    _sampler: Sampler

    def load(self, adapter: str) -> dict[str, Any]:
        watch = Stopwatch()
        self._adapter = runpy.run_path(adapter)
        return watch.read()._asdict()

    def build(self, job_file: str) -> dict[str, Any]:
        job, watch = _read_job(job_file), Stopwatch()
        self._adapter["build"](job)
        return watch.read()._asdict()

    def prepare(self, job_file: str) -> dict[str, Any]:
        job, watch = _read_job(job_file), Stopwatch()
        self._sampler = self._adapter["prepare"](job)
        return watch.read()._asdict()

    def log_density(self, job_file: str, points_file: str) -> dict[str, Any]:
        density = self._adapter["log_density"](_read_job(job_file))
        return {"values": [density(point) for point in _read(points_file)["points"]]}

    def chain(self, seed: int, start_file: str) -> dict[str, Any]:
        start, watch = _read(start_file), Stopwatch()
        output = self._sampler(seed, start)
        return {**watch.read()._asdict(), "seed": seed, **vars(output)}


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
