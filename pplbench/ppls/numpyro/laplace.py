"""NumPyro's AutoLaplaceApproximation, with SciPy's L-BFGS.

NumPyro's own `Minimize` is JAX's BFGS, whose line search gives up from most starts, even on a Gaussian.
"""

import sys
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import handlers
from numpyro.infer import Trace_ELBO, init_to_value
from numpyro.infer.autoguide import AutoLaplaceApproximation
from scipy.optimize import minimize

from pplbench.core.split import Arrays
from pplbench.ppls.approximations import HISTORY_SIZE, require_mode
from pplbench.ppls.contract import Job, Output, Sampler

LOCATION = "auto_loc"  # the guide's one parameter: an unconstrained vector


def prepare(job: Job) -> Sampler:
    model, settings = job.python_model(jnp.asarray), job.settings
    options = {"maxiter": settings.iterations, "maxcor": HISTORY_SIZE, "maxfun": sys.maxsize}

    def new_guide(start: Arrays) -> tuple[Any, Any]:
        guide = AutoLaplaceApproximation(model, init_loc_fn=init_to_value(values=start))
        return guide, handlers.trace(handlers.seed(guide, 0)).get_trace()[LOCATION]["value"]

    def loss(location: Any) -> Any:
        guide, _ = new_guide(job.example)
        return Trace_ELBO().loss(jax.random.PRNGKey(0), {LOCATION: location}, model, guide)

    def draw(seed: Any, mode: Any) -> Any:
        guide, _ = new_guide(job.example)
        # These are the steps of `sample_posterior`, which does not give the covariance.
        normal = guide.get_posterior({LOCATION: mode})
        free = normal.sample(jax.random.PRNGKey(seed), (settings.draws,))
        draws = guide._unpack_and_constrain(free, {LOCATION: mode})
        return {name: draws[name] for name in job.shapes}, normal.covariance_matrix

    locate = jax.jit(lambda start: new_guide(start)[1]).lower(job.example).compile()
    example = np.asarray(locate(job.example))
    compiled_loss = jax.jit(jax.value_and_grad(loss)).lower(example).compile()
    compiled_draw = jax.jit(draw).lower(np.int64(0), example).compile()

    def fit(seed: int, start: Arrays) -> Output:
        found = minimize(compiled_loss, locate(start), method="L-BFGS-B", jac=True, options=options)
        draws, covariance = jax.device_get(compiled_draw(np.int64(seed), found.x))
        require_mode(found.jac, covariance)
        return Output.of_approximation(job, draws)  # its Hessian is no whole number of gradients

    return fit
