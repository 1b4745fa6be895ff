"""Predictive log likelihood (PLL): the log of the test likelihood's average over draws."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pplbench.core.reference import AskedOfAProgram, LogLikelihood
from pplbench.core.split import Array, Arrays
from pplbench.metrics.diagnostics import mean_error
from pplbench.metrics.score import Curve, Estimate

BATCHES = 25  # a chain; a model has only one batch's draws × test points in memory at once
VALUES_AT_ONCE = 2**20  # from a program
CURVE_POINTS = 40


@dataclass(frozen=True, eq=False)
class Predictive:
    joint: Array  # (chain, draw)
    pll: Estimate
    pll_per_point: Estimate
    by_chain: dict[str, list[float]]  # those two metrics, from each chain alone


def log_mean_exp(values: Array, axis: int | None = None) -> Array:
    peak = np.max(values, axis=axis, keepdims=True)
    peak = np.where(np.isfinite(peak), peak, 0)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.mean(np.exp(values - peak), axis=axis)) + peak.squeeze(axis))


def predictive(
    draws: Arrays, log_likelihood: Callable[[Arrays], LogLikelihood], approximate: bool
) -> Predictive:
    chains, length = next(iter(draws.values())).shape[:2]
    batches = _batches(length)
    joint, batch_means = np.empty((chains, length)), []
    for chain in range(chains):
        of_chain = {name: values[chain] for name, values in draws.items()}
        for batch, evaluated in zip(batches, _by_batch(of_chain, log_likelihood), strict=True):
            joint[chain, batch] = evaluated.joint
            batch_means.append(log_mean_exp(evaluated.pointwise, axis=0))
    by_batch = np.array(batch_means)  # (batch, test point)
    shares = np.tile([len(batch) * len(batches) / length for batch in batches], chains)
    weighted = by_batch + np.log(shares)[:, None]
    by_point = log_mean_exp(weighted, axis=0)
    by_chain = {
        "pll": log_mean_exp(joint, axis=1),
        "pll_per_point": log_mean_exp(weighted.reshape(chains, len(batches), -1), axis=1).mean(axis=1),
    }
    pll = float(log_mean_exp(joint))
    # To first order, the error of the log of a mean is the relative error of that mean.
    relative = np.exp(by_batch - by_point).mean(axis=1).reshape(chains, -1)
    return Predictive(
        joint,
        Estimate(pll, mean_error(np.exp(joint - pll), approximate)),
        Estimate(float(by_point.mean()), mean_error(relative, approximate)),
        {name: values.tolist() for name, values in by_chain.items()},
    )


def joint(chain: Arrays, log_likelihood: Callable[[Arrays], LogLikelihood]) -> Array:
    """The whole test set's log likelihood under each draw of one chain."""
    return np.concatenate([each.joint for each in _by_batch(chain, log_likelihood)])


def _by_batch(chain: Arrays, log_likelihood: Callable[[Arrays], LogLikelihood]) -> Iterator[LogLikelihood]:
    batches = _batches(len(next(iter(chain.values()))))
    while batches:
        points = log_likelihood.test_points if isinstance(log_likelihood, AskedOfAProgram) else None
        count = max(VALUES_AT_ONCE // (points * len(batches[0])), 1) if points else 1
        group, batches = batches[:count], batches[count:]
        taken = np.concatenate(group)
        evaluated = log_likelihood({name: values[taken] for name, values in chain.items()})
        for batch in group:
            yield LogLikelihood(evaluated.joint[batch - taken[0]], evaluated.pointwise[batch - taken[0]])


def _batches(length: int) -> list[Array]:
    return np.array_split(np.arange(length), min(BATCHES, length))


def curve(joint: Array) -> Curve:
    """Each chain's PLL from its first s draws, at values of s that thin out."""
    sizes = np.unique(np.geomspace(1, joint.shape[1], CURVE_POINTS).round().astype(int))
    values = np.logaddexp.accumulate(joint, axis=1)[:, sizes - 1] - np.log(sizes)
    return {"draws": sizes.tolist(), "chains": values.tolist()}
