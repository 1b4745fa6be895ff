"""How a model declares its arguments and data, and how the user's values are checked against that."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pplbench.core import checks
from pplbench.core.errors import InputError, require_known
from pplbench.core.split import Array, Arrays


@dataclass(frozen=True)
class Argument:
    default: float
    check: Callable[[str, object], float]


def count(default: int, minimum: int = 1) -> Argument:
    return Argument(default, partial(checks.whole_number, minimum=minimum))


def real(default: float) -> Argument:
    return Argument(default, checks.finite_number)


def positive(default: float) -> Argument:
    return Argument(default, checks.positive_number)


@dataclass(frozen=True)
class Column:
    matrix: bool = False  # several values a row; a vector counts as one column


def read_arguments(
    model: str, declared: Mapping[str, Argument], given: Mapping[str, object]
) -> dict[str, Any]:
    for name in given:
        require_known(f"{model} argument", name, declared)
    return {name: spec.check(name, given.get(name, spec.default)) for name, spec in declared.items()}


def read_data(
    part: str, columns: Mapping[str, Column], given: Mapping[str, Any], like: Arrays | None = None
) -> dict[str, Array]:
    """Copy and check one part of a split. `like` is the part whose widths it must have."""
    for name in given:
        require_known(f"{part} column", name, columns)
    if missing := [name for name in columns if name not in given]:
        raise InputError(f"{part} lacks the column {missing[0]!r}")
    data = {name: _read_column(f"{part}[{name!r}]", column, given[name]) for name, column in columns.items()}
    if len({len(values) for values in data.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(values)}" for name, values in data.items())
        raise InputError(f"the columns of {part} differ in rows: {lengths}")
    for name, model_values in (like or {}).items():
        if data[name].shape[1:] != model_values.shape[1:]:
            widths = f"{data[name].shape[1]} values a row, but train has {model_values.shape[1]}"
            raise InputError(f"{part}[{name!r}] has {widths}")
    return data


def _read_column(label: str, column: Column, given: Any) -> Array:
    try:
        values = np.array(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{label} is not an array of numbers: {error}") from None
    if column.matrix and values.ndim == 1:
        values = values[:, None]
    if values.ndim != (2 if column.matrix else 1):
        wanted = "(rows,) or (rows, columns)" if column.matrix else "(rows,)"
        raise InputError(f"{label} must have shape {wanted}, not {values.shape}")
    if values.size == 0:
        raise InputError(f"{label} is empty")
    if bad := np.argwhere(~np.isfinite(values)).tolist():
        raise InputError(f"{label} is {values[tuple(bad[0])]} at index {bad[0][0]}")
    return values
