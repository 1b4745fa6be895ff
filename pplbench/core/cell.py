"""A cell's key. Only this file turns it into a name, or a name into a key."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from pplbench.core.algorithms import WITHOUT_ALGORITHM

DEFAULT_WORKLOAD = "chain"  # which a name leaves out
PART = re.compile(r"[a-z][a-z0-9_]*")  # of a name; dots, dashes and slashes separate the parts
SUITE_TEST = "test_inference"
FURTHER_SEED = re.compile(r"(?:^|\.)seed(\d+)$")  # at the end of an owner
# Each part but the first is optional, so that any text in a record can still be shown.
NAME = re.compile(
    r"""
    (?P<problem>[^/]*?) (?: ~(?P<owner>[\w.-]+) )?
    (?: /(?P<label>[^/]*) (?: /(?P<algorithm>[^@]*) (?: @(?P<workload>.*) )? )? )?
    """,
    re.VERBOSE | re.DOTALL,
)


def model_of(problem: str) -> str:
    """The model in a problem's name, which is MODEL or MODEL.INSTANCE."""
    return problem.partition(".")[0]


def label_of(ppl: str, program: str | None) -> str:
    """A program's label: PPL for the stock program, and PPL.PROGRAM for another."""
    return f"{ppl}.{program}" if program else ppl


def algorithms_under(workload: str, activities: Iterable[str], ppl: str | None = None) -> list[str]:
    """Of entries ALGORITHM, ALGORITHM@WORKLOAD and `gradient`, the algorithms that have this workload.

    An entry that starts with PPL/ is for that PPL alone.
    """
    cells = (Cell.parse(f"/{each}" if "/" in each else f"//{each}") for each in activities)
    own = (cell for cell in cells if ppl is None or cell.ppl in ("", ppl))
    return [cell.algorithm for cell in own if cell.workload == workload]


def ppl_of(label: str) -> str:
    return label.partition(".")[0]


@dataclass(frozen=True)
class Cell:
    """One problem, fitted by one PPL's program under one algorithm."""

    problem: str  # MODEL or MODEL.INSTANCE
    ppl: str
    algorithm: str  # or the workload, if that runs none
    program: str | None = None  # None for the PPL's stock program
    workload: str = DEFAULT_WORKLOAD
    owner: str | None = None  # its test or its seed, if another test of the run has a cell with the same key

    @classmethod
    def of(cls, problem: str, label: str, algorithm: str, workload: str = DEFAULT_WORKLOAD) -> Cell:
        """Under a workload that runs no algorithm, a program has one cell, whichever algorithm is named."""
        ppl, _, program = label.partition(".")
        if workload in WITHOUT_ALGORITHM:
            algorithm = workload
        elif algorithm in WITHOUT_ALGORITHM and workload == DEFAULT_WORKLOAD:
            workload = algorithm
        return cls(problem, ppl, algorithm, program or None, workload)

    @staticmethod
    @lru_cache(maxsize=4096)
    def parse(name: str) -> Cell:
        parts = NAME.fullmatch(name)
        assert parts is not None
        workload = parts["workload"] or DEFAULT_WORKLOAD
        cell = Cell.of(parts["problem"], parts["label"] or "", parts["algorithm"] or "", workload)
        return replace(cell, owner=parts["owner"])

    @property
    def name(self) -> str:
        """MODEL[.INSTANCE][~OWNER]/PPL[.PROGRAM]/ACTIVITY"""
        return f"{self.instance}/{self.method}"

    @property
    def instance(self) -> str:
        """The first part of the name. Cells that share it had the same data."""
        return f"{self.problem}~{self.owner}" if self.owner else self.problem

    @property
    def method(self) -> str:
        """The rest of the name."""
        return f"{self.label}/{self.activity}"

    @property
    def activity(self) -> str:
        """The name's last part: ALGORITHM for a chain, ALGORITHM@call, or `gradient`."""
        is_implied = self.workload in (DEFAULT_WORKLOAD, *WITHOUT_ALGORITHM)
        return self.algorithm if is_implied else f"{self.algorithm}@{self.workload}"

    @property
    def model(self) -> str:
        return model_of(self.problem)

    @property
    def label(self) -> str:
        return label_of(self.ppl, self.program)

    @property
    def without_owner(self) -> Cell:
        return replace(self, owner=None)

    @property
    def without_instance(self) -> Cell:
        return replace(self, problem=self.model, owner=None)

    @property
    def further_seed(self) -> int | None:
        """Its seed, if a run has several and this is not the first."""
        found = FURTHER_SEED.search(self.owner or "")
        return int(found[1]) if found else None

    def with_seed(self, further: int | None) -> Cell:
        """With None, it is the cell of the run's first seed."""
        parts = [FURTHER_SEED.sub("", self.owner or ""), "" if further is None else f"seed{further}"]
        return replace(self, owner=".".join(filter(None, parts)) or None)

    def owned_by(self, test: str) -> Cell:
        """The test id "checks/test_gp.py::test_fit[stan]" gives the owner "checks.test_gp.test_fit"."""
        function = test.partition("[")[0].replace(".py::", "::")
        return replace(self, owner=re.sub(r"[^\w-]+", ".", function)).with_seed(self.further_seed)


def told_apart(cells: Mapping[str, Cell]) -> dict[str, Cell]:
    """A run's cells by test id, each with a key of its own.

    Of the tests that share a key, one keeps it: the suite's own test, or else the one whose id sorts first.
    The others' cells get an owner. The order in which the tests ran makes no difference.
    """
    tests: dict[Cell, str] = {}
    for test in sorted(cells, key=lambda test: (f"::{SUITE_TEST}[" not in test, test)):
        cell, seed, number = cells[test], cells[test].further_seed, 0
        owner = cell.with_seed(None).owned_by(test).owner
        while cell in tests:
            number += 1
            cell = replace(cell, owner=owner if number == 1 else f"{owner}.{number}").with_seed(seed)
        tests[cell] = test
    return {test: cell for cell, test in tests.items()}
