"""NumPyro's NUTS as PyMC's tutorials call it."""

from importlib.metadata import version

from pplbench.ppls.contract import Caller, Job
from pplbench.ppls.jax_compilations import compilations as compilations
from pplbench.ppls.pymc import ways
from pplbench.ppls.pymc.call import sampling
from pplbench.ppls.pymc.model import model_of

# isort: split
import pymc.sampling.jax  # noqa: F401 (it gives JAX a device for each chain, if JAX has not started yet)


def define(job: Job) -> Caller:
    settings, tuning = job.settings, ways.numpyro_tuning(job.settings)
    options = {"nuts_sampler": "numpyro", "target_accept": settings.target_accept}
    if version("pymc").startswith("5."):
        return sampling(job, model_of(job), nuts_sampler_kwargs={"nuts_kwargs": tuning}, **options)  # type: ignore[arg-type]
    return sampling(job, model_of(job), nuts=tuning, **options)
