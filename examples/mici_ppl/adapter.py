import mici
import numpy as np

from pplbench.ppls.contract import DIVERGENT_ENERGY, Output


def log_density(job):
    evaluate = job.python_model(np.asarray)()
    return lambda point: evaluate(job.ravel(point))[0]


def prepare(job):
    evaluate, settings = job.python_model(np.asarray)(), job.settings

    def gradient(vector):
        value, slope = evaluate(vector)
        return -slope, -value

    def sample(seed, start):
        system = mici.systems.EuclideanMetricSystem(lambda x: -evaluate(x)[0], grad_neg_log_dens=gradient)
        sampler = mici.samplers.DynamicMultinomialHMC(
            system,
            mici.integrators.LeapfrogIntegrator(system, settings.step_size),
            np.random.default_rng(seed),
            max_tree_depth=settings.max_depth,
            max_delta_h=DIVERGENT_ENERGY,
        )
        adapters = [
            mici.adapters.DualAveragingStepSizeAdapter(settings.target_accept),
            mici.adapters.OnlineVarianceMetricAdapter(),
        ]
        _, traces, stats = sampler.sample_chains(
            settings.warmup,
            settings.draws,
            [job.ravel(start)],
            adapters=adapters,
            trace_warm_up=True,
            display_progress=False,
        )
        return Output.of_mcmc(job, job.unravel(traces["pos"][0]), stats["n_step"][0], stats["diverging"][0])

    return sample
