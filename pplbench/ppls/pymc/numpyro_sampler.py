"""NumPyro's NUTS over PyMC's programs."""

from typing import Any

import jax
import numpy as np
from numpyro.infer import MCMC, NUTS

from pplbench.core.split import Arrays
from pplbench.ppls.contract import Job, Output, Sampler
from pplbench.ppls.pymc import ways
from pplbench.ppls.pymc.compiled import CompiledProgram

# isort: split
from pymc.sampling.jax import get_jaxified_graph, get_jaxified_logp


def prepare(job: Job) -> Sampler:
    program, settings = CompiledProgram(job), job.settings
    model = program.model
    kernel = NUTS(
        potential_fn=get_jaxified_logp(model, negative_logp=False),
        target_accept_prob=settings.target_accept,
        **ways.numpyro_tuning(settings),
    )
    constrain = get_jaxified_graph(model.value_vars, model.replace_rvs_by_values(model.free_RVs))

    def fit(seed: Any, position: Any) -> Any:
        mcmc = MCMC(kernel, num_warmup=settings.warmup, num_samples=settings.draws, progress_bar=False)
        mcmc._set_collection_params(lower=0)  # which keeps the warm-up's step counts
        mcmc.run(jax.random.PRNGKey(seed), init_params=position, extra_fields=("num_steps", "diverging"))
        fields, names = mcmc.get_extra_fields(), [each.name for each in model.free_RVs]
        draws = dict(zip(names, jax.vmap(constrain)(*mcmc.get_samples()), strict=True))
        return draws, fields["num_steps"], fields["diverging"]

    def unconstrained(start: Arrays) -> list[Any]:
        return list(program.point(start).values())

    compiled = jax.jit(fit).lower(np.int64(0), unconstrained(job.example)).compile()
    return lambda seed, start: Output.of_mcmc(
        job, *jax.device_get(compiled(np.int64(seed), unconstrained(start)))
    )
