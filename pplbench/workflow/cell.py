"""split → fit → metrics, for one cell."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from threadpoolctl import ThreadpoolController

from pplbench import models
from pplbench.core.cell import Cell
from pplbench.core.draws import pool
from pplbench.core.fit import Fit
from pplbench.core.reference import Reference
from pplbench.core.result import Result
from pplbench.core.settings import Settings
from pplbench.core.split import Split
from pplbench.metrics import reference, scorer
from pplbench.ppls.spec import PPL
from pplbench.runner import fitting
from pplbench.runner.fitting import Conditions, Task
from pplbench.runner.interpreters import Interpreter


def task_for(ppl: PPL, split: Split, settings: Settings) -> Task:
    model = models.get(split.model)
    return Task(ppl.program(split.model), model.program_data(split), model.shapes(split), settings)


@dataclass
class Bench:
    """Runs cells, and remembers the references that they share."""

    tier: str
    _references: dict[str, Reference | None] = field(default_factory=dict)
    _threads: ThreadpoolController = field(default_factory=ThreadpoolController)

    def run(
        self, cell: Cell, split: Split, settings: Settings, interpreter: Interpreter, conditions: Conditions
    ) -> Result:
        task = task_for(interpreter.ppl, split, settings)
        return self.score(cell, split, task, fitting.fit(interpreter, task, conditions))

    def score(self, cell: Cell, split: Split, task: Task, fit: Fit) -> Result:
        model = models.get(split.model)
        log_likelihood = None if split.test is None else partial(model.test_log_likelihood, split=split)
        # More threads would take the core on which another worker is being timed.
        with self._threads.limit(limits=1), np.errstate(all="ignore"):
            score = scorer.score(fit, log_likelihood, task.settings.variational)
            band = model.band(pool(fit.draws), split)
            right = self._reference(split)
        return Result(cell, self.tier, task.settings, split, task.program_hash, fit, score, right, band)

    def _reference(self, split: Split) -> Reference | None:
        key = split.data_hash
        if key not in self._references:
            exact = models.get(split.model).exact_posterior(split)
            self._references[key] = None if exact is None else reference.summarise(exact)
        return self._references[key]
