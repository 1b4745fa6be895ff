"""A set of named limits that users can override or switch off."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import ClassVar, Self

from pplbench.core import checks
from pplbench.core.errors import InputError, require_known


@dataclass(frozen=True)
class Limits:
    kind: ClassVar[str]

    def updated(self, overrides: Mapping[str, object]) -> Self:
        checked: dict[str, float | None] = {}
        for name, value in overrides.items():
            require_known(self.kind, name, (field.name for field in fields(self)))
            checked[name] = None if value is None else _limit(name, value)
        return replace(self, **checked)

    @classmethod
    def parse(cls, entries: Iterable[str]) -> dict[str, float | None]:
        """Read entries of the form NAME=NUMBER, NAME=NUMBER% or NAME=off."""
        overrides: dict[str, float | None] = {}
        for entry in entries:
            name, _, value = (part.strip() for part in entry.partition("="))
            try:
                scale = 100 if value.endswith("%") else 1
                overrides[name] = None if value.lower() == "off" else float(value.removesuffix("%")) / scale
            except ValueError:
                raise InputError(f"a {cls.kind} is NAME=NUMBER or NAME=off, not {entry!r}") from None
        cls().updated(overrides)
        return overrides


def _limit(name: str, value: object) -> float:
    limit = checks.finite_number(name, value)
    if limit < 0:
        raise InputError(f"{name} must not be negative, not {value!r}")
    return limit
