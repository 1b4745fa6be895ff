"""A Stan program on stanli, which interprets it. Other samplers reach it through BridgeStan's interface."""

from typing import Any

import numpy as np
import stanli

from pplbench.core.split import Array, Arrays
from pplbench.ppls.contract import Job, LogDensity, VectorDensity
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


def unconstrained(job: Job) -> VectorDensity:
    interpreted, bridged = model(job), bridge(job)
    owners = np.array([label.partition(".")[0] for label in bridged.param_names()])

    def density(position: Array) -> tuple[float, Array]:
        try:
            value, gradient = interpreted.log_prob_grad(position)
        except RuntimeError:  # Stan's own samplers reject such a point too
            return -np.inf, np.zeros_like(position)
        return value, gradient

    def draws(positions: Array) -> Arrays:
        rows = np.array([bridged.param_constrain(each) for each in positions])
        # Stan lists a variable's elements column by column.
        return {
            name: rows[:, owners == name].reshape(-1, *shape, order="F")
            for name, shape in job.shapes.items()
            if name in owners
        }

    return VectorDensity(density, lambda point: interpreted.unconstrain(dict(point)), draws)
