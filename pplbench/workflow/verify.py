"""`pplbench verify`: check that programs are their models, without sampling."""

from __future__ import annotations

from pplbench import models
from pplbench.core.cell import Cell
from pplbench.core.errors import CellError
from pplbench.core.settings import Settings
from pplbench.core.split import Split
from pplbench.runner import fitting
from pplbench.runner.fitting import Conditions
from pplbench.runner.interpreters import Interpreter
from pplbench.workflow import tasks


def awkward_split(name: str) -> Split:
    """Every prior constant differs from its default and from the others, so that none can be ignored."""
    model = models.get(name)
    priors = {
        key: spec.default + 1 if isinstance(spec.default, int) else 0.9 * spec.default + 0.01 * (index + 1)
        for index, (key, spec) in enumerate(model.priors.items())
    }
    sizes = {key: value for key, value in {"n": 100, "d": 2}.items() if key in model.design}
    return model.instantiate(seed=0, **sizes, **priors).split()


def mismatch(
    interpreter: Interpreter, model: str, conditions: Conditions, program: str | None = None
) -> str | None:
    """Why the program could not be shown to be the model, if so."""
    split = awkward_split(model)
    cell = Cell(model, f"{interpreter.ppl.name}.{program or ''}", "nuts")
    try:
        task = tasks.task_for(interpreter.ppl, split, Settings("nuts"), cell)  # no setting bears on a density
        with fitting.launch(interpreter, task, conditions) as launched:
            tasks.require_equivalence(launched, split)
    except CellError as error:
        return str(error)
    return None
