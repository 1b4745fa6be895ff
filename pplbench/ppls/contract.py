"""What an adapter is. It is a module that runs in the child, and defines:

    def prepare(job: Job) -> Sampler           all one-off work; timed as compilation
    def log_density(job: Job) -> LogDensity    the program's own, with no Jacobian, up to a constant
    def build(job: Job) -> None                optional: fill `job.build` once for all algorithms
    def unconstrained(job: Job) -> VectorDensity    optional: for samplers that are written in NumPy

The child times each call of the sampler as one chain. An added algorithm's file defines `prepare` alone,
or `sample` as in numpy_samplers.py, and is run after its PPL's adapter. A sampler may be `Portable`.

The `call` workload has a file of its own, which uses only the PPL's public names, and defines:

    def define(job: Job) -> Caller             make the model and the objects that every call uses
    def compilations() -> int                  optional: how often the PPL has compiled so far
    def before_script(job: Job) -> None        optional: what it would be too late for after a user's script

The first call's time includes `define`. After the timed calls, `define` is given a job with fewer draws.

The `gradient` workload has a file too. It is run after the adapter, may replace its `build` and
`log_density`, and defines:

    def gradient(job: Job) -> GradientLoop     all one-off work; timed as compilation

Where the PPL supports device=gpu, the adapter and the file for calls also define:

    def gpu() -> Gpu                           the device, with its peak memory so far

A further file lets the PPL run users' programs; inspection.py says what it defines.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pplbench.core.settings import Settings
from pplbench.core.split import Array, Arrays
from pplbench.ppls import python_programs
from pplbench.ppls.user_code import Loading

DIVERGENT_ENERGY = 1000.0  # fixed in Stan, Pyro and NumPyro
ADVI_INITIAL_SCALE = 0.1
AT_THE_START = 1  # the gradient that Stan and PyMC take before an iteration's first leapfrog step


@dataclass(frozen=True)
class Job(Loading):
    example: Arrays  # a valid value of each parameter
    settings: Settings
    build: Path  # shared with other children, so only `build` may write here
    scratch: Path  # this child's own
    start: Arrays | None = None  # where a call's chains must start, for a model that has minor modes

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: value.shape for name, value in self.example.items()}

    def ravel(self, point: Arrays) -> Array:
        """For a PPL whose parameters are one vector."""
        return np.concatenate([np.ravel(point[name]) for name in self.example])

    def unravel(self, vectors: Array) -> dict[str, Array]:
        """The inverse of `ravel`, for each row."""
        parts = np.split(vectors, np.cumsum([value.size for value in self.example.values()])[:-1], axis=1)
        return {
            name: part.reshape(-1, *shape)
            for (name, shape), part in zip(self.shapes.items(), parts, strict=True)
        }

    def python_model(self, convert: Callable[[Any], Any]) -> Callable[[], Any]:
        """The program's function bound to the data as the PPL's own arrays. Sizes stay ints."""
        return python_programs.model_of(self, np.asarray if self.needs_numpy else convert)


@dataclass(frozen=True)
class Output:
    """One chain, in host memory."""

    draws: Arrays  # the kept draws, with shape (draw, ...)
    gradients: int | None  # None if they were not counted
    warmup_gradients: int | None = None
    diverging: Array | None = None
    warmup_s: float | None = None
    steps: Array | None = None  # the gradients of each kept draw

    @classmethod
    def of_mcmc(
        cls, job: Job, draws: Arrays, steps: Array, diverging: Array | None, **times: float
    ) -> Output:
        """`steps` counts the gradients of every iteration. The rest may include warm-up, or not."""
        if len(steps) != (length := job.settings.warmup + job.settings.draws):
            raise SystemExit(
                f"a chain counted gradients for {len(steps)} iterations; count all {length}, warm-up first"
            )
        kept = slice(-job.settings.draws, None)
        return cls(
            draws={name: np.asarray(draws[name])[kept] for name in job.shapes if name in draws},
            gradients=int(np.sum(steps)),
            warmup_gradients=int(np.sum(steps[: job.settings.warmup])),
            diverging=None if diverging is None else np.asarray(diverging, dtype=bool)[kept],
            steps=np.asarray(steps, dtype=np.int64)[kept],
            **times,
        )

    @classmethod
    def of_approximation(cls, job: Job, draws: Arrays, gradients: int | None = None) -> Output:
        """One fit. Give `gradients` only if they were really counted."""
        kept = {name: np.asarray(draws[name]) for name in job.shapes if name in draws}
        return cls(kept, None if gradients is None else int(gradients))

    @classmethod
    def of_advi(cls, job: Job, draws: Arrays) -> Output:
        """One fit of a PPL's own ADVI. The harness works out its gradients from the settings."""
        return cls.of_approximation(job, draws)


@dataclass(frozen=True)
class Called:
    """The chains of one call, in host memory."""

    draws: Arrays  # with shape (chain, draw, ...)
    # Gives a flag for each, with shape (chain, draw). It is asked after the clock has stopped.
    diverging: Callable[[], Array | None] = lambda: None

    @classmethod
    def of_chains(
        cls, job: Job, draws: Arrays, diverging: Callable[[], Array | None] = lambda: None
    ) -> Called:
        return cls({name: np.asarray(draws[name]) for name in job.shapes if name in draws}, diverging)

    @classmethod
    def of_fit(cls, job: Job, draws: Arrays) -> Called:
        """From an approximation's draws, which have no axis for chains."""
        return cls({name: np.asarray(draws[name])[None] for name in job.shapes if name in draws})


@dataclass(frozen=True)
class VectorDensity:
    """A program as a density over one vector of real numbers, which is called a position."""

    density: Callable[[Array], tuple[float, Array]]  # the log density with its Jacobian, and the gradient
    position: Callable[[Arrays], Array]  # from a value of each parameter
    draws: Callable[[Array], Arrays]  # the way back, for `settings.draws` positions at once


class Portable(ABC):
    """A sampler that another child can run, which spares a comparison a compilation."""

    @abstractmethod
    def save(self) -> dict[str, Any]:
        """Plain values and arrays. "loader" names a module whose `load(job, saved)` returns the sampler."""


Caller = Callable[[int], Called]  # from a seed to a fit
Sampler = Callable[[int, Arrays], Output]  # from a seed and the parameters' first values to a chain
LogDensity = Callable[[Arrays], float]
# Takes the gradient so many times at `job.example`, on the unconstrained scale and as the PPL's sampler does.
# It returns the last log density, with its Jacobian, and the last gradient as one vector.
GradientLoop = Callable[[int], tuple[float, Array]]
