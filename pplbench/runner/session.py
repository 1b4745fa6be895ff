"""One child's work on one task: its build, and the requests that it answers."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from pplbench.core.errors import CellError
from pplbench.core.fit import Chain, Fit, Gpu
from pplbench.core.settings import Settings
from pplbench.core.split import Array, Arrays, is_numeric
from pplbench.ppls import sources
from pplbench.ppls.coordinates import Coordinates
from pplbench.runner import wire
from pplbench.runner.process import Child


@dataclass(frozen=True)
class Task:
    """What a child is asked to fit."""

    program: Path
    data: Mapping[str, Any]
    start: Callable[[int], Arrays]  # from a chain's seed to its first values
    settings: Settings
    sampler: Path | None = None  # an added algorithm's file
    coordinates: Coordinates | None = None  # if the program's parameters are not the model's
    session: type[Session] | None = None  # its workload's; an inspection has none
    workload_file: Path | None = None  # what the PPL needs for that, beside its adapter
    start_matters: bool = False  # whether even a call must be told where to start
    function: str | None = None
    is_user_program: bool = False
    script: Path | None = None  # this and the rest are as in `Job`
    fit: int = 0
    needs_numpy: bool = False

    def always_from(self, seed: int) -> Task:
        """The same, but every chain starts where this seed's does."""
        return replace(self, start=lambda _seed: self.start(seed))

    def rounded(self, values: Mapping[str, Any]) -> Mapping[str, Any]:
        """With each real number in the cell's precision, since one wider value would widen the rest."""
        if self.settings.precision == "float64":
            return values
        return {
            name: np.asarray(value, self.settings.precision) if _is_real(value) else value
            for name, value in values.items()
        }

    def oriented(self, values: Mapping[str, Any], leading: int = 0) -> Mapping[str, Any]:
        """Arrays as they go to the child or come from it, with any `leading` axes left in place.

        On its way to or from Julia, an array's axes are reversed. For a user's own program, this undoes that.
        """
        if not (self.is_user_program and self.program.suffix == ".jl"):
            return values

        def turned(value: Array) -> Array:
            return value.transpose(*range(leading), *reversed(range(leading, value.ndim)))

        return {
            name: turned(value) if is_numeric(value) and value.ndim > 1 else value
            for name, value in values.items()
        }

    def sent(self, values: Mapping[str, Any]) -> Mapping[str, Any]:
        return self.oriented(self.rounded(values))

    @cached_property
    def program_hash(self) -> str:
        return sources.hash_of(self.program, self.function, self.script, self.fit)


@dataclass(frozen=True)
class Build:
    folder: Path
    state: Literal["cold", "shared", "kept"]
    seconds: float | None = None
    cpu_s: float | None = None
    peak_rss_mb: float | None = None
    queued_s: float | None = None
    is_new: bool = False  # whether this very request made it


