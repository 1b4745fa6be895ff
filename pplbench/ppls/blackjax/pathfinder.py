"""BlackJAX's multi-path Pathfinder. Its line search does not tell how many gradients it took."""

from typing import Any

import jax
from blackjax.vi import multipathfinder, pathfinder
from jax.flatten_util import ravel_pytree

from pplbench.ppls.approximations import HISTORY_SIZE
from pplbench.ppls.blackjax import MOST_ITERATIONS
from pplbench.ppls.blackjax.posterior import Unconstrained
from pplbench.ppls.contract import Job, Sampler
from pplbench.ppls.jax_sampler import compile_sampler


def prepare(job: Job) -> Sampler:
    posterior, settings = Unconstrained(job), job.settings
    paths, radius = int(settings.own["paths"]), settings.init_radius
    algorithm = multipathfinder.as_top_level_api(posterior.log_density)

    def fit(key: Any, start: Any) -> Any:
        start_key, path_key, draw_key, resample_key = jax.random.split(key, 4)
        first, unravel = ravel_pytree(posterior.position(start))
        starts = (
            jax.random.uniform(start_key, (paths, first.size), first.dtype, -radius, radius).at[0].set(first)
        )
        state, _ = algorithm.init(
            path_key,
            jax.vmap(unravel)(starts),
            settings.elbo_samples,
            maxiter=min(settings.iterations, MOST_ITERATIONS),
            maxcor=HISTORY_SIZE,
        )
        # It would resample from the few draws that chose each path's best point. Give each path a full set.
        positions, log_q = jax.vmap(lambda own, path: pathfinder.sample(own, path, settings.draws))(
            jax.random.split(draw_key, paths), state.path_states
        )
        log_p = jax.vmap(jax.vmap(posterior.log_density))(positions)
        state = state._replace(samples=positions, logp=log_p, logq=log_q)
        return posterior.draws(algorithm.sample(resample_key, state, settings.draws)), None

    return compile_sampler(job, fit)
