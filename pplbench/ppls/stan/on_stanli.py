"""A Stan program on stanli, which interprets it. Other samplers reach it through BridgeStan's interface."""

from typing import Any

import stanli

from pplbench.core.split import Arrays
from pplbench.ppls.contract import Job, LogDensity
from pplbench.ppls.stan import source
from pplbench.ppls.stan.executable import Executable


def model(job: Job) -> Any:
    return stanli.Model(stan_code=source.text(job.program), data=dict(job.data))


def bridge(job: Job) -> Any:
    return stanli.bridgestan_model(stan_code=source.text(job.program), data=dict(job.data))


def log_density(job: Job) -> LogDensity:
    """stanli's own always has the Jacobian. So CmdStan's Jacobian is taken from it, which checks that too."""
    interpreted, built = model(job), Executable(job, job.scratch)

    def density(point: Arrays) -> float:
        jacobian = built.log_density(point, jacobian=True) - built.log_density(point)
        return float(interpreted.log_prob_grad(interpreted.unconstrain(dict(point)))[0]) - jacobian

    return density
