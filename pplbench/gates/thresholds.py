"""The limits that a cell is held to. None switches one off."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace

from pplbench.core import checks
from pplbench.core.errors import InputError, require_known


@dataclass(frozen=True)
class Thresholds:
    rhat_max: float | None = 1.05
    ess_bulk_min: float | None = 100
    ess_tail_min: float | None = 100
    divergence_rate_max: float | None = 0.01
    accuracy_p_min: float | None = 1e-4  # how often a right sampler may fail on its means and sds
    pll_z_max: float | None = 5.0  # in sds of the same estimate from perfect draws
    advi_pll_tolerance: float | None = 1.0  # nats, beyond that spread
    advi_pll_per_point_tolerance: float | None = 0.05

    def updated(self, overrides: Mapping[str, object]) -> Thresholds:
        checked: dict[str, float | None] = {}
        for name, value in overrides.items():
            require_known("threshold", name, (field.name for field in fields(self)))
            checked[name] = None if value is None else _limit(name, value)
        return replace(self, **checked)


def _limit(name: str, value: object) -> float:
    limit = checks.finite_number(name, value)
    if limit < 0:
        raise InputError(f"{name} must not be negative, not {value!r}")
    return limit


def parse(entries: Iterable[str]) -> dict[str, float | None]:
    """Read entries of the form NAME=VALUE or NAME=off."""
    overrides: dict[str, float | None] = {}
    for entry in entries:
        name, _, value = (part.strip() for part in entry.partition("="))
        try:
            overrides[name] = None if value.lower() == "off" else float(value)
        except ValueError:
            raise InputError(f"a threshold is NAME=NUMBER or NAME=off, not {entry!r}") from None
    Thresholds().updated(overrides)
    return overrides
