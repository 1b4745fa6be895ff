"""CmdStan, through its own command line."""

import math
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pplbench.core.settings import Settings
from pplbench.core.split import Arrays
from pplbench.ppls.contract import AT_THE_START, Job, LogDensity, Output, Sampler, VectorDensity
from pplbench.ppls.stan import require_cmdstan, source, toolchain
from pplbench.ppls.stan.executable import Csv, Executable
from pplbench.ppls.stan.ways import METRICS

HOME = require_cmdstan()


def build(job: Job, main: Path | None = None) -> None:
    """`main` is a C++ file that takes the place of CmdStan's own."""
    (job.scratch / "model.stan").write_text(source.text(job.program), encoding="utf-8")
    with _for_make(job.scratch) as scratch:
        options = [f"{name}={value}" for name, value in toolchain.options_for(job.settings).items()]
        if main:  # a copy, since make puts the object file beside it
            options.append(f"CMDSTAN_MAIN={shutil.copy(main, scratch)}")
        command = ["make", "-C", str(HOME), *options, str(scratch / "model")]
        made = subprocess.run(command, env=toolchain.variables_for(HOME))
    if made.returncode:
        source.variables(job)  # raises if the fault is the program's
        raise SystemExit("CmdStan could not build the program")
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
    stan, method = Executable(job, job.scratch), _method(job.settings).split()

    def sample(seed: int, start: Arrays) -> Output:
        stan.run(*method, f"init={stan.write('start', start)}", "random", f"seed={seed}")
        return _read(job, Csv(stan.output))

    return sample


def log_density(job: Job) -> LogDensity:
    if job.settings.runtime:
        from pplbench.ppls.stan import on_stanli

        return on_stanli.log_density(job)
    return Executable(job, job.scratch).log_density


def unconstrained(job: Job) -> VectorDensity:
    if not job.settings.runtime:
        raise SystemExit('register a file that defines sample for the PPL "*", and not for stan')
    from pplbench.ppls.stan import on_stanli

    return on_stanli.unconstrained(job)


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


def _read(job: Job, written: Csv) -> Output:
    column, draws = written.column, written.columns(job.shapes)
    if job.settings.variational:
        return Output.of_advi(job, {name: values[1:] for name, values in draws.items()})  # row 0 is the mean
    if job.settings.algorithm == "nuts":
        steps, diverging = column("n_leapfrog__"), column("divergent__")
    else:
        # Static HMC reports neither. Its acceptance underflows to 0 at an energy error of 745.
        steps, diverging = np.floor(column("int_time__") / column("stepsize__")), column("accept_stat__") == 0
    [warmup_s] = re.findall(r"Elapsed Time: +(\S+)", written.text)
    return Output.of_mcmc(job, draws, steps + AT_THE_START, diverging, warmup_s=float(warmup_s))
