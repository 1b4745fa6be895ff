"""Ahead-of-time compilation, for the PPLs that run on JAX."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from pplbench.ppls.contract import Job, Output, Sampler

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_enable_compilation_cache", False)


def compile_sampler(job: Job, fit: Callable[[Any], Any]) -> Sampler:
    """Compile a whole fit as one function of its seed.

    Calling a PPL's own entry point a second time compiles again, inside the clock. `fit` takes a
    random key and returns ADVI's draws, or MCMC's (draws, steps, diverging).
    """
    compiled = jax.jit(lambda seed: fit(jax.random.PRNGKey(seed))).lower(np.int64(0)).compile()

    def sample(seed: int) -> Output:
        fitted = jax.device_get(compiled(np.int64(seed)))  # JAX returns early; this waits
        return Output.of_advi(job, fitted) if job.settings.variational else Output.of_mcmc(job, *fitted)

    return sample
