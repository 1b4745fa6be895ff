"""Which cell a test is."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pytest

from pplbench.core.algorithms import WITHOUT_ALGORITHM
from pplbench.core.case import Case, Declarations
from pplbench.core.cell import DEFAULT_WORKLOAD, Cell, model_of, ppl_of
from pplbench.plugin.marks import SEED
from pplbench.registration import CATALOGUE
from pplbench.workloads import WORKLOADS


class PartialCell(NamedTuple):
    """What a test's parameters say before it runs. None stands for what they leave open."""

    problem: str | None
    label: str | None  # PPL or PPL.PROGRAM
    algorithm: str | None
    workload: str | None

    @property
    def ppl(self) -> str | None:
        return self.label and ppl_of(self.label)

    @property
    def cell(self) -> Cell | None:
        return Cell.of(*map(str, self)) if all(self) else None


def declared(item: pytest.Item) -> PartialCell:
    text = {name: value for name, value in _parameters(item).items() if isinstance(value, str)}
    algorithm = text["algorithm"] if text.get("algorithm") in CATALOGUE.algorithms else None
    return PartialCell(
        text.get("model_instance") if item.get_closest_marker("ppl_matrix") else None,
        text["ppl"] if text.get("ppl") in CATALOGUE.labels() else None,
        workload(item) if workload(item) in WITHOUT_ALGORITHM else algorithm,
        workload(item),
    )


def _parameters(item: pytest.Item) -> Mapping[str, Any]:
    return item.callspec.params if hasattr(item, "callspec") else {}


def seeded(item: pytest.Item, cell: Cell) -> Cell:
    """With the test's seed in its name, unless that is the run's first."""
    return cell.with_seed(_parameters(item).get(SEED))


def workload(item: pytest.Item) -> str:
    marker = item.get_closest_marker("ppl_workload")
    return str(next(iter([*marker.args, *marker.kwargs.values()]), None)) if marker else DEFAULT_WORKLOAD


def cases(node: pytest.Item) -> Mapping[str, Case] | None:
    marker = node.get_closest_marker("ppl_matrix")
    return next(iter([*marker.args, *marker.kwargs.values()]), None) if marker else None


def declarations(item: pytest.Item, cell: Cell) -> Declarations:
    """What the test's case, if it has one, says about its cell."""
    case = (cases(item) or {}).get(declared(item).problem or "")
    return case.declarations(cell, CATALOGUE.like(cell.algorithm)) if case else Declarations()


def cell(item: pytest.Item, model: str, label: str, algorithm: str) -> Cell:
    """A suite's instance has a name. Any other takes its test's, less the PPL and the algorithm."""
    problem = declared(item).problem
    if problem is None or model_of(problem) != model:
        problem = f"{model}.{_test_name(item, without=(label, algorithm, *_workload_id(item)))}"
    return seeded(item, Cell.of(problem.replace("/", "_"), label, algorithm, workload(item)))


def namesakes(items: Sequence[pytest.Item]) -> set[str]:
    """The ids of the tests whose cells could turn out to have the same name as another's."""
    words = (*CATALOGUE.labels(), *CATALOGUE.algorithms, *WORKLOADS)
    alike: dict[tuple[PartialCell, int | None], list[str]] = {}
    for item in items:
        known = declared(item)
        by_test_name = PartialCell(
            _test_name(item, without=words).replace("/", "_"), None, None, known.workload
        )
        alike.setdefault((known if known.problem else by_test_name, _parameters(item).get(SEED)), []).append(
            item.nodeid
        )
    return {test for tests in alike.values() if len(tests) > 1 for test in tests}


def _workload_id(item: pytest.Item) -> list[str]:
    """The part of a test's id that names its workload. `chain` has none."""
    return [] if workload(item) == DEFAULT_WORKLOAD else [workload(item)]


def _test_name(item: pytest.Item, without: Sequence[str]) -> str:
    function, _, ids = item.name.removesuffix("]").partition("[")
    without = (*without, f"seed{_parameters(item).get(SEED)}")
    rest = "-".join(part for part in ids.split("-") if part not in without)
    return f"{function}[{rest}]" if rest else function
