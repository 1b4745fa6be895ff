"""Making a reference: exactly if the model can, else from long runs on which two PPLs agree."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from pplbench import models, ppls
from pplbench.core.errors import CellError
from pplbench.core.fit import Fit
from pplbench.core.settings import Settings
from pplbench.core.split import Split
from pplbench.gates import accuracy, quality
from pplbench.gates.thresholds import Thresholds
from pplbench.metrics import reference, scorer
from pplbench.record import references
from pplbench.runner.fitting import Conditions
from pplbench.runner.interpreters import Interpreter
from pplbench.workflow import tasks

# Each is a sampler written independently of the others; the fast ones come first.
SAMPLERS = (("numpyro",), ("stan", "pystan"), ("tfp",), ("pyro",))
# The seeds are far from any that a run would use, so that no cell is compared with its own draws.
LONG_RUN = Settings("nuts", seed=2**40, warmup=1000, draws=5000, target_accept=0.9)
STRICT = Thresholds(rhat_max=1.01, ess_bulk_min=1000, ess_tail_min=1000, divergence_rate_max=0.001)
AGREEMENT_P = 1e-3


def make(
    split: Split, find: Callable[[str], Interpreter | None], conditions: Conditions, folder: Path
) -> Path:
    model = models.get(split.model)
    if exact := model.exact_posterior(split):
        return references.save(reference.from_exact(exact), split, {}, folder)
    pair = samplers(split, find)
    if len(pair) < 2:
        raise CellError(
            f"this instance of {split.model} has no exact posterior, so its reference needs NUTS in two"
            f" independent PPLs; {len(pair)} of those installed can run it"
        )
    settings = [replace(LONG_RUN, seed=LONG_RUN.seed + i) for i in range(2)]
    fits = [_long_run(each, split, its, conditions) for each, its in zip(pair, settings, strict=True)]
    names = [each.ppl.name for each in pair]
    require_agreement(names, fits)
    draws = {name: np.concatenate([fit.draws[name] for fit in fits]) for name in fits[0].draws}
    log_likelihood = None if split.test is None else partial(model.test_log_likelihood, split=split)
    made_with: dict[str, Any] = {
        name: {"versions": fit.versions, "settings": its.used()}
        for name, fit, its in zip(names, fits, settings, strict=True)
    }
    made = reference.from_chains(f"long runs of {' and '.join(names)}", draws, log_likelihood)
    return references.save(made, split, made_with, folder)


def samplers(split: Split, find: Callable[[str], Interpreter | None]) -> list[Interpreter]:
    """Up to two independent PPLs that can make the long runs."""
    return [] if models.get(split.model).discrete else list(islice(_able(split, find), 2))


def _able(split: Split, find: Callable[[str], Interpreter | None]) -> Iterator[Interpreter]:
    named = {name for interfaces in SAMPLERS for name in interfaces}
    for interfaces in [*SAMPLERS, *((name,) for name in ppls.REGISTRY if name not in named)]:
        for interpreter in filter(None, (find(name) for name in interfaces if name in ppls.REGISTRY)):
            if not interpreter.ppl.unsupported(split.model, "nuts"):
                yield interpreter
                break


def _long_run(interpreter: Interpreter, split: Split, settings: Settings, conditions: Conditions) -> Fit:
    return tasks.checked_fit(interpreter, tasks.task_for(interpreter.ppl, split, settings), split, conditions)


def require_agreement(names: list[str], fits: list[Fit]) -> None:
    """Each run must have converged, and must pass as a cell would with the other as its reference."""
    for name, fit, other in zip(names, fits, fits[::-1], strict=True):
        against = reference.from_chains("", other.draws, None)
        score = scorer.score(fit, None, variational=False, reference=against)
        failures = [
            *quality.integrity(fit.draws, discrete=False),
            *quality.convergence(score.metrics, STRICT, len(fit.chains)),
            *accuracy.moments(score.deviations, AGREEMENT_P),
        ]
        if failures:
            reasons = "; ".join(failure.message for failure in failures)
            raise CellError(
                f"no reference was made from {' and '.join(names)}: in {name}'s long run, {reasons}"
            )
