"""A NumPyro program as a density over one vector."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from numpyro.infer import init_to_uniform, init_to_value, util

from pplbench.core.split import Array, Arrays
from pplbench.ppls.contract import Job, VectorDensity


class Flattened:
    def __init__(self, job: Job, start: Arrays | None) -> None:
        model = job.python_model(jnp.asarray)
        strategy = init_to_value(values=start) if start else init_to_uniform
        info = util.initialize_model(jax.random.PRNGKey(0), model, init_strategy=strategy)
        self.start, unravel = ravel_pytree(info.param_info.z)
        self._evaluate = jax.jit(jax.value_and_grad(lambda x: -info.potential_fn(unravel(x))))
        self.position = jax.jit(lambda point: ravel_pytree(util.unconstrain_fn(model, (), {}, point))[0])
        # For positions with shape (chain, draw, coordinate).
        self.constrain = jax.jit(jax.vmap(jax.vmap(lambda x: info.postprocess_fn(unravel(x)))))

    def density(self, position: Array) -> tuple[float, Array]:
        value, gradient = self._evaluate(position)
        return float(value), np.asarray(gradient, float)


def unconstrained(job: Job) -> VectorDensity:
    program = Flattened(job, job.example)

    def draws(positions: Array) -> Arrays:
        return {name: np.asarray(values)[0] for name, values in program.constrain(positions[None]).items()}

    return VectorDensity(program.density, lambda point: np.asarray(program.position(dict(point))), draws)
