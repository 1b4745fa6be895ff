"""The models, in NumPy and SciPy alone. Listing them imports neither."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from pplbench.core.errors import require_known

if TYPE_CHECKING:
    from pplbench.models.base import Model

STOCK = (
    "gp_regression",
    "eight_schools",
    "logistic_regression",
    "robust_regression",
    "n_schools",
    "crowd_sourced_annotation",
    "noisy_or_topic",
)
ADDED: dict[str, Model] = {}


def names() -> list[str]:
    return [*STOCK, *ADDED]


def get(name: str) -> Model:
    require_known("model", name, names())
    model: Model = ADDED.get(name) or import_module(f"{__name__}.{name}").MODEL
    return model
