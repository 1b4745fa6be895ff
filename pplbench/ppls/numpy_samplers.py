"""Runs a sampler that is written once for every PPL. Its file defines

    def sample(log_density, dimension, start, rng, settings)

which yields a position after each iteration, warm-up first, or returns an array whose last rows are kept.
"""

import traceback
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from pplbench.core.split import Array, Arrays
from pplbench.ppls.contract import Job, Output, Sampler, VectorDensity


class CountedDensity:
    """Where the program has no density or no gradient, it gives minus infinity and zeros."""

    def __init__(self, program: VectorDensity, dimension: int) -> None:
        self._density, self._shape, self.calls = program.density, (dimension,), 0

    def __call__(self, position: Array) -> tuple[float, Array]:
        position = np.ascontiguousarray(position, dtype=float)
        if position.shape != self._shape:
            raise ValueError(f"log_density takes an array of shape {self._shape}, not {position.shape}")
        self.calls += 1
        value, gradient = self._density(position)
        if np.isfinite(value + gradient.sum()):
            return float(value), np.array(gradient, dtype=float)
        return -np.inf, np.zeros(self._shape)


def prepare(sample: Callable[..., Any], unconstrained: Callable[[Job], VectorDensity], job: Job) -> Sampler:
    program, settings = unconstrained(job), job.settings
    example = program.position(job.example)
    program.density(example)  # these may compile on their first call
    program.draws(np.tile(example, (settings.draws, 1)))
    length = settings.draws + (0 if settings.kind.is_approximation else settings.warmup)

    def chain(seed: int, start: Arrays) -> Output:
        density, first = CountedDensity(program, example.size), np.array(program.position(start), float)
        try:
            result = sample(density, first.size, first, np.random.default_rng(seed), settings)
            path, counts = _followed(result, density, length)
        except Exception as error:  # it is no fault of the program's, which any other error would blame
            traceback.print_exception(error)
            raise SystemExit(f"the sampler raised {type(error).__name__}: {error}") from None
        if path.shape[1:] != first.shape or len(path) < settings.draws:
            wanted = f"at least {settings.draws} positions of {first.size} numbers each"
            raise SystemExit(f"sample must give {wanted}, but gave an array of shape {path.shape}")
        draws = program.draws(path[-settings.draws :])
        if settings.kind.is_approximation or len(counts) < length:
            return Output(
                {name: np.asarray(draws[name]) for name in job.shapes if name in draws}, density.calls
            )
        return Output.of_mcmc(job, draws, np.diff(counts, prepend=0), None)

    return chain


def _followed(result: Any, density: CountedDensity, length: int) -> tuple[Array, list[int]]:
    """The positions and, if they come one at a time, the gradients up to each."""
    if not isinstance(result, Iterator):
        return np.array(result, dtype=float), []
    path, counts = [], []
    for position in islice(result, length):
        path.append(np.array(position, dtype=float))  # a copy, since the sampler may change its own
        counts.append(density.calls)
    return np.array(path), counts
