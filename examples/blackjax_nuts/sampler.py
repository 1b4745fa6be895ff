import blackjax
import jax
from numpyro.infer import util

from pplbench.ppls.jax_sampler import compile_sampler


def prepare(job):
    model, settings = job.python_model(jax.numpy.asarray), job.settings

    def log_density(position):
        return -util.potential_energy(model, (), {}, position)

    def fit(key, start):
        warmup_key, key = jax.random.split(key)
        adaptation = blackjax.window_adaptation(
            blackjax.nuts,
            log_density,
            initial_step_size=settings.step_size,
            target_acceptance_rate=settings.target_accept,
            max_num_doublings=settings.max_depth,
        )
        position = util.unconstrain_fn(model, (), {}, start)
        (state, tuned), warmup = adaptation.run(warmup_key, position, settings.warmup)
        nuts = blackjax.nuts(log_density, **tuned)
        _, (states, info) = blackjax.util.run_inference_algorithm(key, nuts, settings.draws, state)
        draws = jax.vmap(lambda each: util.constrain_fn(model, (), {}, each))(states.position)
        steps = jax.numpy.concatenate([warmup.info.num_integration_steps, info.num_integration_steps])
        return draws, steps, info.is_divergent

    return compile_sampler(job, fit)
