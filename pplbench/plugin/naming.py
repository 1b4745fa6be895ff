"""Which cell a test is."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import pytest

from pplbench import ppls
from pplbench.core.case import Case
from pplbench.core.cell import Cell


class Declared(NamedTuple):
    """What a test's parameters say before it runs."""

    instance: str | None
    label: str | None  # PPL or PPL.PROGRAM
    algorithm: str | None

    @property
    def ppl(self) -> str | None:
        return self.label and self.label.partition(".")[0]


def declared(item: pytest.Item) -> Declared:
    params: dict[str, Any] = item.callspec.params if hasattr(item, "callspec") else {}
    text = {name: value for name, value in params.items() if isinstance(value, str)}
    return Declared(
        text.get("model_instance") if item.get_closest_marker("ppl_matrix") else None,
        text["ppl"] if text.get("ppl") in ppls.labels() else None,
        text["algorithm"] if text.get("algorithm") in ppls.algorithms() else None,
    )


def cases(node: pytest.Item) -> Mapping[str, Case] | None:
    marker = node.get_closest_marker("ppl_matrix")
    return next(iter([*marker.args, *marker.kwargs.values()]), None) if marker else None


def case(item: pytest.Item) -> Case | None:
    return (cases(item) or {}).get(declared(item).instance or "")


def why_slow(item: pytest.Item, cell: Cell) -> str | None:
    own = case(item)
    return own.why_slow(cell, ppls.like(cell.algorithm)) if own else None


def declared_cell(item: pytest.Item) -> Cell | None:
    instance, ppl, algorithm = declared(item)
    return Cell(instance, ppl, algorithm) if instance and ppl and algorithm else None


def cell(item: pytest.Item, model: str, ppl: str, algorithm: str) -> Cell:
    """A suite's instance has a name. Any other takes its test's, less the PPL and the algorithm."""
    instance = declared(item).instance
    if instance is None or instance.partition(".")[0] != model:
        function, _, ids = item.name.removesuffix("]").partition("[")
        rest = "-".join(part for part in ids.split("-") if part not in (ppl, algorithm))
        instance = f"{model}.{function}[{rest}]" if rest else f"{model}.{function}"
    return Cell(instance.replace("/", "_"), ppl, algorithm)
