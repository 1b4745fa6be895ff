"""nutpie's release, and its options for a cell's settings."""

from pplbench.core.settings import Settings
from pplbench.ppls.spec import keywords

REQUIREMENT = "nutpie==0.16.11"
USUAL = {"initial_step": 1.0, "maxdepth": 10, "target_accept": 0.8}


def tuning(settings: Settings) -> dict[str, object]:
    return {
        "initial_step": settings.step_size,
        "maxdepth": settings.max_depth,
        "target_accept": settings.target_accept,
        **({"adaptation": "low_rank"} if settings.metric == "low_rank" else {}),
    }


def lengths(settings: Settings) -> dict[str, int]:
    cores = settings.cores if settings.chain_method == "parallel" else 1
    return {"draws": settings.draws, "tune": settings.warmup, "chains": settings.chains, "cores": cores}


def code(settings: Settings) -> str:
    """A user's line for a fit."""
    return f"trace = nutpie.sample(compiled, {keywords(lengths(settings) | tuning(settings), USUAL)})"
