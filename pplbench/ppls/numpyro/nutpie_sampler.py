"""nutpie's NUTS over NumPyro's programs, for chains and for calls. It calls Python for each gradient."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from nutpie.compiled_pyfunc import from_pyfunc

from pplbench.core.split import Array, Arrays
from pplbench.ppls import nutpie_nuts
from pplbench.ppls.contract import Caller, Job, Sampler
from pplbench.ppls.jax_compilations import compilations as compilations
from pplbench.ppls.numpyro.flattened import Flattened


def _compiled(program: Flattened, start: Callable[[int], Array]) -> Any:
    """`start` gives a chain's first position, from a seed."""
    return from_pyfunc(
        program.start.size,
        lambda: program.density,
        lambda *_seeds: lambda position: {"x": position},
        [np.dtype(float)],
        [program.start.shape],
        ["x"],
        make_initial_point_fn=start,
    )


def _draws(program: Flattened, posterior: Any) -> Arrays:
    return dict(program.constrain(posterior["x"].values))


def prepare(job: Job) -> Sampler:
    program = Flattened(job, job.start)

    def started_at(start: Arrays) -> Any:
        return _compiled(program, lambda _seed: np.array(program.position(start), float))

    # So that no chain compiles the way back to the parameters.
    program.constrain(np.zeros((1, job.settings.draws, program.start.size)))
    return nutpie_nuts.sampler(job, started_at, partial(_draws, program))


def define(job: Job) -> Caller:
    program, radius = Flattened(job, job.start), job.settings.init_radius

    def start(seed: int) -> Array:
        if job.start:
            return np.array(program.start, float)
        return np.random.default_rng(seed).uniform(-radius, radius, int(program.start.size))

    return nutpie_nuts.caller(job, _compiled(program, start), partial(_draws, program))
