"""nutpie as PyMC's tutorials call it."""

from importlib.metadata import version

from pplbench.core.errors import ProgramError
from pplbench.ppls import nutpie_options
from pplbench.ppls.contract import Caller, Job
from pplbench.ppls.pymc import ways
from pplbench.ppls.pymc.call import sampling
from pplbench.ppls.pymc.model import model_of


def define(job: Job) -> Caller:
    settings = job.settings
    if (settings.metric == "low_rank" or ways.backend(settings)) and version("pymc").startswith("5."):
        raise ProgramError("nutpie's low-rank metric and JAX need PyMC 6, since PyMC 5 ignores those options")
    nuts = nutpie_options.tuning(settings, version("nutpie"))
    return sampling(job, model_of(job), nuts_sampler="nutpie", nuts=nuts, **ways.backend(settings))
