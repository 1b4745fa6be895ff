"""From fits to scores."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pplbench.core.comparison import Measurement, Posterior
from pplbench.core.draws import flatten, pool, stack
from pplbench.core.fit import Chain, Fit
from pplbench.core.reference import Reference
from pplbench.core.result import Result
from pplbench.engine.trials import Trial
from pplbench.metrics import chains, diagnostics, gradients, scorer
from pplbench.ppls import sources


def result_of(trial: Trial, tier: str, fit: Fit, reference: Reference | None) -> Result:
    problem, settings = trial.problem, trial.settings
    reference = reference if trial.cell.has_draws else None
    approximate = settings.kind.is_approximation
    with np.errstate(all="ignore"):
        return Result(
            cell=trial.cell,
            tier=tier,
            settings=settings,
            split=problem.split,
            discrete=problem.discrete,
            program_hash=trial.task.program_hash,
            fit=fit,
            score=scorer.score(
                fit, problem.test_likelihood, approximate, reference, settings.warmup, settings.ess
            ),
            reference=reference,
            band=problem.band(pool(fit.draws)) if trial.cell.has_draws else None,
            sampler_hash=sources.hash_of(trial.task.sampler, None) if trial.task.sampler else None,
        )


def measurements_of(trial: Trial, fits: Sequence[Fit], reference: Reference | None) -> list[Measurement]:
    """Score a comparison's launches, chain by chain."""
    if not trial.cell.has_draws:
        return [gradients.measure(fit) for fit in fits]
    measurements, joint = [], None
    with np.errstate(all="ignore"):
        for before, fit in zip([None, *fits], fits, strict=False):
            if not (before and same_draws(before, fit)):  # two sides with one random stream are scored once
                joint = chains.joint_likelihood(fit, trial.problem.test_likelihood)
            measurements.append(chains.measure(fit, joint, trial.settings.kind.is_approximation, reference))
    return measurements


def posterior_of(trial: Trial, pooled: Sequence[Chain]) -> Posterior:
    draws = stack([chain.draws for chain in pooled])
    with np.errstate(all="ignore"):
        names, scalars = flatten(draws, trial.problem.constants)
        return diagnostics.summarise(names, scalars, trial.settings.kind.is_approximation)


def same_draws(one: Fit | Chain, other: Fit | Chain) -> bool:
    return all(np.array_equal(values, other.draws[name]) for name, values in one.draws.items())
