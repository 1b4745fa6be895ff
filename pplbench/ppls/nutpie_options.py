"""nutpie's release, and its options for a cell's settings."""

import re
from collections.abc import Mapping

from pplbench.core.settings import Settings
from pplbench.ppls.spec import keywords

REQUIREMENT = "nutpie==0.16.11"
FIRST_WITH_ADAPTATION = [0, 16, 9]
USUAL = {"initial_step": 1.0, "maxdepth": 10, "target_accept": 0.8}


def tuning(settings: Settings, release: str) -> dict[str, object]:
    is_old = [int(each) for each in re.findall(r"\d+", release)] < FIRST_WITH_ADAPTATION
    low_rank = {"low_rank_modified_mass_matrix": True} if is_old else {"adaptation": "low_rank"}
    return {
        "initial_step": settings.step_size,
        "maxdepth": settings.max_depth,
        "target_accept": settings.target_accept,
        **(low_rank if settings.metric == "low_rank" else {}),
    }


def lengths(settings: Settings) -> dict[str, int]:
    cores = settings.cores if settings.chain_method == "parallel" else 1
    return {"draws": settings.draws, "tune": settings.warmup, "chains": settings.chains, "cores": cores}


def code(settings: Settings, versions: Mapping[str, str]) -> str:
    """A user's line for a fit."""
    options = lengths(settings) | tuning(settings, versions["nutpie"])
    return f"trace = nutpie.sample(compiled, {keywords(options, USUAL)})"
