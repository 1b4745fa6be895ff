"""walnutpie's WALNUTS over Stan's programs, on stanli. It reports no gradients and no divergences."""

import numpy as np
import walnutpie

from pplbench.core.split import Arrays
from pplbench.ppls.contract import Called, Caller, Job, Output, Sampler
from pplbench.ppls.stan import on_stanli, ways


def prepare(job: Job) -> Sampler:
    bridge, options = on_stanli.bridge(job), ways.walnuts_options(job.settings) | {"num_chains": 1}

    def sample(seed: int, start: Arrays) -> Output:
        [chain] = walnutpie.walnuts_stan(bridge, seed=seed, inits=dict(start), **options)
        return Output({name: chain[name] for name in job.shapes if name in chain.parameters}, gradients=None)

    return sample


def define(job: Job) -> Caller:
    bridge, options = on_stanli.bridge(job), ways.walnuts_options(job.settings)

    def call(seed: int) -> Called:
        chains = walnutpie.walnuts_stan(bridge, seed=seed, inits=job.start and dict(job.start), **options)
        names = (name for name in job.shapes if name in chains[0].parameters)
        return Called({name: np.stack([chain[name] for chain in chains]) for name in names})

    return call
