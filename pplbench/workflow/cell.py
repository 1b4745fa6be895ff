"""split → fit → metrics, for one cell."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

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
from pplbench.record import references
from pplbench.runner import fitting
from pplbench.runner.fitting import Conditions, Task
from pplbench.runner.interpreters import Interpreter
from pplbench.workflow import tasks


@dataclass
class Bench:
    """Runs cells, and remembers the references that they share."""

    tier: str
    reference_folders: Sequence[Path] = (references.PACKAGED,)
    _references: dict[str, Reference | None] = field(default_factory=dict)
    _threads: ThreadpoolController = field(default_factory=ThreadpoolController)

    def run(
        self, cell: Cell, split: Split, settings: Settings, interpreter: Interpreter, conditions: Conditions
    ) -> Result:
        task = tasks.task_for(interpreter.ppl, split, settings)
        # More threads would take the core on which another worker is being timed.
        with self._threads.limit(limits=1):
            self.reference(split)  # first, so that an unreadable one costs no fit
            with fitting.launch(interpreter, task, conditions) as launched:
                launched.compile()  # before the check, which would warm the PPL's caches
                tasks.require_equivalence(launched, split)
                fit = launched.fit(settings.chain_seeds())
            return self.score(cell, split, task, fit)

    def score(self, cell: Cell, split: Split, task: Task, fit: Fit) -> Result:
        model, settings, right = models.get(split.model), task.settings, self.reference(split)
        log_likelihood = None if split.test is None else partial(model.test_log_likelihood, split=split)
        with np.errstate(all="ignore"):
            score = scorer.score(fit, log_likelihood, settings.variational, right)
            band = model.band(pool(fit.draws), split)
        return Result(
            cell, self.tier, settings, split, model.discrete, task.program_hash, fit, score, right, band
        )

    def reference(self, split: Split) -> Reference | None:
        """A stored one or, where it takes no MCMC, one computed now."""
        key = split.data_hash
        if key not in self._references:
            found = references.find(self.reference_folders, split)
            if found is None and (exact := models.get(split.model).exact_posterior(split)):
                found = reference.from_exact(exact)
            self._references[key] = found
        return self._references[key]
