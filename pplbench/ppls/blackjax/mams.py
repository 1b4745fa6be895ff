"""The Metropolis-adjusted microcanonical sampler, with BlackJAX's own tuner."""

from typing import Any

import blackjax
import jax
from blackjax.mcmc import adjusted_mclmc_dynamic

from pplbench.ppls.blackjax.posterior import MCLACHLAN_GRADIENTS, Unconstrained, steps_and_divergence
from pplbench.ppls.contract import Job, Sampler
from pplbench.ppls.jax_sampler import compile_sampler


def prepare(job: Job) -> Sampler:
    posterior, settings = Unconstrained(job), job.settings
    random_length = adjusted_mclmc_dynamic.make_random_trajectory_length_fn(True)

    def fit(key: Any, start: Any) -> Any:
        start_key, warmup_key, key = jax.random.split(key, 3)
        state, tuned, warmup_steps = blackjax.adjusted_mclmc_find_L_and_step_size(
            adjusted_mclmc_dynamic.build_kernel(random_length),
            posterior.log_density,
            settings.warmup,
            adjusted_mclmc_dynamic.init(posterior.position(start), posterior.log_density, start_key),
            warmup_key,
            target=settings.target_accept,
            # The step size is tuned before the metric and again after it, so these fill the warm-up.
            frac_tune1=0.25,
            frac_tune2=0.5,
            target_num_integration_steps=settings.own["mean_steps"],
        )
        mams = blackjax.adjusted_mclmc_dynamic(
            posterior.log_density,
            tuned.step_size,
            inverse_mass_matrix=tuned.inverse_mass_matrix,
            integration_steps_fn=random_length,
            integration_steps_params=(tuned.L / tuned.step_size,),
        )
        draws, (steps, diverging) = posterior.sample(key, mams, state, steps_and_divergence)
        return draws, MCLACHLAN_GRADIENTS * posterior.after_warmup(warmup_steps, steps), diverging

    return compile_sampler(job, fit)
