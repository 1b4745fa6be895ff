"""Finding a problem's reference, and making one: exactly, or from long runs on which two PPLs agree."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from pplbench.core.cell import Cell
from pplbench.core.errors import CellError
from pplbench.core.fit import Fit
from pplbench.core.limits import Thresholds
from pplbench.core.reference import Reference
from pplbench.engine import fitting
from pplbench.engine.installations import Installations
from pplbench.engine.trials import Trial
from pplbench.gates import accuracy, quality
from pplbench.metrics import reference, scorer
from pplbench.problems.problem import Problem
from pplbench.record import references
from pplbench.record.references import LongRun
from pplbench.runner.execution import Execution
from pplbench.runner.interpreters import Interpreter

# Each is a sampler written independently of the others; the fast ones come first.
SAMPLERS = (("numpyro",), ("stan", "pystan"), ("tfp",), ("pyro",))
LONG_RUN = {"warmup": 1000, "draws": 5000, "target_accept": 0.9}
FIRST_SEED = 2**40  # far from any that a run would use, so that no cell is compared with its own draws
STRICT = Thresholds(rhat_max=1.01, ess_bulk_min=1000, ess_tail_min=1000, divergence_rate_max=0.001)
AGREEMENT_P = 1e-3


class References:
    """The references in `folder` and in the package."""

    def __init__(self, folder: Path, installations: Installations) -> None:
        self._folder, self._installations = folder, installations
        self._found: dict[str, Reference] = {}

    def find(self, problem: Problem) -> Reference | None:
        """A stored one or, where it takes no MCMC, one computed now."""
        if problem.hash not in self._found:
            found = references.find((self._folder, references.PACKAGED), problem.split, problem.signature)
            if found is None and (exact := problem.exact_posterior()):
                found = reference.from_exact(exact)
            if found is None:
                return None
            self._found[problem.hash] = found
        return self._found[problem.hash]

    def samplers(self, problem: Problem) -> list[Interpreter]:
        """Up to two independent PPLs that can make the long runs."""
        return list(islice(self._able(problem), 2))

    def _able(self, problem: Problem) -> Iterator[Interpreter]:
        catalogue = self._installations.catalogue
        named = {name for interfaces in SAMPLERS for name in interfaces}
        for interfaces in [*SAMPLERS, *((name,) for name in catalogue.ppls if name not in named)]:
            for name in (name for name in interfaces if name in catalogue.ppls):
                cell = Cell(problem.name, name, "nuts")
                interpreter = self._installations.find(name)
                if interpreter and not catalogue.why_unsupported(cell, problem.discrete, problem.programs):
                    yield interpreter
                    break

    def make(self, problem: Problem, execute: Callable[[Interpreter], Execution]) -> Path:
        """Make one, and return its file."""
        if exact := problem.exact_posterior():
            return references.save(
                reference.from_exact(exact), problem.split, problem.signature, {}, self._folder
            )
        pair = self.samplers(problem)
        if len(pair) < 2:
            raise CellError(
                f"this instance of {problem.split.model} has no exact posterior, so its reference needs NUTS"
                f" in two independent PPLs; {len(pair)} of those installed can run it"
            )
        fits, made_with = [], {}
        for seed, interpreter in enumerate(pair, FIRST_SEED):
            cell = Cell(problem.name, interpreter.ppl.name, "nuts")
            trial = Trial.of(self._installations.catalogue, problem, cell, "full", {**LONG_RUN, "seed": seed})
            fits.append(fitting.checked_fit(trial, execute(interpreter)))
            made_with[cell.ppl] = LongRun(interpreter.versions, trial.settings.used())
        require_agreement(list(made_with), fits)
        draws = {name: np.concatenate([fit.draws[name] for fit in fits]) for name in fits[0].draws}
        made = reference.from_chains(
            f"long runs of {' and '.join(made_with)}", draws, problem.test_likelihood
        )
        return references.save(made, problem.split, problem.signature, made_with, self._folder)


def require_agreement(names: list[str], fits: list[Fit]) -> None:
    """Each run must have converged, and must pass as a cell would with the other as its reference."""
    for name, fit, other in zip(names, fits, fits[::-1], strict=True):
        against = reference.from_chains("", other.draws, None)
        score = scorer.score(fit, None, approximate=False, reference=against)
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
