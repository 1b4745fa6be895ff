"""One child's work on one task: its build, and the requests that it answers."""

from __future__ import annotations

import hashlib
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from pplbench.core.errors import CellError
from pplbench.core.files import digest
from pplbench.core.fit import Chain, Fit
from pplbench.core.settings import Settings
from pplbench.core.split import Arrays
from pplbench.core.version import VERSION
from pplbench.ppls.clocks import Times
from pplbench.ppls.coordinates import Coordinates
from pplbench.runner import builds, wire
from pplbench.runner.builds import Build
from pplbench.runner.execution import Execution
from pplbench.runner.process import Allowance, Child


@dataclass(frozen=True)
class Task:
    """What a child is asked to fit."""

    program: Path
    data: Mapping[str, Any]
    start: Callable[[int], Arrays]  # from a chain's seed to its first values
    settings: Settings
    sampler: Path | None = None  # an added algorithm's file
    coordinates: Coordinates | None = None  # if the program's parameters are not the model's

    def always_from(self, seed: int) -> Task:
        """The same, but every chain starts where this seed's does."""
        return replace(self, start=lambda _seed: self.start(seed))

    @property
    def program_hash(self) -> str:
        return hashlib.sha256(self.program.read_bytes()).hexdigest()[:16]


class Session:
    """A child that has imported its PPL. Once it has compiled, it runs chains on request."""

    def __init__(self, child: Child, task: Task, build: Build | None) -> None:
        self.child, self.task, self.build = child, task, build
        self._import_s, self._verify_s = child.load(task.sampler), 0.0
        self._job_file = _write_job(child, task, build.folder if build else child.scratch)

    def compile(self) -> None:
        reply = self.child.ask("compilation", do="prepare", job_file=self._job_file)
        self._import_s += reply.pop("import_s", 0)
        self._prepared = Times(**reply)

    def log_density(self, points: Sequence[Arrays]) -> list[float]:
        started = time.perf_counter()
        files = {"job_file": self._job_file, "points_file": _write(self.child, "points", {"points": points})}
        values = self.child.ask("the equivalence check", do="log_density", **files)["values"]
        self._verify_s += time.perf_counter() - started
        return [float(value) for value in values]

    def chain(self, seed: int, stage: str = "a chain") -> Chain:
        start = self.task.start(seed)
        reply = self.child.ask(stage, do="chain", seed=seed, start_file=_write(self.child, "start", start))
        chain = Chain(**reply)
        for name, value in start.items():
            wanted = (self.task.settings.draws, *value.shape)
            if name not in chain.draws:
                raise CellError(
                    f"{stage} returned no draws of {name}; the program must sample it by that name"
                )
            if chain.draws[name].shape != wanted:
                raise CellError(f"{stage} returned {name} with shape {chain.draws[name].shape}, not {wanted}")
            if value.dtype.kind == "f" and chain.draws[name].dtype != "float64":
                raise CellError(f"{stage} returned {name} as {chain.draws[name].dtype}, not float64")
        # NumPy does no arithmetic on booleans.
        ordered = ((name, chain.draws[name]) for name in start)
        draws = {name: each.astype(int) if each.dtype == bool else each for name, each in ordered}
        coordinates = self.task.coordinates
        return replace(chain, draws=coordinates.draws_of_model(draws) if coordinates else draws)

    def finish(self, chains: Sequence[Chain], yardstick_s: float | None) -> Fit:
        build, child, prepared = self.build, self.child, self._prepared
        return Fit(
            chains=tuple(chains),
            import_s=self._import_s + (prepared.wall_s if build else 0),  # loading a build is importing
            compile_s=build.seconds if build else prepared.wall_s,
            compile_cpu_s=build.cpu_s if build else prepared.cpu_s,
            verify_s=self._verify_s,
            build=build.state if build else "cold",
            peak_rss_mb=child.peak_rss_mb,
            build_peak_rss_mb=build.peak_rss_mb if build else None,
            versions=child.interpreter.versions,
            software=child.interpreter.software,
            environment=child.interpreter.source,
            core=child.core,
            yardstick_s=yardstick_s,
        )


def build_for(task: Task, execution: Execution, core: int | None) -> Build | None:
    """The program's build, made now unless there is one. None for a PPL that needs none."""
    interpreter, progress = execution.interpreter, execution.progress
    if interpreter.ppl.language == "julia" and interpreter.source != "managed":
        _precompile(execution, core)
    if not interpreter.ppl.needs_build:
        return None

    def make(folder: Path) -> tuple[float, ...]:
        # A child of its own keeps the compiler's memory out of whichever cell happens to come first.
        with Child(interpreter, Allowance(execution.timeout_s, execution.memory_mb), core, progress) as child:
            child.load()
            reply = child.ask("compilation", do="build", job_file=_write_job(child, task, folder))
        return reply["wall_s"], reply["cpu_s"], child.peak_rss_mb

    root = (execution.keep_builds and interpreter.kept_builds) or execution.run_folder
    maker = digest(task.program_hash, VERSION, interpreter.executable, interpreter.layer)
    folder, run = root / f"{interpreter.ppl.name}-{maker}", execution.run_folder.name
    return builds.obtain(folder, run, make, lambda: progress("waiting for a shared build"))


def _precompile(execution: Execution, core: int | None) -> None:
    """Precompile a Julia project once a run. Otherwise that would add to the first cell's time and memory."""

    def make(_folder: Path) -> tuple[float, ...]:
        with Child(execution.interpreter, Allowance(math.inf), core, execution.progress) as child:
            child.ask("precompilation", do="precompile")
        return ()

    folder = execution.run_folder / f"precompiled-{digest(execution.interpreter.place)}"
    builds.obtain(folder, "", make, lambda: execution.progress("waiting for precompilation"))


def _write_job(child: Child, task: Task, build: Path) -> str:
    fields = {"data": task.data, "example": task.start(0), "settings": asdict(task.settings)}
    return _write(child, "job", {**fields, "program": str(task.program), "build": str(build)})


def _write(child: Child, name: str, message: Mapping[str, Any]) -> str:
    """Write a large message to a file, since a full pipe to a hung child would hang us too."""
    path = child.scratch / f"{name}.message"
    path.write_bytes(wire.encode(dict(message)))
    return str(path)
