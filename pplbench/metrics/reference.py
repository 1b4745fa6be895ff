"""From a posterior that is known to be right, the numbers that a fit is judged against."""

from __future__ import annotations

import numpy as np

from pplbench.core.draws import flatten
from pplbench.core.reference import Estimator, LogLikelihood, Reference, WeightedPoints
from pplbench.core.split import Array

SIZES = (10, 30, 100, 300, 1000, 3000)
REPLICATES = 200


def summarise(posterior: WeightedPoints) -> Reference:
    names, scalars = flatten({name: values[None] for name, values in posterior.points.items()})
    means = scalars[:, 0] @ posterior.weights
    sds = np.sqrt((scalars[:, 0] - means[:, None]) ** 2 @ posterior.weights)
    moments = {name: {"mean": float(m), "sd": float(s)} for name, m, s in zip(names, means, sds, strict=True)}
    predictive = {} if posterior.test is None else _estimators(posterior.test, posterior.weights)
    return Reference(posterior.method, moments, predictive)


def _estimators(test: LogLikelihood, weights: Array) -> dict[str, Estimator]:
    # One sample of each size is the start of the next, which makes the spread smooth in the size.
    picks = np.random.default_rng(0).choice(len(weights), (REPLICATES, SIZES[-1]), p=weights)
    return {
        "pll": _estimator(test.joint[:, None], weights, picks),
        "pll_per_point": _estimator(test.pointwise, weights, picks),
    }


def _estimator(logs: Array, weights: Array, picks: Array) -> Estimator:
    """Of the mean over columns of log E[exp(column)], by repeating the estimate on perfect draws."""
    exact, estimates = 0.0, np.zeros((REPLICATES, len(SIZES)))
    starts = [0, *SIZES[:-1]]
    for column in logs.T:
        peak = (column + np.log(weights)).max()
        relative = np.exp(np.clip(column - peak, -700, 700))
        exact += peak + np.log(weights @ relative)
        estimates += peak + np.log(np.add.reduceat(relative[picks], starts, axis=1).cumsum(axis=1) / SIZES)
    estimates /= logs.shape[1]
    return Estimator(
        float(exact / logs.shape[1]), SIZES, estimates.mean(0).tolist(), estimates.std(0, ddof=1).tolist()
    )
