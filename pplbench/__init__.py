"""Time and judge probabilistic programming languages as a pytest-benchmark suite."""

# Every pytest run and every child imports this file, so it imports nothing heavy.
from __future__ import annotations

from typing import TYPE_CHECKING

from pplbench.core.case import Case
from pplbench.core.version import VERSION

if TYPE_CHECKING:
    from pplbench.models.base import Model

__version__ = VERSION
__all__ = ["Case", "get_model"]


def get_model(name: str) -> Model:
    """Return the model called `name`, such as "gp_regression"."""
    from pplbench import models

    return models.get(name)
