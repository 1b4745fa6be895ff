"""The ways to sample a PyMC model, and a user's lines for each."""

from collections.abc import Mapping
from pathlib import Path

from pplbench.core.settings import Settings
from pplbench.ppls import nutpie_options
from pplbench.ppls.spec import Way, keywords

LOW_RANK, ON_JAX = {"metric": "low_rank"}, {"compilation": "jax"}
WAYS = (
    Way("PyMC's NUTS"),
    Way("nutpie", {}, "nutpie"),
    Way("nutpie, low-rank", LOW_RANK, "nutpie"),
    Way("PyMC's NUTS, dense", {"metric": "dense"}),
    Way("NumPyro's NUTS", {}, "numpyro"),
    Way("nutpie on JAX, low-rank", ON_JAX | LOW_RANK, "nutpie", ("jax",)),
    Way("nutpie on JAX", ON_JAX, "nutpie", ("jax",)),
)
USUAL = {
    "step_size": 1.0,
    "max_tree_depth": 10,
    "max_treedepth": 10,
    "dense_mass": False,
    **nutpie_options.USUAL,
}


def numpyro_tuning(settings: Settings) -> dict[str, object]:
    return {
        "step_size": settings.step_size,
        "max_tree_depth": settings.max_depth,
        "dense_mass": settings.metric == "dense",
    }


def backend(settings: Settings) -> dict[str, str]:
    """Among the options of `pm.sample`."""
    return {"backend": "jax"} if settings.compilation == "jax" else {}


def code(algorithm: str, settings: Settings, _program: Path, versions: Mapping[str, str]) -> str:
    of_others = {
        "nutpie": nutpie_options.tuning(settings, versions.get("nutpie", "")),
        "numpyro": numpyro_tuning(settings),
    }
    tuning = of_others.get(algorithm, {"max_treedepth": settings.max_depth})
    nuts = {
        name: value for name, value in tuning.items() if name != "target_accept" and value != USUAL.get(name)
    }
    lengths = {"draws": settings.draws, "tune": settings.warmup, "chains": settings.chains}
    lengths["cores"] = settings.cores if settings.chain_method == "parallel" else 1
    options = {
        "nuts_sampler": "pymc" if algorithm == "nuts" else algorithm,
        "init": "jitter+adapt_full" if (algorithm, settings.metric) == ("nuts", "dense") else None,
        "target_accept": settings.target_accept,
        "nuts": nuts or None,
        **backend(settings),
    }
    return f"with model:\n    idata = pm.sample({keywords(lengths, {})},\n{'':22}{keywords(options, USUAL)})"
