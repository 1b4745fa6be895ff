from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Failure:
    check: str  # a metric's name, or the name of a check that has no metric
    message: str
    value: float | None = None
    limit: float | None = None


@dataclass(frozen=True)
class Verdict:
    failures: tuple[Failure, ...] = ()

    @property
    def outcome(self) -> str:
        return "failed" if self.failures else "passed"
