"""The checks that a cell can fail."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pplbench.core.errors import InputError, require_known
from pplbench.core.validation import finite_number

GRADIENT = "gradient"
# Two of a user's own programs differ in their densities, or two cells in their draws.
DISAGREEMENTS = SAME_DENSITY, SAME_POSTERIOR = "same_density", "same_posterior"
# The draws are broken. Nothing excuses that, and such a cell is not compared with a baseline.
INTEGRITY = ("non_finite_draws", "constant_chains", "duplicate_chains", "seeds", GRADIENT, *DISAGREEMENTS)
# The posterior is poor. The last is the check of a user's hook.
QUALITY = (
    "rhat_max",
    "ess_bulk_min",
    "ess_tail_min",
    "divergence_rate",
    "mean_z",
    "sd_z",
    "spread_z",
    "pll",
    "pll_per_point",
    "custom",
)
NO_BASELINE = "baseline"
NOTHING_COMPARED = "nothing_compared"  # no cell of its run could be compared with a saved one
SCOREBOARD = "scoreboard"  # its PPL and algorithm regressed in the mean over many posteriors
# These say nothing against the cell's own answer.
OF_COMPARISON = (NO_BASELINE, NOTHING_COMPARED, SCOREBOARD, "regression", "compare_fail")


@dataclass(frozen=True)
class Failure:
    check: str  # a metric's name, or the name of a check that has no metric
    message: str
    value: float | None = None
    limit: float | None = None


@dataclass(frozen=True)
class ExpectedFailure:
    """Why a cell may fail, and which checks, each with its worst value or None. It must pass all others."""

    reason: str
    checks: Mapping[str, float | None] | Sequence[str]

    def __post_init__(self) -> None:
        if isinstance(self.checks, str) or not self.checks:
            raise InputError(
                f"an expected failure needs its checks, such as {{'rhat_max': 1.2}}, not {self.checks!r}"
            )
        for check in self.checks:
            require_known("check that may fail", check, QUALITY)
            if self.bound(check) is not None:
                finite_number(f"the bound of the check {check}", self.bound(check))
        if self.bound("custom") is not None:
            raise InputError("the check custom has no value, so its bound must be None")

    def bound(self, check: str) -> float | None:
        return self.checks.get(check) if isinstance(self.checks, Mapping) else None

    def excuses(self, failure: Failure) -> bool:
        """From the check's limit to the bound. A NaN or an infinity is broken, not poor."""
        value, limit, bound = failure.value, failure.limit, self.bound(failure.check)
        if failure.check not in self.checks or not math.isfinite(value or 0):
            return False
        return (
            bound is None or value is None or limit is None or min(limit, bound) <= value <= max(limit, bound)
        )