class Session(ABC):
    """A child that has imported its PPL. Each workload has a subclass, which says what a timed round is."""

    round_name: ClassVar[str]
    starts_cold: ClassVar[bool]  # whether its rounds must meet no build and no warm cache

    def __init__(self, child: Child, task: Task, build: Build | None) -> None:
        self.child, self.task, self.build = child, task, build
        self._import_s, self.verify_s = self.load(child, task), 0.0
        self._build_folder = build.folder if build else child.caches
        self._job_file = write_job(child, task, self._build_folder, f"job-{task.settings.draws}")

    @staticmethod
    @abstractmethod
    def load(child: Child, task: Task) -> float:
        """Import the PPL, and return the seconds that took."""

    @abstractmethod
    def compile(self) -> None:
        """Do all that comes before the first round."""

    @abstractmethod
    def run(self, seed: int, stage: str) -> None:
        """Run a round, and keep it for `finish`. `stage` names it in progress lines and errors."""

    @abstractmethod
    def finish(self, yardstick_s: float | None) -> Fit: ...

    def completed(self, fit: Fit) -> Fit:
        """With what a cell's record needs, but a comparison does not."""
        return fit

    def saved_sampler(self) -> bytes | None:
        """What lets another child run the same rounds without compiling, if anything does."""
        return None

    def log_density(self, points: Sequence[Arrays]) -> list[float]:
        started = time.perf_counter()
        sent = [self.task.sent(point) for point in points]
        files = {"job_file": self._job_file, "points_file": write(self.child, "points", {"points": sent})}
        values = self.child.ask("the proof", do="log_density", **files)["values"]
        self.verify_s += time.perf_counter() - started
        return [float(value) for value in values]

    def _checked(self, draws: Arrays, stage: str) -> Arrays:
        """One chain's draws of the model's parameters, from the program's."""
        example, precision = self.task.start(0), self.task.settings.precision
        draws = self.task.oriented(draws, leading=1)
        for name, value in example.items():
            wanted = (self.task.settings.draws, *value.shape)
            if name not in draws:
                raise CellError(
                    f"{stage} returned no draws of {name}; the program must sample it by that name"
                )
            if draws[name].shape != wanted:
                raise CellError(f"{stage} returned {name} with shape {draws[name].shape}, not {wanted}")
            if value.dtype.kind == "f" and draws[name].dtype != precision:
                raise CellError(f"{stage} returned {name} as {draws[name].dtype}, not {precision}")
        ordered = {name: _for_scoring(draws[name], value) for name, value in example.items()}
        return self.task.coordinates.draws_of_model(ordered) if self.task.coordinates else ordered

    def _timed(self, stage: str, **request: Any) -> dict[str, Any]:
        """Ask for a round. Where work overlaps, CPU time does not say what it cost, so none is kept."""
        reply = self.child.ask(stage, **request)
        return reply | {"cpu_s": None, "off_cpu_s": None} if self.task.settings.is_concurrent else reply

    def _gpu(self) -> Gpu | None:
        on_gpu = self.task.settings.device == "gpu"
        return Gpu(**self.child.ask("describing the GPU", do="gpu")) if on_gpu else None

    def _fit(self, chains: Sequence[Chain], yardstick_s: float | None) -> Fit:
        """With no figure for compilation."""
        child = self.child
        return Fit(
            chains=tuple(chains),
            import_s=self._import_s,
            compile_s=None,
            verify_s=self.verify_s,
            build="cold",
            peak_rss_mb=child.peak_rss_mb,
            build_peak_rss_mb=None,
            versions=child.interpreter.versions,
            software=child.interpreter.software,
            toolchain=child.interpreter.toolchain,
            environment=child.interpreter.source,
            core=next(iter(child.cores), None),
            gpu=self._gpu(),
            yardstick_s=yardstick_s,
        )


def _is_real(value: Any) -> bool:
    return isinstance(value, float | np.floating) or (is_numeric(value) and value.dtype.kind == "f")


def _for_scoring(draws: Array, example: Array) -> Array:
    """The scorer works in float64, and knows a discrete parameter by its type."""
    is_discrete = example.dtype.kind != "f" and np.array_equal(draws, draws // 1)
    return draws.astype(int if is_discrete else float, copy=False)


def write_job(child: Child, task: Task, build: Path, name: str = "job") -> str:
    example, interception = task.sent(task.start(0)), child.interpreter.ppl.interception
    job = {
        "program": str(task.program),
        "data": task.sent(task.data),
        "example": example,
        "settings": asdict(task.settings),
        "build": str(build),
        "start": example if task.start_matters else None,
        "function": task.function,
        "is_user_program": task.is_user_program,
        "script": task.script and str(task.script),
        "fit": task.fit,
        "interception": interception and str(interception),
        "needs_numpy": task.needs_numpy,
    }
    return write(child, name, job)


def write(child: Child, name: str, message: Mapping[str, Any]) -> str:
    """Write a large message to a file, since a full pipe to a hung child would hang us too."""
    path = child.scratch / f"{name}.message"
    path.write_bytes(wire.encode(dict(message)))
    return str(path)
