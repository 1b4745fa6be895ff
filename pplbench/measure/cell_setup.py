"""A cell together with its problem, its settings and the limits that it is held to."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import SimpleNamespace

from pplbench.catalogue import Catalogue
from pplbench.checks.quality import Thresholds
from pplbench.core.algorithms import KINDS
from pplbench.core.cell import Cell
from pplbench.core.errors import require_known
from pplbench.core.failure import ExpectedFailure
from pplbench.core.parameter import Random, random_point
from pplbench.core.settings import Settings
from pplbench.core.split import Arrays
from pplbench.metrics.table import Tolerances
from pplbench.ppls.coordinates import Coordinates
from pplbench.ppls.spec import PPL
from pplbench.problems.problem import Problem
from pplbench.runner.session import Task
from pplbench.workloads import WORKLOADS, workload_of
from pplbench.workloads.base import Workload
from pplbench.workloads.gradient import GRADIENT


@dataclass(frozen=True, eq=False)
class CellSetup:
    cell: Cell
    problem: Problem
    settings: Settings
    ppl: PPL
    thresholds: Thresholds = field(default_factory=Thresholds)
    tolerances: Tolerances = field(default_factory=Tolerances)
    expected_failure: ExpectedFailure | None = None
    why_slow: str | None = None
    test: str | None = None  # the id of the test that asks for it
    overridden: frozenset[str] = frozenset()  # the settings that were not left to their defaults

    @classmethod
    def of(
        cls, catalogue: Catalogue, problem: Problem, cell: Cell, tier: str, overrides: Mapping[str, object]
    ) -> CellSetup:
        """Check the cell's names and the user's settings. The limits are the default ones."""
        require_known("PPL", cell.label, [*catalogue.ppls, *catalogue.labels(cell.model), *problem.programs])
        require_known("workload", cell.workload, WORKLOADS)
        ppl, like = catalogue.ppl(cell.ppl), catalogue.like(cell.algorithm)
        added = ppl.added(cell.algorithm)
        own, choices = added.settings if added else {}, workload_of(cell).choices(ppl, like, _size(problem))
        choices = {**choices, "runtime": (added.runtime,)} if added and added.runtime else choices
        of_calls_alone = ppl.call_settings.keys() - {*own, *choices}
        overrides = {name: value for name, value in overrides.items() if name not in of_calls_alone}
        if program := problem.programs.get(cell.label):
            usable = (*KINDS[like].settings, *choices) if like == "nuts" else ("precision",)
            written = workload_of(cell).taken_from(program)
            overrides = {name: written[name] for name in usable if name in written} | overrides
        settings = Settings.of(like, tier, overrides, own, choices)
        return cls(cell, problem, settings, ppl, overridden=frozenset(overrides))

    @property
    def workload(self) -> Workload:
        return workload_of(self.cell)

    def with_problem(self, problem: Problem) -> CellSetup:
        """For one whose parameters have only now become known, since some defaults follow their number."""
        choices = self.workload.choices(self.ppl, self.settings.algorithm, _size(problem))
        defaults = {name: values[0] for name, values in choices.items() if name not in self.overridden}
        settings = replace(self.settings, own={**self.settings.own, **defaults})
        return replace(self, problem=problem, settings=settings)

    def of_gradient(self) -> CellSetup | None:
        """The set-up of the gradient that this one's sampler takes.

        None if it has no sampler, if that takes no gradient, or if the PPL cannot time one. None for an added
        algorithm too, which may take its gradient by another route.
        """
        is_stock_sampler = self.workload.has_algorithm and self.ppl.added(self.cell.algorithm) is None
        if not (is_stock_sampler and self.settings.kind.uses_gradients and self.ppl.gradient):
            return None
        cell = replace(self.cell, algorithm=GRADIENT.name, workload=GRADIENT.name)
        # The PPL's own settings, such as its kind of autodiff, must stay those that the sampler has.
        overridden = self.overridden | self.settings.own.keys()
        settings = GRADIENT.settings_of(self.settings)
        return replace(self, cell=cell, settings=settings, overridden=overridden, expected_failure=None)

    @cached_property
    def task(self) -> Task:
        """What a child is asked to do for it."""
        problem, radius = self.problem, self.settings.init_radius
        program, coordinates = problem.programs[self.cell.label], None
        if program.reparameterisation:
            data = SimpleNamespace(**problem.program_data)
            coordinates = Coordinates(program.reparameterisation, data, problem.parameters)

        def start(seed: int) -> Arrays:
            if coordinates:
                return random_point(Random(seed), coordinates.parameters, radius)
            return problem.start(Random(seed), radius)

        added = self.ppl.added(self.cell.algorithm)
        return Task(
            program.file,
            problem.program_data,
            start,
            self.settings,
            sampler=added.file if added else None,
            coordinates=coordinates,
            session=self.workload.session,
            workload_file=self.workload.file(self.ppl, self.cell.algorithm),
            start_matters=problem.custom_start is not None,
            function=program.function,
            script=program.script,
            fit=program.fit,
            needs_numpy=program.needs_numpy,
            is_user_program=problem.user_programs is not None,
        )

    def seeds(self, launch: int = 0, rounds: int | None = None) -> list[int]:
        """Those of a launch's rounds. Each launch has new ones, and by default as many as a cell has."""
        rounds = rounds or self.workload.rounds(self.settings)
        return self.settings.chain_seeds(range(launch * rounds, (launch + 1) * rounds))


def _size(problem: Problem) -> int:
    return sum(math.prod(each.shape) for each in problem.parameters.values())
