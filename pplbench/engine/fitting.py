"""Fitting a trial, with the checks that its program is the model and that its draws are the model's."""

from __future__ import annotations

from functools import partial

from pplbench.core.errors import CellError
from pplbench.core.fit import Fit
from pplbench.core.parameter import Random, random_point
from pplbench.core.split import Arrays
from pplbench.engine.trials import Trial
from pplbench.gates import equivalence
from pplbench.problems.problem import Problem
from pplbench.runner import launches
from pplbench.runner.execution import Execution
from pplbench.runner.session import Session

PROBE_POINTS = 3
PROBE_RADIUS = 1.0


def checked_fit(trial: Trial, execution: Execution, launch: int = 0) -> Fit:
    """`launch` counts the fits of this trial so far, since each needs new seeds."""
    check = partial(require_equivalence, trial.problem)
    [fit] = launches.fit(trial.task, [execution], trial.seeds(launch), check)
    for name, parameter in trial.problem.parameters.items():
        if parameter.support != "real" and (fit.draws[name] < 0).any():
            raise CellError(
                f"{name} is {parameter.support}, but has negative draws; return constrained values"
            )
    return fit


def require_equivalence(problem: Problem, session: Session) -> None:
    """Check the session's program against the problem's own density, if it has one."""
    if (log_density := problem.log_density) is None:
        return
    coordinates, rng = session.task.coordinates, Random(0)

    def draw() -> Arrays:
        if coordinates:
            return random_point(rng, coordinates.parameters, PROBE_RADIUS)
        return problem.probe(rng, PROBE_RADIUS)

    def density(point: Arrays) -> float:
        if coordinates:
            return log_density(coordinates.to_model(point)) + coordinates.log_determinant(point)
        return log_density(point)

    # A discrete model has one parameter, and few of its states agree by chance.
    probes = equivalence.probes(
        [draw() for _ in range(8 * PROBE_POINTS if problem.discrete else PROBE_POINTS)]
    )
    points = [probe.point for probe in probes]
    expected, found = [density(each) for each in points], session.log_density(points)
    if failure := equivalence.judge(probes, expected, found, session.task.settings.precision):
        raise CellError(failure.message)
