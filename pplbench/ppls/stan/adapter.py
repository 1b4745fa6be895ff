"""CmdStan, through its own command line."""

import json
import math
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pplbench.core.settings import Settings
from pplbench.core.split import Array, Arrays
from pplbench.ppls.clocks import run_program
from pplbench.ppls.contract import AT_THE_START, Job, LogDensity, Output, Sampler
from pplbench.ppls.stan import METRICS, require_cmdstan, toolchain

HOME = require_cmdstan()


def build(job: Job) -> None:
    shutil.copy(job.program, job.scratch / "model.stan")
    with _for_make(job.scratch) as scratch:
        subprocess.run(["make", "-C", HOME, scratch / "model"], env=toolchain.variables_for(HOME), check=True)
    shutil.copy(job.scratch / "model", job.build / "model")


@contextmanager
def _for_make(folder: Path) -> Iterator[Path]:
    """The folder or, if its path does not suit make, a link to it."""
    if toolchain.suits_make(folder):
        yield folder
        return
    with toolchain.plain_folder() as plain:
        (plain / "link").symlink_to(folder)
        yield plain / "link"


def prepare(job: Job) -> Sampler:
    run, method = _runner(job), _method(job.settings).split()

    def sample(seed: int, start: Arrays) -> Output:
        return _read(job, run(*method, f"init={_write(job, 'start', start)}", "random", f"seed={seed}"))

    return sample


def log_density(job: Job) -> LogDensity:
    run = _runner(job)

    def evaluate(point: Arrays) -> float:
        output = run("log_prob", "jacobian=0", f"constrained_params={_write(job, 'point', point)}")
        return float(_columns(output)("lp__")[0])

    return evaluate


def _runner(job: Job) -> Callable[..., str]:
    """A function that runs the executable on the data, and returns its CSV."""
    output = job.scratch / "output.csv"
    files = [
        "data",
        f"file={_write(job, 'data', job.data)}",
        "output",
        f"file={output}",
        "refresh=0",
        "sig_figs=17",
    ]

    def run(*arguments: str) -> str:
        run_program([job.build / "model", *arguments, *files])
        return output.read_text()

    return run


def _write(job: Job, name: str, values: Mapping[str, Any]) -> Path:
    path = job.scratch / f"{name}.json"
    path.write_text(json.dumps({key: np.asarray(value).tolist() for key, value in values.items()}))
    return path


def _method(settings: Settings) -> str:
    if settings.variational:
        # Stan's step decays as eta / √iteration: this eta ends on the other PPLs' learning rate.
        eta = settings.learning_rate * math.sqrt(settings.iterations)
        family = "meanfield" if settings.algorithm == "advi" else "fullrank"
        # It never evaluates the ELBO, and so never stops early.
        return (
            f"variational algorithm={family} iter={settings.iterations} grad_samples={settings.elbo_samples}"
            f" eta={eta} adapt engaged=0 eval_elbo={settings.iterations + 1} output_samples={settings.draws}"
        )
    if settings.algorithm == "nuts":
        adapt = f"engaged=1 delta={settings.target_accept}"
        engine = f"engine=nuts max_depth={settings.max_depth} metric={METRICS[settings.metric]}"
    else:
        adapt = "engaged=0"
        engine = f"engine=static int_time={settings.path_length} metric=unit_e"
    return (
        f"sample num_warmup={settings.warmup} num_samples={settings.draws} save_warmup=1 thin=1"
        f" adapt {adapt} algorithm=hmc {engine} stepsize={settings.step_size} stepsize_jitter=0"
    )


def _columns(text: str) -> Callable[..., Array]:
    header, *rows = (line for line in text.splitlines() if line and not line.startswith("#"))
    names, table = header.split(","), np.loadtxt(rows, delimiter=",", ndmin=2)

    def column(name: str, shape: tuple[int, ...] = ()) -> Array:
        indices = [i for i, label in enumerate(names) if label.partition(".")[0] == name]
        return table[:, indices].reshape(-1, *shape, order="F")  # Stan lists elements column by column

    return column


def _read(job: Job, text: str) -> Output:
    column = _columns(text)
    draws = {name: column(name, shape) for name, shape in job.shapes.items()}
    if job.settings.variational:
        return Output.of_advi(job, {name: values[1:] for name, values in draws.items()})  # row 0 is the mean
    if job.settings.algorithm == "nuts":
        steps, diverging = column("n_leapfrog__"), column("divergent__")
    else:
        # Static HMC reports neither. Its acceptance underflows to 0 at an energy error of 745.
        steps, diverging = np.floor(column("int_time__") / column("stepsize__")), column("accept_stat__") == 0
    [warmup_s] = re.findall(r"Elapsed Time: +(\S+)", text)
    return Output.of_mcmc(job, draws, steps + AT_THE_START, diverging, warmup_s=float(warmup_s))
