"""The fit that a script asks of CmdStanPy's `sample`."""

import inspect
import json
from pathlib import Path
from typing import Any

from pplbench.ppls.stan import call, source  # first: it tells CmdStanPy where CmdStan is

# isort: split
import cmdstanpy

from pplbench.core import files
from pplbench.core.errors import ProgramError
from pplbench.ppls import terms
from pplbench.ppls.contract import Called, Job
from pplbench.ppls.scripts import ScriptFit, unusual

Model = cmdstanpy.CmdStanModel
SAMPLERS = [(Model, "sample")]
USUAL = {
    "thin": None,
    "adapt_engaged": True,
    "inv_metric": None,
    "fixed_param": False,
    "cpp_options": None,
    "stanc_options": None,
}
NAMES = {
    "iter_warmup": "warmup",
    "iter_sampling": "draws",
    "max_treedepth": "max_depth",
    "adapt_delta": "target_accept",
    "step_size": "step_size",
}
BUILDS = terms.caches() / "script-builds"
_build, _sample = Model.__init__, Model.sample


def _remember(model: Any, *arguments: Any, **keywords: Any) -> None:
    given = inspect.signature(_build).bind(model, *arguments, **keywords).arguments
    model._given = {name: value for name, value in given.items() if name != "self"}
    if given.get("stan_file"):  # the script may move to another folder
        model._given["stan_file"] = Path(given["stan_file"]).absolute()


def _build_and_get(model: Any, name: str) -> Any:
    if vars(model).setdefault("_built", False):
        raise AttributeError(name)
    model._built, given = True, dict(model._given)
    if given.get("stan_file"):  # a copy, since an executable beside the program may be another CmdStan's
        text = source.text(given["stan_file"])
        copy = BUILDS / files.digest(text) / "model.stan"
        if not copy.exists():
            files.write(copy, text)
        given |= {"stan_file": copy, "exe_file": None}
    _build(model, **given)
    return getattr(model, name)


# A model is built only if the script uses it before the fit that is taken.
Model.__init__, Model.__getattr__ = _remember, _build_and_get


def taken(model: Any, *arguments: Any, **keywords: Any) -> ScriptFit:
    given = inspect.signature(_sample).bind(model, *arguments, **keywords).arguments
    options = {name: value for name, value in {**model._given, **given}.items() if value is not None}
    if "stan_file" not in options:
        raise ProgramError("its CmdStanModel has no stan_file, and pplbench needs the program")
    chains = options.get("chains", 4)
    cores = options.get("parallel_chains", chains)
    settings = {
        "chains": chains,
        "warmup": 1000,
        "draws": 1000,
        "chain_method": "parallel" if cores > 1 else "sequential",
        "cores": cores * options.get("threads_per_chain", 1),
        "metric": "dense" if str(options.get("metric")).startswith("dense") else "diagonal",
        **{
            ours: options[name] for name, ours in NAMES.items() if isinstance(options.get(name), (int, float))
        },
    }
    starts = options.get("inits", {})
    if isinstance(starts, (int, float)):
        settings["init_radius"], starts = max(starts, 1e-9), {}
    first = starts[0] if isinstance(starts, list) else starts
    start = json.loads(Path(first).read_text()) if isinstance(first, (str, Path)) else first
    data = options.get("data", {})
    return ScriptFit(
        options["stan_file"],
        settings,
        Path(data).absolute() if isinstance(data, (str, Path)) else data,
        start=lambda: start,
        not_applied=unusual(options, USUAL),
    )


def seeded_call(job: Job, seed: int, sample: Any, *arguments: Any, **keywords: Any) -> tuple[Any, Called]:
    bound = inspect.signature(_sample).bind(*arguments, **keywords)
    bound.arguments["seed"] = seed
    fit = sample(*bound.args, **bound.kwargs)
    if not (built := job.build / "model").exists():  # where the adapter looks for one, to check the program
        built.symlink_to(bound.arguments["self"].exe_file)
    return fit, call.called(job, fit)
