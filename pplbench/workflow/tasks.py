"""What a PPL is asked to do for a split, and the check that its program is the model."""

from __future__ import annotations

import numpy as np

from pplbench import models
from pplbench.core.errors import CellError
from pplbench.core.settings import GRADIENT_ALGORITHMS, Settings
from pplbench.core.split import Split
from pplbench.gates import equivalence
from pplbench.ppls.spec import PPL
from pplbench.runner.fitting import Launch, Task

PROBE_POINTS = 3
PROBE_RADIUS = 1.0


def unsupported(ppl: PPL, model: str, algorithm: str) -> str | None:
    """The reason why a cell cannot exist, if there is one."""
    if models.get(model).discrete == (algorithm in GRADIENT_ALGORITHMS):
        kind = "discrete" if models.get(model).discrete else "continuous"
        return f"{algorithm} does not suit the {kind} parameters of {model}"
    return ppl.unsupported(model, algorithm)


def task_for(ppl: PPL, split: Split, settings: Settings) -> Task:
    model = models.get(split.model)
    return Task(
        ppl.program(split.model),
        model.program_data(split),
        lambda seed: model.start(np.random.RandomState(seed), split, settings.init_radius),
        settings,
    )


def require_equivalence(launched: Launch, split: Split) -> None:
    model, rng = models.get(split.model), np.random.RandomState(0)
    # A discrete model has one parameter, and few of its states agree by chance.
    count = 8 * PROBE_POINTS if model.discrete else PROBE_POINTS
    probes = equivalence.probes([model.random_point(rng, split, PROBE_RADIUS) for _ in range(count)])
    points = [probe.point for probe in probes]
    expected = [model.log_joint(point, split) for point in points]
    if failure := equivalence.judge(probes, expected, launched.log_density(points)):
        raise CellError(failure.message)
