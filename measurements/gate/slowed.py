"""Makes the candidate's sampler really work SLOWDOWN harder: it runs on past the last draw, uncounted.

pytest loads this file as a plugin, which has each child load it as its adapter.
"""

import os
import runpy
from dataclasses import replace
from pathlib import Path
from typing import Any

from pplbench.core.split import Arrays
from pplbench.ppls.contract import Job, Output, Sampler
from pplbench.registration import CATALOGUE

SHARE_AFTER_WARMUP = 0.47  # of the quick GP's gradients under NUTS; each run notes what it really added


def pytest_configure() -> None:
    for name, ppl in CATALOGUE.ppls.items():
        CATALOGUE.ppls[name] = replace(ppl, adapter=Path(__file__))


def slowed(job: Job) -> Sampler:
    kept = job.settings.draws
    extra = round(kept * float(os.environ["SLOWDOWN"]) / SHARE_AFTER_WARMUP)
    longer = real["prepare"](replace(job, settings=replace(job.settings, draws=kept + extra)))

    def sample(seed: int, start: Arrays) -> Output:
        output = longer(seed, start)
        hidden = round((output.gradients - output.warmup_gradients) * extra / (kept + extra))
        with Path(os.environ["SLOWDOWN_NOTES"]).open("a") as notes:
            print(hidden / (output.gradients - hidden), file=notes)
        return replace(
            output,
            draws={name: values[:kept] for name, values in output.draws.items()},
            diverging=output.diverging[:kept],
            gradients=output.gradients - hidden,
        )

    return sample


if __name__ == "<run_path>":
    real: dict[str, Any] = runpy.run_path(str(CATALOGUE.ppl(os.environ["SLOWDOWN_PPL"]).adapter))
    build, log_density = real.get("build"), real["log_density"]
    is_baseline = "baselines" in Path(os.environ["PYTHONPATH"].split(os.pathsep)[0]).parts
    prepare = real["prepare"] if is_baseline else slowed
