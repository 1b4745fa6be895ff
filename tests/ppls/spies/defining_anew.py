"""A real file for calls, which reads the job again for each call. So one child can try many settings."""

import importlib
import os
from pathlib import Path

from pplbench.runner.child import _read_job

file = Path(os.environ["SPY_ON"])
real = importlib.import_module(f"pplbench.ppls.{file.parent.name}.{file.stem}")


def define(first):
    if file.parent.name == "stan":  # one build serves them all
        model = real._compiled(first)
        real._compiled = lambda _job: model
    latest = first.scratch / f"job-{first.settings.draws}.message"
    return lambda seed: real.define(_read_job(latest))(seed)
