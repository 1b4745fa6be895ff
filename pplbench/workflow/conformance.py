"""What --ppl-conformance adds to every run's checks of shapes, equivalence and accuracy."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
from filelock import FileLock

from pplbench import models, ppls
from pplbench.core.cell import Cell
from pplbench.core.errors import CellError
from pplbench.core.result import Result
from pplbench.core.settings import Settings
from pplbench.core.split import Split
from pplbench.core.verdict import Failure
from pplbench.models import soundness
from pplbench.runner import fitting
from pplbench.runner.fitting import Conditions
from pplbench.runner.interpreters import Interpreter
from pplbench.workflow import references, tasks
from pplbench.workflow.cell import Bench


def before(
    bench: Bench,
    cell: Cell,
    split: Split,
    find: Callable[[str], Interpreter | None],
    conditions: Conditions,
    folder: Path,
) -> None:
    """Check the parts that need no PPL, and make a reference if there is none and two PPLs can."""
    if cell.model in models.ADDED and (problem := soundness.problem(models.get(cell.model), split)):
        raise CellError(f"{cell.model}: {problem}")
    task = tasks.task_for(ppls.get(cell.ppl), split, Settings("nuts", init_radius=tasks.PROBE_RADIUS), cell)
    if task.coordinates:
        task.coordinates.check_determinant([task.start(seed) for seed in range(tasks.PROBE_POINTS)])
    conditions.run_folder.mkdir(exist_ok=True)
    with FileLock(conditions.run_folder / f"reference-{split.data_hash}.lock"):
        bench.forget_reference(split)  # another worker may have made one
        if bench.reference(split) is None and len(references.samplers(split, find)) == 2:
            references.make(split, find, conditions, folder)
            bench.forget_reference(split)


def repeat(result: Result, interpreter: Interpreter, conditions: Conditions) -> Failure | None:
    """A fresh child must give the last chain from its seed, and another chain from another seed."""
    task = tasks.task_for(interpreter.ppl, result.split, result.settings, result.cell)
    last = result.fit.chains[-1]
    # Both start from one place, or different starts would hide a seed that is ignored.
    with fitting.launch(interpreter, task.always_from(last.seed), conditions) as launched:
        launched.compile()
        same, other = (launched.chain(last.seed ^ flip, "a repeated chain").draws for flip in (0, 1))
    if not all(np.allclose(same[name], last.draws[name], rtol=1e-9, equal_nan=True) for name in same):
        return Failure(
            "seeds",
            "a seed gave other draws in a fresh child; take all randomness from `seed`, and carry no state"
            " from one chain to the next",
        )
    if all(np.array_equal(same[name], other[name]) for name in same):
        return Failure("seeds", "two seeds gave the same draws; pass `seed` to the sampler")
    return None
