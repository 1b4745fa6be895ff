"""An instance's place in a suite."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pplbench.core.cell import Cell

T = TypeVar("T")


@dataclass(frozen=True)
class Case:
    """The keys of `slow`, `expected_failures` and `tolerances` are "PPL/ALGORITHM", with * as a wildcard.

    Those of `settings` may be too, but as a rule they are "ALGORITHM", so that every PPL gets the same.
    An added algorithm or program also matches the keys of the stock one, which the methods get as `like`.
    """

    make: Callable[[Any], Any]  # from the model to its instance
    quick: Sequence[str] = ()  # the algorithms of each tier
    full: Sequence[str] = ()
    settings: Mapping[str, Mapping[str, float | str]] = field(default_factory=dict)
    slow: Mapping[str, str] = field(default_factory=dict)
    expected_failures: Mapping[str, str] = field(default_factory=dict)
    tolerances: Mapping[str, Mapping[str, float | None]] = field(default_factory=dict)

    def settings_of(self, cell: Cell, like: str) -> dict[str, float | str]:
        general = [self.settings.get(like, {}), self.settings.get(cell.algorithm, {})]
        parts = [*general, *_matching(self.settings, cell, like)]
        return {name: value for part in parts for name, value in part.items()}

    def why_slow(self, cell: Cell, like: str) -> str | None:
        return next(iter(_matching(self.slow, cell, like)), None)

    def why_it_fails(self, cell: Cell, like: str) -> str | None:
        return next(iter(_matching(self.expected_failures, cell, like)), None)

    def tolerances_of(self, cell: Cell, like: str) -> dict[str, float | None]:
        return {name: value for own in _matching(self.tolerances, cell, like) for name, value in own.items()}


def _matching(declared: Mapping[str, T], cell: Cell, like: str) -> list[T]:
    names = [f"{ppl}/{algorithm}" for ppl in (cell.label, cell.ppl) for algorithm in (cell.algorithm, like)]
    return [value for key, value in declared.items() if any(fnmatchcase(name, key) for name in names)]
