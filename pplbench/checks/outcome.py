"""What becomes of a cell: it is measured and judged, or it is not measured."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from pplbench.checks import movement
from pplbench.checks.quality import Thresholds
from pplbench.core.cell import Cell
from pplbench.core.comparison import Comparison, NotCompared
from pplbench.core.failure import INTEGRITY, ExpectedFailure, Failure
from pplbench.metrics.score import Result

Status = Literal["error", "unsupported", "slow", "skipped"]
# The verdicts on a measured cell. Only the first says that its answer was checked, and is right.
PASSED, BIASED, NOT_JUDGED, FAILED = "passed", "biased", "not judged", "failed"


def judges_approximation(
    has_reference: bool, metrics: Mapping[str, float | None], thresholds: Mapping[str, float | None]
) -> bool:
    """An approximation has no diagnostic of its own, so only a reference's PLL can judge it."""
    off = {name for name, limit in thresholds.items() if limit is None}
    return has_reference and any(
        metrics[name] is not None and not off & {"pll_z_max", f"advi_{name}_tolerance"}
        for name in ("pll", "pll_per_point")
    )


def verdict_of(failed: bool, is_biased: bool, unjudged: bool) -> str:
    return FAILED if failed else NOT_JUDGED if unjudged else BIASED if is_biased else PASSED


@dataclass(frozen=True)
class Measured:
    result: Result
    failures: tuple[Failure, ...]
    thresholds: Thresholds = field(repr=False)  # those that it was held to
    declared_failure: ExpectedFailure | None = field(default=None, repr=False)
    resumed: bool = field(default=False, repr=False)  # whether an unfinished run did the measuring
    custom_metrics: Mapping[str, float | None] = field(default_factory=dict, repr=False)
    comparison: Comparison | NotCompared | None = field(default=None, repr=False)
    is_accepted: bool = field(default=False, repr=False)  # whether the user took any slowdown as deliberate

    @property
    def cell(self) -> Cell:
        return self.result.cell

    @property
    def passed(self) -> bool:
        """Whether it failed nothing. `verdict` also tells whether any check applied."""
        return not self.failures

    @property
    def verdict(self) -> str:
        result, kind = self.result, self.result.settings.kind
        judged = judges_approximation(result.reference is not None, result.metrics, self.thresholds)
        return verdict_of(not self.passed, kind.is_biased, kind.is_approximation and not judged)

    @property
    def has_broken_draws(self) -> bool:
        return any(failure.check in INTEGRITY for failure in self.failures)

    @property
    def expected_failure(self) -> str | None:
        """The declared reason, if the cell failed and the declaration excuses it."""
        declared = self.declared_failure
        return declared.reason if declared and self.failures and not self.why_not_excused else None

    @property
    def why_not_excused(self) -> str | None:
        """None if its failure was declared and stays within that, or if there is no declaration."""
        if (declared := self.declared_failure) is None:
            return None
        if (beyond := next((each for each in self.failures if not declared.excuses(each)), None)) is not None:
            bound = declared.bound(beyond.check)
            if bound is None:
                return f"the declared failure does not cover this failure of {beyond.check}"
            return f"the declared failure covers {beyond.check} only from its limit to {bound:g}"
        if self.failures and movement.stands_still(self.result):
            return (
                "no declaration covers a sampler that stands still: half of its chains or more cover"
                f" under {movement.LEAST:.0%} of each parameter's sd"
            )
        return None

    def with_failures(self, more: Iterable[Failure]) -> Measured:
        return replace(self, failures=(*self.failures, *more))


@dataclass(frozen=True)
class NotMeasured:
    cell: Cell
    status: Status
    reason: str

    result = None
    passed = False

    @property
    def verdict(self) -> str:
        return self.status

    @property
    def failures(self) -> tuple[Failure, ...]:
        return (Failure(self.status, self.reason),)


Outcome = Measured | NotMeasured
