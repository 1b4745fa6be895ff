"""walnutpie's own call, on stanli."""

import numpy as np
import walnutpie

from pplbench.ppls.contract import Called, Caller, Job
from pplbench.ppls.stan import on_stanli, ways


def define(job: Job) -> Caller:
    bridge, options = on_stanli.bridge(job), ways.walnuts_options(job.settings)

    def call(seed: int) -> Called:
        chains = walnutpie.walnuts_stan(bridge, seed=seed, inits=job.start and dict(job.start), **options)
        names = (name for name in job.shapes if name in chains[0].parameters)
        return Called({name: np.stack([chain[name] for chain in chains]) for name in names})

    return call
