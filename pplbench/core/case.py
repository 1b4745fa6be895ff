"""An instance's place in a suite."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any


@dataclass(frozen=True)
class Case:
    """The keys of `slow`, `expected_failures` and `tolerances` are "PPL/ALGORITHM", with * as a wildcard."""

    make: Callable[[Any], Any]  # from the model to its instance
    quick: Sequence[str] = ()  # the algorithms of each tier
    full: Sequence[str] = ()
    settings: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by algorithm, for every PPL
    slow: Mapping[str, str] = field(default_factory=dict)
    expected_failures: Mapping[str, str] = field(default_factory=dict)
    tolerances: Mapping[str, Mapping[str, float | None]] = field(default_factory=dict)

    def why_slow(self, ppl: str, algorithm: str) -> str | None:
        return _reason(self.slow, ppl, algorithm)

    def why_it_fails(self, ppl: str, algorithm: str) -> str | None:
        return _reason(self.expected_failures, ppl, algorithm)

    def tolerances_of(self, ppl: str, algorithm: str) -> dict[str, float | None]:
        matching = (own for key, own in self.tolerances.items() if fnmatchcase(f"{ppl}/{algorithm}", key))
        return {name: value for own in matching for name, value in own.items()}


def _reason(reasons: Mapping[str, str], ppl: str, algorithm: str) -> str | None:
    return next((why for pattern, why in reasons.items() if fnmatchcase(f"{ppl}/{algorithm}", pattern)), None)
