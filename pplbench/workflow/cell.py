"""split → fit → metrics, for one cell."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from pplbench import models
from pplbench.core.cell import Cell
from pplbench.core.comparison import Measurement
from pplbench.core.draws import pool
from pplbench.core.fit import Fit
from pplbench.core.reference import LogLikelihood, Reference
from pplbench.core.result import Result
from pplbench.core.settings import Settings
from pplbench.core.split import Arrays, Split
from pplbench.metrics import chains, reference, scorer
from pplbench.record import references
from pplbench.runner.fitting import Conditions, Task
from pplbench.runner.interpreters import Interpreter
from pplbench.workflow import tasks
from pplbench.workflow.checkpoints import Checkpoint


@dataclass
class Bench:
    """Runs cells, and remembers the references that they share."""

    tier: str
    reference_folders: Sequence[Path] = (references.PACKAGED,)
    _references: dict[str, Reference | None] = field(default_factory=dict)
    _threads: ThreadpoolController = field(default_factory=ThreadpoolController)

    def run(
        self,
        cell: Cell,
        split: Split,
        settings: Settings,
        interpreter: Interpreter,
        conditions: Conditions,
        checkpoint: Checkpoint,
    ) -> Result:
        task = tasks.task_for(interpreter.ppl, split, settings, cell)
        with self.one_thread():
            self.reference(split)  # first, so that an unreadable one costs no fit
            fit = checkpoint.fit(partial(tasks.checked_fit, interpreter, task, split, conditions))
            return self.score(cell, split, task, fit)

    def one_thread(self) -> AbstractContextManager[object]:
        """More threads would take the core on which another worker is being timed."""
        limit: AbstractContextManager[object] = self._threads.limit(limits=1)
        return limit

    def score(self, cell: Cell, split: Split, task: Task, fit: Fit) -> Result:
        model, settings, right = models.get(split.model), task.settings, self.reference(split)
        with np.errstate(all="ignore"):
            score = scorer.score(fit, _log_likelihood(split), settings.variational, right)
            band = model.band(pool(fit.draws), split)
        return Result(
            cell, self.tier, settings, split, model.discrete, task.program_hash, fit, score, right, band
        )

    def measure(self, like: Result, fits: Sequence[Fit]) -> list[Measurement]:
        """Score further launches of a cell, chain by chain."""
        measurements, joint = [], None
        with np.errstate(all="ignore"):
            for before, fit in zip([None, *fits], fits, strict=False):
                if not (before and _same_draws(before, fit)):  # as two sides with one stream have
                    joint = chains.joint_likelihood(fit, _log_likelihood(like.split))
                measurements.append(chains.measure(fit, joint, like.settings.variational, like.reference))
        return measurements

    def forget_reference(self, split: Split) -> None:
        self._references.pop(split.data_hash, None)

    def reference(self, split: Split) -> Reference | None:
        """A stored one or, where it takes no MCMC, one computed now."""
        key = split.data_hash
        if key not in self._references:
            found = references.find(self.reference_folders, split)
            if found is None and (exact := models.get(split.model).exact_posterior(split)):
                found = reference.from_exact(exact)
            self._references[key] = found
        return self._references[key]


def _log_likelihood(split: Split) -> Callable[[Arrays], LogLikelihood] | None:
    return None if split.test is None else partial(models.get(split.model).test_log_likelihood, split=split)


def _same_draws(one: Fit, other: Fit) -> bool:
    return all(np.array_equal(values, other.draws[name]) for name, values in one.draws.items())
