"""Time and judge probabilistic programming languages as a pytest-benchmark suite."""

# Every pytest run and every child imports this file, so it imports nothing heavy.
from __future__ import annotations

from typing import TYPE_CHECKING

from pplbench.core.case import Case
from pplbench.core.version import VERSION

if TYPE_CHECKING:
    from collections.abc import MutableMapping

    from pplbench.models.base import Model

__version__ = VERSION
__all__ = ["Case", "get_model", "with_registered"]


def get_model(name: str) -> Model:
    """Return the model called `name`, such as "gp_regression"."""
    from pplbench import models
    from pplbench.workflow import extensions

    extensions.load_installed()
    return models.get(name)


def with_registered(cases: dict[str, Case]) -> MutableMapping[str, Case]:
    """A suite's cases, followed by those that extensions register, now or later."""
    from pplbench.workflow import extensions

    return extensions.with_registered(cases)
