"""The ways to sample a Stan program, and a user's lines for each."""

import textwrap
from collections.abc import Mapping
from pathlib import Path

from pplbench.core.settings import Settings
from pplbench.ppls import nutpie_options
from pplbench.ppls.spec import Way, keywords
from pplbench.ppls.stan import toolchain

METRICS = {"diagonal": "diag_e", "dense": "dense_e"}
DENSE = {"metric": "dense"}
WAYS = (
    Way("CmdStan"),
    Way("nutpie on stanli, low-rank", {"metric": "low_rank"}, "nutpie"),
    Way("nutpie on stanli", {}, "nutpie"),
    Way("stanli", {}, "stanli"),
    Way("stanli, dense", DENSE, "stanli"),
    Way("WALNUTS on stanli", {}, "walnuts"),
    Way("CmdStan, dense", DENSE),
    Way("CmdStan, --O1, native", {"compilation": "optimized"}),
)
# The defaults of the options below, which a user's lines leave out.
USUAL = {
    "metric": "diag_e",
    **dict.fromkeys(("adapt_delta", "delta", "step_accept_rate_target"), 0.8),
    **dict.fromkeys(("max_treedepth", "max_depth"), 10),
    **dict.fromkeys(("step_size", "step_size_init", "threads_per_chain"), 1),
    "init_radius": 2,
}
FOR_NUTPIE = """\
library = nutpie._lib.StanLibrary(bridge.lib_path)
compiled = nutpie.compile_stan.CompiledStanModel(
    dims={}, _coords={}, code='', data=None, library=library, model=None
).with_data(**json.loads(bridge.data))"""
WIDTH = 100


def stanc_options(settings: Settings) -> dict[str, bool] | None:
    return {"O1": True} if settings.compilation == "optimized" else None


def _at_once(settings: Settings) -> int:
    return settings.cores if settings.chain_method == "parallel" else 1


def stanli_options(settings: Settings) -> dict[str, object]:
    return {
        "chains": settings.chains,
        "parallel_chains": _at_once(settings),
        "threads_per_chain": settings.threads,
        "warmup": settings.warmup,
        "samples": settings.draws,
        "metric": METRICS[settings.metric],
        "delta": settings.target_accept,
        "max_depth": settings.max_depth,
        "step_size": settings.step_size,
        "init_radius": settings.init_radius,
    }


def walnuts_options(settings: Settings) -> dict[str, object]:
    """Left to itself, it ends each phase once its chains agree, so a seed would not fix its draws."""
    return {
        "num_chains": settings.chains,
        **dict.fromkeys(("min_warmup_iter", "max_warmup_iter"), settings.warmup),
        **dict.fromkeys(("min_sampling_iter", "max_sampling_iter"), settings.draws),
        "step_accept_rate_target": settings.target_accept,
        "step_size_init": settings.step_size,
        "init_radius": settings.init_radius,
    }


def code(algorithm: str, settings: Settings, program: Path, versions: Mapping[str, str]) -> str:
    file = f"stan_file={str(program)!r}"
    bridge = f"bridge = stanli.bridgestan_model({file}, data=data)"
    if algorithm == "nutpie":
        lines = ["import json, nutpie, stanli", bridge, FOR_NUTPIE, nutpie_options.code(settings, versions)]
    elif algorithm == "walnuts":
        fit = _call("chains = walnutpie.walnuts_stan(bridge, ", walnuts_options(settings))
        lines = ["import stanli, walnutpie", bridge, fit]
    elif algorithm == "stanli":
        fit = _call("fit = model.sample(", stanli_options(settings))
        lines = ["import stanli", f"model = stanli.Model({file}, data=data)", fit]
    else:
        lines = ["import cmdstanpy", *_with_cmdstan(settings, file)]
    return "\n".join(lines)


def _with_cmdstan(settings: Settings, file: str) -> list[str]:
    build = {
        "stanc_options": stanc_options(settings),
        "cpp_options": toolchain.options_for(settings, machine="") or None,
    }
    options = {
        "iter_warmup": settings.warmup,
        "iter_sampling": settings.draws,
        "chains": settings.chains,
        "parallel_chains": _at_once(settings),
        "threads_per_chain": settings.threads,
        "metric": METRICS[settings.metric],
        "adapt_delta": settings.target_accept,
        "max_treedepth": settings.max_depth,
    }
    fit = _call("fit = model.sample(data, ", options)
    if not any(build.values()):
        return [f"model = cmdstanpy.CmdStanModel({file})", fit]
    note = "# Delete an executable that was built with other options."
    return [note, f"model = cmdstanpy.CmdStanModel(\n    {file},", _call("    ", build), fit]


def _call(opening: str, options: Mapping[str, object]) -> str:
    line = f"{opening}{keywords(options, USUAL)})"
    return textwrap.fill(
        line, WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
