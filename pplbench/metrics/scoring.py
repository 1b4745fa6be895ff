"""A fit that is being scored, with what several metrics need. Each part is worked out at most once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pplbench.core.draws import flatten, is_discrete
from pplbench.core.fit import Fit
from pplbench.core.reference import LogLikelihood, Moments, Reference
from pplbench.core.split import Array, Arrays
from pplbench.metrics import cost_to_accuracy, diagnostics, predictive, time_to_ess
from pplbench.metrics.error_curve import ErrorCurve
from pplbench.metrics.predictive import Predictive
from pplbench.metrics.score import Estimate
from pplbench.metrics.time_to_ess import FitTimes, Timings


@dataclass(frozen=True)
class Scoring:
    fit: Fit
    fit_times: Callable[[Timings, int, int], FitTimes]  # its workload's
    log_likelihood: Callable[[Arrays], LogLikelihood] | None  # of the test set
    approximate: bool
    reference: Reference | None
    warmup: int  # a chain's discarded iterations
    wanted_ess: int

    @property
    def seconds(self) -> Array:
        """Of each chain, as are the gradients."""
        return np.array([chain.wall_s for chain in self.fit.chains])

    @property
    def gradients(self) -> Array:
        return np.array([chain.gradients or 0 for chain in self.fit.chains])

    @property
    def is_counted(self) -> bool:
        return all(chain.gradients is not None for chain in self.fit.chains)

    def of_divergences(self, statistic: Callable[[Array], Estimate]) -> Estimate | None:
        """The statistic gets a flag for each draw, with shape (chain, draw)."""
        flags = [chain.diverging for chain in self.fit.chains if chain.diverging is not None]
        return statistic(np.array(flags)) if flags and self.has_diagnostics else None

    @cached_property
    def flattened(self) -> tuple[list[str], Array]:
        """Each scalar's name, and their draws with shape (scalar, chain, draw)."""
        return flatten(self.fit.draws, self.fit.constants)

    @cached_property
    def discrete(self) -> Array:
        """A flag for each scalar."""
        return is_discrete(self.fit.draws, self.fit.constants)

    @cached_property
    def _diagnosed(self) -> Array:
        return _moving(self.flattened[1], self.discrete)

    @cached_property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.flattened[1]).all())

    @cached_property
    def has_diagnostics(self) -> bool:
        return not self.approximate and len(self._diagnosed) > 0

    def diagnostic(self, statistic: Callable[[Array], Estimate]) -> Estimate:
        return statistic(self._diagnosed) if self.has_diagnostics else Estimate(None)

    @cached_property
    def bulk_ess(self) -> Estimate:
        return self.diagnostic(diagnostics.ess_bulk_min)

    @cached_property
    def tail_ess(self) -> Estimate:
        return self.diagnostic(diagnostics.ess_tail_min)

    @cached_property
    def posterior(self) -> dict[str, Moments]:
        return diagnostics.summarise(*self.flattened, self.approximate)

    @cached_property
    def predicted(self) -> Predictive | None:
        if not (self.log_likelihood and self.is_finite):
            return None
        return predictive.predictive(self.fit.draws, self.log_likelihood, self.approximate)

    def of_prediction(self, part: Callable[[Predictive], Estimate]) -> Estimate | None:
        """NaN for broken draws, and None without a test set."""
        if self.predicted:
            return part(self.predicted)
        return Estimate(np.nan) if self.log_likelihood else None

    @cached_property
    def error_curve(self) -> ErrorCurve | None:
        if self.reference is None:
            return None
        return cost_to_accuracy.curve(
            self.fit, *self.flattened, self.approximate, self.reference, self.warmup
        )

    @cached_property
    def times_to_ess(self) -> dict[str, Estimate]:
        ess = time_to_ess.lesser_ess(self.bulk_ess, self.tail_ess)
        if self.fit.later_chains and ess.value:
            ess = Estimate(ess.value, float(np.std(self._ess_of_each_fit(), ddof=1)))
        times = self.fit_times(self.fit, self.warmup, self.flattened[1].shape[2])
        times = replace(times, warm_s=self.fit.warm_call_s)
        return time_to_ess.estimates(times, ess, self.wanted_ess)

    def _ess_of_each_fit(self) -> list[float]:
        """The lesser of the bulk and the tail ESS."""
        fit, sizes = self.fit, []
        for start in range(0, len(every := (*fit.chains, *fit.later_chains)), len(fit.chains)):
            one = replace(fit, chains=every[start : start + len(fit.chains)])
            sizes.append(diagnostics.least_ess(_moving(flatten(one.draws, fit.constants)[1], self.discrete)))
        return sizes


def _moving(scalars: Array, discrete: Array) -> Array:
    """A discrete parameter that never moves has no r-hat or ESS."""
    return scalars[~discrete | (np.ptp(scalars, axis=(1, 2)) > 0)] if discrete.any() else scalars
