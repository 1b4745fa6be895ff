"""Runs in a PPL's interpreter, and holds the clock.

It reads one request a line from standard input, and answers each on the descriptor it is given.
Standard output and error are left to the PPL. An exception ends it, with a traceback there. With a user's own
program the answer is a `fault` instead, which has the error as the user would see it.
"""

from __future__ import annotations

import faulthandler
import gc
import importlib
import itertools
import os
import runpy
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pplbench.core.settings import Settings
from pplbench.core.where import Sampled
from pplbench.ppls import numpy_samplers, python_programs, terms, user_code
from pplbench.ppls.clocks import Stopwatch, clocked
from pplbench.ppls.contract import Called, Caller, GradientLoop, Job, Output, Portable, Sampler
from pplbench.ppls.inspection import Inspector
from pplbench.runner import child_profilers, inspection_answers, wire


class Server:
    """Each public method answers the request of that name."""

    _adapter: dict[str, Any]
    _files: dict[str, str]  # where each of its functions belongs
    _samplers: Iterator[Sampler]  # each chain takes the next
    _loop: GradientLoop

    def __init__(self) -> None:
        self._job: Job | None = None  # the latest
        self._inspectors: dict[str, Inspector] = {}  # by job file
        self._callers: dict[str, Caller] = {}  # likewise
        self._profilers: list[tuple[ExitStack, Sampled]] = []  # those that are running

    def answer(self, do: str, **request: Any) -> dict[str, Any]:
        try:
            return dict(getattr(self, do)(**request))
        except Exception as error:
            if not (self._job and self._job.is_user_program):
                raise
            return {"fault": user_code.explained(error, self._job.script or self._job.program)}

    def load(self, adapter: str, sampler: str | None) -> dict[str, Any]:
        watch = Stopwatch()
        self._adapter, self._files = runpy.run_path(adapter), {"prepare": sampler or adapter}
        self._files |= dict.fromkeys(("build", "log_density", "define", "gpu", "inspect"), adapter)
        if sampler:
            self._adapter["prepare"] = self._prepare_of(sampler)
        return watch.read()._asdict()

    def _prepare_of(self, sampler: str) -> Any:
        defined, unconstrained = runpy.run_path(sampler), self._adapter.get("unconstrained")
        if "prepare" not in defined and unconstrained and callable(defined.get("sample")):
            return partial(numpy_samplers.prepare, defined["sample"], unconstrained)
        if "prepare" not in defined:
            raise SystemExit(f'{sampler} must define prepare(job) or, if its PPL is "*", sample(...)')
        return defined["prepare"]

    def load_gradient(self, file: str) -> dict[str, Any]:
        """After the adapter, whose functions stay unless the file has its own."""
        watch = Stopwatch()
        self._adapter |= runpy.run_path(file)
        self._files["gradient"] = file
        return watch.read()._asdict()

    def build(self, job_file: str) -> dict[str, Any]:
        return clocked(partial(self._call, "build", self._open(job_file)))[1]

    def prepare(self, job_file: str) -> dict[str, Any]:
        sampler, times = clocked(partial(self._call, "prepare", self._with_its_model(job_file)))
        self._samplers = itertools.repeat(sampler)
        return times

    def save_sampler(self, file: str) -> dict[str, Any]:
        if isinstance(sampler := next(self._samplers), Portable):
            with suppress(Exception):  # not every version of a PPL can
                Path(file).write_bytes(wire.encode(sampler.save()))
        return {}

    def load_sampler(self, job_file: str, file: str, copies: int) -> dict[str, Any]:
        job, saved = self._open(job_file), _read(file)
        load = importlib.import_module(saved["loader"]).load
        self._samplers = itertools.cycle([load(job, saved) for _ in range(copies)])
        return {}

    def prepare_gradient(self, job_file: str) -> dict[str, Any]:
        self._loop, times = clocked(partial(self._call, "gradient", self._with_its_model(job_file)))
        return times

    def gradients(self, count: int) -> dict[str, Any]:
        last, times = clocked(partial(self._loop, count))
        if not (isinstance(last, tuple) and len(last) == 2):
            raise SystemExit("a loop of gradients must return a pair: the log density and the gradient")
        return {**times, "log_density": float(last[0]), "gradient": np.ravel(last[1])}

    def log_density(self, job_file: str, points_file: str) -> dict[str, Any]:
        density = self._call("log_density", self._open(job_file))
        return {"values": [density(point) for point in _read(points_file)["points"]]}

    def chain(self, seed: int, start_file: str) -> dict[str, Any]:
        output, times = clocked(partial(next(self._samplers), seed, _read(start_file)))
        if not isinstance(output, Output):
            kind = type(output).__name__
            raise SystemExit(f"a chain returned a {kind}; return Output.of_mcmc or of_approximation")
        return {**times, "seed": seed, **vars(output)}

    def call(self, seed: int, job_file: str) -> dict[str, Any]:
        job, count = self._open(job_file), self._adapter.get("compilations")
        is_whole = bool(job.script and job.function)
        if not is_whole:
            self._with_its_model(job_file)

        def define_and_call() -> Called:
            if job_file not in self._callers:
                self._callers[job_file] = (
                    python_programs.whole_fit(job) if is_whole else self._call("define", job)
                )
            return self._callers[job_file](seed)

        before = count and count()
        called, times = clocked(define_and_call)
        if not isinstance(called, Called):
            raise SystemExit(f"a call returned a {type(called).__name__}; return Called.of_chains or of_fit")
        compilations, flags = count and count() - before, called.diverging()
        diverging = None if flags is None else np.asarray(flags, dtype=bool)
        gc.collect()  # so that garbage does not pass for a leak
        return {**times, "compilations": compilations, "draws": called.draws, "diverging": diverging}

    def start_profiler(self, name: str) -> dict[str, Any]:
        """`name` is a function of child_profilers.py."""
        stack = ExitStack()
        self._profilers.append((stack, stack.enter_context(getattr(child_profilers, name)())))
        return {}

    def stop_profiler(self) -> dict[str, Any]:
        """The one that started last."""
        stack, sampled = self._profilers.pop()
        stack.close()
        return {"sampled": sampled}

    def inspect(self, job_file: str, name: str, arguments_file: str) -> dict[str, Any]:
        """`name` is a function of inspection_answers.py."""
        if job_file not in self._inspectors:
            self._inspectors[job_file] = self._call("inspect", self._open(job_file))
        return {
            "answers": getattr(inspection_answers, name)(self._inspectors[job_file], **_read(arguments_file))
        }

    def inputs(self, job_file: str) -> dict[str, Any]:
        job = self._open(job_file)
        if callable(declared := self._adapter.get("inputs")):
            return asdict(declared(job))
        return asdict(inspection_answers.inputs(job))

    def lacking(self, job_file: str) -> dict[str, Any]:
        return {"name": inspection_answers.lacking(partial(self._call, "inspect", self._open(job_file)))}

    def take_fit(self, job_file: str) -> dict[str, Any]:
        return inspection_answers.script_fit(self._open(job_file))

    def modules(self) -> dict[str, Any]:
        return {"names": list(sys.modules)}

    def top_modules(self) -> dict[str, Any]:
        files = {
            name: getattr(each, "__file__", None)
            for name, each in list(sys.modules.items())
            if "." not in name
        }
        return {"files": {name: file for name, file in files.items() if isinstance(file, str)}}

    def gpu(self) -> dict[str, Any]:
        if not callable(describe := self._adapter.get("gpu")):
            raise SystemExit(f"{self._files['gpu']} must define gpu(), since its PPL supports device=gpu")
        return asdict(describe())

    def _open(self, job_file: str) -> Job:
        self._job = _read_job(job_file)
        return self._job

    def _with_its_model(self, job_file: str) -> Job:
        """What a script does before its fit is not timed."""
        if (job := self._open(job_file)).script == job.program:
            self._adapter.get("before_script", lambda _job: None)(job)
            python_programs.fit_of(job)
        return job

    def _call(self, name: str, job: Job) -> Any:
        if not callable(function := self._adapter.get(name)):
            raise SystemExit(f"{self._files[name]} must define {name}(job)")
        made = function(job)
        if name not in ("build", "inspect") and not callable(made):
            raise SystemExit(f"{name}(job) in {self._files[name]} must return a function")
        return made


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
        start=fields["start"],
        function=fields["function"],
        is_user_program=fields["is_user_program"],
        script=fields["script"] and Path(fields["script"]),
        fit=fields["fit"],
        interception=fields["interception"] and Path(fields["interception"]),
        needs_numpy=fields["needs_numpy"],
    )


def main(reply_descriptor: str) -> None:
    faulthandler.enable()
    terms.apply()
    # A program that the PPL starts must not be able to swallow a request.
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    server = Server()
    with os.fdopen(int(reply_descriptor), "wb") as replies:
        for line in requests:
            replies.write(wire.encode(server.answer(**wire.decode(line))))
            replies.flush()
