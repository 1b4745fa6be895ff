"""From a program and its data to a `Fit`, by way of a child."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pplbench.core.errors import CellError
from pplbench.core.fit import Chain, Fit
from pplbench.core.settings import Settings
from pplbench.runner import builds, wire
from pplbench.runner.builds import Build
from pplbench.runner.interpreters import Interpreter
from pplbench.runner.locks import own_core
from pplbench.runner.process import Child, Limits


@dataclass(frozen=True)
class Task:
    """What to fit."""

    program: Path
    data: Mapping[str, Any]
    shapes: Mapping[str, tuple[int, ...]]
    settings: Settings

    @property
    def program_hash(self) -> str:
        return hashlib.sha256(self.program.read_bytes()).hexdigest()[:16]


@dataclass(frozen=True)
class Conditions:
    """How to run it."""

    run_folder: Path  # shared by the run's workers, and gone after it
    timeout_s: float
    memory_mb: float | None = None
    keep_builds: bool = False
    worker: int = 0
    progress: Callable[[str], None] = lambda _stage: None


class Launch:
    """A child that has compiled its task, and runs chains on request."""

    def __init__(self, child: Child, task: Task, build: Build | None) -> None:
        self.child, self._task, self.build = child, task, build
        self.import_s = child.load()
        job_file = _write_job(child, task, build.folder if build else child.scratch)
        self.prepare_s: float = child.ask("compilation", do="prepare", job_file=job_file)["seconds"]

    def chain(self, seed: int, stage: str = "a chain") -> Chain:
        chain = Chain(**self.child.ask(stage, do="chain", seed=seed))
        for name, shape in self._task.shapes.items():
            wanted = (self._task.settings.draws, *shape)
            if name not in chain.draws:
                raise CellError(f"{stage} returned no draws of {name}")
            if chain.draws[name].shape != wanted:
                raise CellError(f"{stage} returned {name} with shape {chain.draws[name].shape}, not {wanted}")
            if chain.draws[name].dtype.kind == "f" and chain.draws[name].dtype != "float64":
                raise CellError(f"{stage} returned {name} as {chain.draws[name].dtype}, not float64")
        return chain


@contextmanager
def reserve_core(conditions: Conditions) -> Iterator[int | None]:
    with own_core(conditions.worker, lambda: conditions.progress("waiting for a free core")) as core:
        yield core


@contextmanager
def launch(
    interpreter: Interpreter, task: Task, conditions: Conditions, core: int | None
) -> Iterator[Launch]:
    build = build_for(interpreter, task, conditions, core)
    # The time-out counts this cell's own build, but not a wait for another's.
    spent = build.seconds or 0 if build and build.state == "cold" else 0
    limits = Limits(conditions.timeout_s, conditions.memory_mb, started=time.monotonic() - spent)
    with Child(interpreter, limits, core, conditions.progress) as child:
        yield Launch(child, task, build)


def fit(interpreter: Interpreter, task: Task, conditions: Conditions) -> Fit:
    versions = interpreter.versions
    seeds = task.settings.chain_seeds()
    with reserve_core(conditions) as core, launch(interpreter, task, conditions, core) as launched:
        chains = [launched.chain(seed, f"chain {i} of {len(seeds)}") for i, seed in enumerate(seeds, 1)]
    build = launched.build
    return Fit(
        chains=tuple(chains),
        import_s=launched.import_s + (launched.prepare_s if build else 0),  # loading a build is importing
        compile_s=build.seconds if build else launched.prepare_s,
        build=build.state if build else "cold",
        peak_rss_mb=launched.child.peak_rss_mb,
        build_peak_rss_mb=build.peak_rss_mb if build else None,
        versions=versions,
        environment=interpreter.source,
        core=core,
    )


def build_for(interpreter: Interpreter, task: Task, conditions: Conditions, core: int | None) -> Build | None:
    if not interpreter.ppl.needs_build:
        return None

    def make(folder: Path) -> tuple[float, float]:
        # A child of its own keeps the compiler's memory out of whichever cell happens to come first.
        limits = Limits(conditions.timeout_s, conditions.memory_mb)
        with Child(interpreter, limits, core, conditions.progress) as child:
            child.load()
            reply = child.ask("compilation", do="build", job_file=_write_job(child, task, folder))
        return reply["seconds"], child.peak_rss_mb

    root = (conditions.keep_builds and interpreter.kept_builds) or conditions.run_folder
    adapter_hash = hashlib.sha256(interpreter.ppl.adapter.read_bytes()).hexdigest()[:8]
    folder = root / f"{interpreter.ppl.name}-{task.program_hash}-{adapter_hash}"
    return builds.obtain(
        folder, conditions.run_folder.name, make, lambda: conditions.progress("waiting for a shared build")
    )


def _write_job(child: Child, task: Task, build: Path) -> str:
    job = {**asdict(task), "program": str(task.program), "build": str(build)}
    path = child.scratch / "job.json"
    path.write_bytes(wire.encode(job))
    return str(path)
