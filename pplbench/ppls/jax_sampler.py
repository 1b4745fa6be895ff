"""Ahead-of-time compilation, for the PPLs that run on JAX."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import pplbench.ppls.jax_terms  # noqa: F401
from pplbench.core.split import Arrays
from pplbench.ppls.contract import Job, LogDensity, Output, Sampler


def compile_sampler(job: Job, fit: Callable[[Any, Any], Any]) -> Sampler:
    """Compile a whole fit as one function of its seed and its start.

    Calling a PPL's own entry point a second time compiles again, inside the clock. `fit` takes a
    random key and the start, and returns ADVI's draws, or MCMC's (draws, steps, diverging).
    """
    compiled = (
        jax.jit(lambda seed, start: fit(jax.random.PRNGKey(seed), start))
        .lower(np.int64(0), job.example)
        .compile()
    )

    def sample(seed: int, start: Arrays) -> Output:
        fitted = jax.device_get(compiled(np.int64(seed), start))  # JAX returns early; this waits
        return Output.of_advi(job, fitted) if job.settings.variational else Output.of_mcmc(job, *fitted)

    return sample


def compile_density(job: Job, density: Callable[[Any], Any]) -> LogDensity:
    """Op-by-op evaluation would compile each operation on its own, which takes longer."""
    compiled = jax.jit(density).lower(job.example).compile()
    return lambda point: float(compiled(point))
