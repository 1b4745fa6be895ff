"""What a PPL is asked to do for a split, and the check that its program is the model."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from pplbench import models, ppls
from pplbench.core.cell import Cell
from pplbench.core.errors import CellError
from pplbench.core.fit import Fit
from pplbench.core.settings import GRADIENT_ALGORITHMS, Settings
from pplbench.core.split import Arrays, Split
from pplbench.gates import equivalence
from pplbench.models.base import random_point
from pplbench.ppls.coordinates import Coordinates
from pplbench.ppls.spec import PPL, Choices
from pplbench.runner import fitting
from pplbench.runner.fitting import Conditions, Launch, Task
from pplbench.runner.interpreters import Interpreter

PROBE_POINTS = 3
PROBE_RADIUS = 1.0


def unsupported(cell: Cell) -> str | None:
    """The reason why a cell cannot exist, if there is one."""
    model = models.get(cell.model)
    if model.discrete == (ppls.like(cell.algorithm) in GRADIENT_ALGORITHMS):
        kind = "discrete" if model.discrete else "continuous"
        return f"{cell.algorithm} does not suit the {kind} parameters of {model.name}"
    return ppls.get(cell.ppl).unsupported(model.name, cell.algorithm, cell.program)


def settings_for(
    ppl: PPL, algorithm: str, split: Split, tier: str, overrides: Mapping[str, object]
) -> Settings:
    like, added = ppls.like(algorithm), ppl.added(algorithm)
    return Settings.of(like, tier, overrides, added.settings if added else None, _choices(ppl, like, split))


def _choices(ppl: PPL, algorithm: str, split: Split) -> Choices:
    size = sum(math.prod(each.shape) for each in models.get(split.model).parameters(split).values())
    return ppl.own_settings(algorithm, size) if ppl.own_settings else {}


def task_for(ppl: PPL, split: Split, settings: Settings, cell: Cell | None = None) -> Task:
    """Without a cell, the stock program and algorithm."""
    model, program = models.get(split.model), ppl.program(split.model, cell.program if cell else None)
    data, coordinates = model.program_data(split), None
    added = ppl.added(cell.algorithm) if cell else None
    defaults = {name: options[0] for name, options in _choices(ppl, settings.algorithm, split).items()}
    settings = replace(settings, own={**defaults, **settings.own})
    if program.reparameterisation:
        coordinates = Coordinates(
            program.reparameterisation, SimpleNamespace(**data), model.parameters(split)
        )

    def start(seed: int) -> Arrays:
        rng = np.random.RandomState(seed)
        if coordinates:
            return random_point(rng, coordinates.parameters, settings.init_radius)
        return model.start(rng, split, settings.init_radius)

    return Task(program.file, data, start, settings, added.file if added else None, coordinates)


def checked_fit(interpreter: Interpreter, task: Task, split: Split, conditions: Conditions) -> Fit:
    with fitting.launch(interpreter, task, conditions) as launched:
        launched.compile()  # before the check, which would warm the PPL's caches
        require_equivalence(launched, split)
        fit = launched.fit(task.settings.chain_seeds())
    for name, parameter in models.get(split.model).parameters(split).items():
        if parameter.support != "real" and (fit.draws[name] < 0).any():
            raise CellError(
                f"{name} is {parameter.support}, but has negative draws; return constrained values"
            )
    return fit


def require_equivalence(launched: Launch, split: Split) -> None:
    model, coordinates, rng = models.get(split.model), launched.task.coordinates, np.random.RandomState(0)

    def draw() -> Arrays:
        if coordinates:
            return random_point(rng, coordinates.parameters, PROBE_RADIUS)
        return model.random_point(rng, split, PROBE_RADIUS)

    def density(point: Arrays) -> float:
        if coordinates:
            return model.log_joint(coordinates.to_model(point), split) + coordinates.log_determinant(point)
        return model.log_joint(point, split)

    # A discrete model has one parameter, and few of its states agree by chance.
    probes = equivalence.probes([draw() for _ in range(8 * PROBE_POINTS if model.discrete else PROBE_POINTS)])
    points = [probe.point for probe in probes]
    if failure := equivalence.judge(probes, [density(each) for each in points], launched.log_density(points)):
        raise CellError(failure.message)
