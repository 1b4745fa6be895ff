"""nutpie's NUTS over NumPyro's programs, for chains and for calls. It calls Python for each gradient."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from numpyro.infer import init_to_uniform, init_to_value, util
from nutpie.compiled_pyfunc import from_pyfunc

from pplbench.core.split import Array, Arrays
from pplbench.ppls import nutpie_nuts
from pplbench.ppls.contract import Caller, Job, Sampler
from pplbench.ppls.jax_compilations import compilations as compilations


class Flattened:
    """A program's density over one unconstrained vector."""

    def __init__(self, job: Job) -> None:
        self.model = job.python_model(jnp.asarray)
        strategy = init_to_value(values=job.start) if job.start else init_to_uniform
        info = util.initialize_model(jax.random.PRNGKey(0), self.model, init_strategy=strategy)
        self.start, unravel = ravel_pytree(info.param_info.z)
        self._evaluate = jax.jit(jax.value_and_grad(lambda x: -info.potential_fn(unravel(x))))
        self._constrain = jax.jit(jax.vmap(jax.vmap(lambda x: info.postprocess_fn(unravel(x)))))

    def _density(self, position: Array) -> tuple[float, Array]:
        value, gradient = self._evaluate(position)
        return float(value), np.asarray(gradient, float)

    def compiled(self, start: Callable[[int], Array]) -> Any:
        """`start` gives a chain's first position, from a seed."""
        return from_pyfunc(
            self.start.size,
            lambda: self._density,
            lambda *_seeds: lambda position: {"x": position},
            [np.dtype(float)],
            [self.start.shape],
            ["x"],
            make_initial_point_fn=start,
        )

    def draws(self, posterior: Any) -> Arrays:
        return dict(self._constrain(posterior["x"].values))


def prepare(job: Job) -> Sampler:
    program = Flattened(job)
    flatten = jax.jit(lambda point: ravel_pytree(util.unconstrain_fn(program.model, (), {}, point))[0])

    def started_at(start: Arrays) -> Any:
        return program.compiled(lambda _seed: np.array(flatten(start), float))

    # So that no chain compiles the way back to the parameters.
    program._constrain(np.zeros((1, job.settings.draws, program.start.size)))
    return nutpie_nuts.sampler(job, started_at, program.draws)


def define(job: Job) -> Caller:
    program, radius = Flattened(job), job.settings.init_radius

    def start(seed: int) -> Array:
        if job.start:
            return np.array(program.start, float)
        return np.random.default_rng(seed).uniform(-radius, radius, int(program.start.size))

    return nutpie_nuts.caller(job, program.compiled(start), program.draws)
