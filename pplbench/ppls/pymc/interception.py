"""The fit that a script asks of `pm.sample`."""

import os
from importlib.util import find_spec
from typing import Any

import numpy as np

import pplbench.ppls.pymc.empty_caches  # noqa: F401

# isort: split
import pymc as pm

from pplbench.core.errors import ProgramError
from pplbench.ppls.contract import Called, Job
from pplbench.ppls.scripts import ScriptFit, unusual

SAMPLERS = [(pm, "sample"), (pm.sampling, "sample"), (pm.sampling.mcmc, "sample")]
USUAL = {"step": None, "backend": None, "compile_kwargs": None, "nuts_sampler_kwargs": None}
DIAGONAL, DENSE = ("auto", "jitter+adapt_diag"), ("adapt_full", "jitter+adapt_full")
ALGORITHMS = {"pymc": "nuts", "nutpie": "nutpie", "numpyro": "numpyro"}  # by `nuts_sampler`
MOST_CORES = 4  # that `pm.sample` takes by itself
PREFERS_NUTPIE = int(pm.__version__.partition(".")[0]) >= 6 and find_spec("nutpie")


def taken(draws: int = 1000, **options: Any) -> ScriptFit:
    options = {name: value for name, value in options.items() if value is not None}
    model, init = pm.modelcontext(options.get("model")), options.get("init", "auto")
    nuts = {**options, **options.get("nuts", {})}
    cores = options.get("cores") or min(MOST_CORES, max((os.cpu_count() or 1) // 2, 1))
    settings = {
        "chains": options.get("chains") or max(2, cores),
        "warmup": options.get("tune", 1000),
        "draws": draws,
        "chain_method": "parallel" if cores > 1 else "sequential",
        "cores": cores,
        "metric": "dense" if init in DENSE else "diagonal",
        "target_accept": nuts.get("target_accept", 0.8),
        "max_depth": nuts.get("max_treedepth", nuts.get("maxdepth", nuts.get("max_tree_depth", 10))),
    }
    not_applied = [*unusual(options, USUAL), *([] if init in (*DIAGONAL, *DENSE) else [f"init={init}"])]
    starts = options.get("initvals") or {}
    for variable, value in (starts if isinstance(starts, dict) else starts[0] or {}).items():
        if (named := model.named_vars.get(getattr(variable, "name", variable))) in model.free_RVs:
            model.set_initval(named, value)
    may_use_nutpie = init == "auto" and "step" not in options and not model.discrete_value_vars
    sampler = options.get("nuts_sampler", "nutpie" if PREFERS_NUTPIE and may_use_nutpie else "pymc")
    not_applied += [f"nuts_sampler={sampler}"] * (sampler not in ALGORITHMS)
    if sampler == "nutpie" and nuts.get("adaptation") == "low_rank":
        settings["metric"] = "low_rank"
    if sampler == "nutpie" and options.get("backend") == "jax":
        settings["compilation"] = "jax"
        not_applied.remove("backend")
    if sampler == "numpyro" and nuts.get("dense_mass") is True:
        settings["metric"] = "dense"
    observed = {
        each.name: np.asarray(model.rvs_to_values[each].eval(mode="FAST_COMPILE"))
        for each in model.observed_RVs
    }
    algorithm = ALGORITHMS.get(sampler, "nuts")
    return ScriptFit(model, settings, observed, algorithm=algorithm, not_applied=not_applied)


def seeded_call(job: Job, seed: int, sample: Any, *arguments: Any, **options: Any) -> tuple[Any, Called]:
    trace = sample(*arguments, **{**options, "random_seed": seed})
    if not hasattr(trace, "posterior"):
        raise ProgramError("its pm.sample returned no posterior group; leave out return_inferencedata=False")
    diverging = trace.sample_stats.get("diverging")
    return trace, Called.of_chains(job, trace.posterior, lambda: diverging)
