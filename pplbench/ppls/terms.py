"""How a child is told its settings before it imports its PPL, which fixes its precision and threads then."""

import json
import os
from dataclasses import asdict

from pplbench.core.settings import Settings

PLAIN = Settings("nuts")  # for a child that only builds or describes
SETTINGS = "PPLBENCH_SETTINGS"
THREAD_COUNTS = (
    "MKL_NUM_THREADS",
    "NPROC",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "PJRT_NPROC",
    "STAN_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def variables(settings: Settings = PLAIN) -> dict[str, str]:
    return {
        **dict.fromkeys(THREAD_COUNTS, str(settings.threads)),
        "JULIA_NUM_THREADS": f"{settings.cores},0",  # and no interactive thread
        SETTINGS: json.dumps(asdict(settings)),
    }


def of_this_child() -> Settings:
    return Settings(**json.loads(os.environ[SETTINGS])) if SETTINGS in os.environ else PLAIN
