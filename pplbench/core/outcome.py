"""What becomes of a cell: it is measured and judged, or it is not measured."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from pplbench.core.cell import Cell
from pplbench.core.comparison import Comparison, NotCompared
from pplbench.core.failure import INTEGRITY, ExpectedFailure, Failure
from pplbench.core.limits import Thresholds
from pplbench.core.result import Result

Status = Literal["error", "unsupported", "slow", "skipped"]


@dataclass(frozen=True)
class Measured:
    result: Result
    failures: tuple[Failure, ...]
    thresholds: Thresholds = field(repr=False)  # those that it was held to
    declared_failure: ExpectedFailure | None = field(default=None, repr=False)
    resumed: bool = field(default=False, repr=False)  # whether an unfinished run did the measuring
    custom_metrics: Mapping[str, float | None] = field(default_factory=dict, repr=False)
    comparison: Comparison | NotCompared | None = field(default=None, repr=False)

    @property
    def cell(self) -> Cell:
        return self.result.cell

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def has_broken_draws(self) -> bool:
        return any(failure.check in INTEGRITY for failure in self.failures)

    @property
    def expected_failure(self) -> str | None:
        """The declared reason, if the cell failed and the declaration excuses every one of its failures."""
        declared = self.declared_failure
        if declared and self.failures and all(map(declared.excuses, self.failures)):
            return declared.reason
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
    def failures(self) -> tuple[Failure, ...]:
        return (Failure(self.status, self.reason),)


Outcome = Measured | NotMeasured
