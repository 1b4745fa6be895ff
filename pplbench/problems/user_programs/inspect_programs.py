"""Completing a problem that is made of a user's programs, by inspecting those programs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import fields, replace
from functools import cache, partial
from typing import Any, TypeVar

from pplbench.checks.gradient import wrong_gradient
from pplbench.core.draws import unstack
from pplbench.core.errors import CellError, InputError
from pplbench.core.option_names import option
from pplbench.core.parameter import Parameter, Random
from pplbench.core.reference import AskedOfAProgram, LogLikelihood
from pplbench.core.split import Arrays
from pplbench.environments.interpreters import Interpreter
from pplbench.ppls.inspection import Inputs
from pplbench.problems.problem import Problem
from pplbench.problems.user_programs import proof
from pplbench.problems.user_programs.binding import Binding
from pplbench.problems.user_programs.inspected_problem import InspectedProblem
from pplbench.problems.user_programs.load_program import LoadedProgram
from pplbench.runner.execution import Execution
from pplbench.runner.inspection_child import InspectionChild, ProgramOnData

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)


class ProblemInspection:
    """What a run has learnt about one such problem. Each answer is worked out once."""

    def __init__(
        self,
        problem: Problem,
        find: Callable[[str], Interpreter | None],
        pilot: Callable[[Problem, str, Execution], Arrays | None],
        chosen: Collection[str],
    ) -> None:
        """`pilot` runs a short chain of one program. `chosen` are the run's PPLs, if the user named any."""
        assert problem.user_programs
        self._problem, self._given, self._chosen = problem, problem.user_programs, chosen
        self._pilot_chain = pilot
        self._children = {
            label: InspectionChild.of_user(program, interpreter)
            for label, program in problem.programs.items()
            if (interpreter := find(program.ppl))
        }
        if not self._children:
            raise CellError(f"no PPL that {problem.name} has a program for is installed")
        self.first = next(iter(self._children))
        self._inputs = _once(self._inspect_inputs)
        self._bound = _once(self._bind)
        self._posterior = _once(self._posterior_points)
        self._loaded = _once(self._load)
        self._prove: Callable[[str], None] = _once(
            lambda label: proof.prove(self._loaded(self.first), self._loaded(label), self._posterior)
        )
        self.inspected = _once(self._complete)

    @contextmanager
    def with_children(self, execute: Callable[[Interpreter], Execution]) -> Iterator[ProblemInspection]:
        """Within this, its problems may inspect the programs. Each child starts when it is first needed."""
        with ExitStack() as stack:
            for child in self._children.values():
                stack.enter_context(child.available(execute(child.interpreter)))
            yield self

    def binding(self, label: str) -> Binding:
        """Every program has a say in which rows are dropped, so that all cells have the same data."""
        self._inputs(label)  # the others may fail, and their own cells then say why
        return self._bound((label,) if self._given.first_is_right else tuple(self._children))

    def _bind(self, labels: tuple[str, ...]) -> Binding:
        inputs = {}
        for label in labels:
            with suppress(CellError):
                inputs[label] = self._inputs(label)
        return Binding(self._given.data, self._problem.programs, inputs)

    def _inspect_inputs(self, label: str) -> Inputs:
        """A program that takes a whole table is run without it, to learn which names it needs."""
        if self._problem.programs[label].script:  # which has its own data
            return Inputs()
        child, given = self._children[label], self._given.data
        inputs = child.inputs()
        while inputs.takes_all and given.has_table:
            only_named = {label: replace(inputs, takes_all=False)}
            data = Binding(given, self._problem.programs, only_named).data_for(label) if inputs.names else {}
            name = child.lacking(data)
            if name is None or name in inputs.required:
                break
            inputs = replace(inputs, required=[*inputs.required, name])
        return inputs

    def _load(self, label: str) -> LoadedProgram:
        return LoadedProgram(label, self.binding(label), self._children[label])

    def _needed_for(self, label: str) -> list[str]:
        """The programs that must load and agree before this one is timed. The first is always among them."""
        programs = self._problem.programs
        if self._given.first_is_right and self.first == next(iter(programs)):
            is_the_first = programs[label].file == programs[self.first].file
            return [label] if is_the_first else [self.first, label]
        everyone = not self._chosen or self._problem.split.test is not None
        wanted = {label, *list(self._children)[:2]}
        return [
            each
            for each in self._children
            if everyone or each in wanted or programs[each].ppl in self._chosen
        ]

    def _complete(self, label: str) -> InspectedProblem:
        split = self.binding(label).checked(self._problem.split)
        loaded = {each: self._loaded(each) for each in self._needed_for(label)}
        (first, *others), sampled = loaded.values(), loaded[label]
        if self._given.shared:
            lead, scored = sampled, _shared(self._given.shared, list(loaded.values()))
        else:
            for other in others:
                self._prove(other.label)
            lead, scored = first, self._with_those_of_the_reference(first)
        partners = [] if self._given.shared else [each for each in loaded.values() if each is not sampled]
        # A pilot chain costs time, so a lone program has one only if its gradient looks wrong without.
        is_due = partners or wrong_gradient(sampled.view, sampled.near)
        if is_due and (fault := wrong_gradient(sampled.view, self._posterior(label))):
            raise CellError(fault)
        scorer = self._scorer(list(loaded.values()), scored)
        origin = {
            **split.origin,
            "program": self._problem.programs[label].file.name,
            "proven_against": [each.label for each in partners],
            "pll_from": scorer and scorer.label,
        }
        return replace(
            self._alone(sampled, lead),
            split=replace(split, origin=origin),
            test_likelihood=_likelihood_of(scorer.on_test_data(), list(scorer.shapes)) if scorer else None,
            typical_points=partial(self._posterior, label),
            partners=partners,
            scored_names=scored,
        )

    def _alone(self, sampled: LoadedProgram, lead: LoadedProgram) -> InspectedProblem:
        """Enough for a chain to run."""
        probe = cache(lambda seed, radius: lead.probes_for(sampled, [seed], radius)[0])

        @cache
        def started(seed: int, radius: float) -> Arrays:
            point = lead.view.started(lead.draw_for(sampled, [seed], radius)[0], seed)
            point = point if sampled is lead else sampled.view.started(point, seed)
            return {
                name: self._given.start.get(name, value).reshape(value.shape) for name, value in point.items()
            }

        density, programs = _density_of(lead.view), self._problem.programs
        needs_numpy = sampled.view.task.needs_numpy
        known: dict[str, Any] = {
            field.name: getattr(self._problem, field.name) for field in fields(Problem)
        } | {
            "program_data": sampled.view.task.data,
            "parameters": {name: Parameter(shape) for name, shape in lead.shapes.items()},
            "log_density": density,
            "custom_probe": _seeded(probe),
            "custom_start": _seeded(started) if self._given.start else None,
            "programs": {
                **programs,
                sampled.label: replace(programs[sampled.label], needs_numpy=needs_numpy),
            },
        }
        return InspectedProblem(
            **known,
            lead=lead,
            sampled=sampled,
            partners=(),
            scored_names=list(lead.shapes),
            sampled_density=density if sampled is lead else _density_of(sampled.view),
            started=_seeded(started),
        )

    def _posterior_points(self, label: str) -> list[Arrays]:
        """Points where the program's posterior lies or, if those cannot be found, random ones."""
        program, known = self._loaded(label), self._problem.reference_draws or {}
        if program.shapes.keys() <= known.keys():
            self._with_those_of_the_reference(program)
            return program.among(known)
        execution = self._children[label].execution
        draws = self._pilot_chain(self._alone(program, program), label, execution)
        return program.among(draws, are_exact=True) if draws else program.near

    def _with_those_of_the_reference(self, lead: LoadedProgram) -> list[str]:
        draws = self._problem.reference_draws or {}
        for name, values in draws.items():
            if values.shape[2:] != (lead.shapes if name in lead.shapes else lead.quantities).get(name):
                raise CellError(
                    f"the reference has {name} with shape {values.shape[2:]}, but the program does not"
                )
        return list({**lead.shapes, **draws})

    def _scorer(self, loaded: Sequence[LoadedProgram], scored: Collection[str]) -> LoadedProgram | None:
        """The program that gives the test likelihood of every PPL's draws: the first that can."""
        if self._problem.split.test is None:
            return None
        for program in loaded:
            if program.shapes.keys() <= {*scored} and program.has_likelihood:
                return program
        raise CellError(
            "no program gives the likelihood of the test data. One needs observed variables or, in Stan, a"
            " generated quantity called log_lik"
            + (f"; and all of its parameters must be in {option('shared')}" if self._given.shared else "")
        )


def _once(function: Callable[[Key], T]) -> Callable[[Key], T]:
    """Like `cache`, but an error is kept too. A fault in the data is the error of each cell that meets it."""

    @cache
    def attempt(key: Key) -> T | CellError:
        try:
            return function(key)
        except CellError as error:
            return error
        except InputError as error:
            return CellError(str(error))

    def answer(key: Key) -> T:
        if isinstance(result := attempt(key), CellError):
            raise result
        return result

    return answer


def _shared(names: Sequence[str], loaded: Sequence[LoadedProgram]) -> list[str]:
    for name in names:
        for program in loaded:
            if name not in program.quantities:
                known = ", ".join(program.quantities)
                raise CellError(
                    f"{option('shared')}: the {program.label} program has no {name}, only {known}"
                )
        shapes = {program.label: program.quantities[name] for program in loaded}
        if len({*shapes.values()}) > 1:
            each = ", and ".join(f"{shape} in {label}" for label, shape in shapes.items())
            raise CellError(f"{option('shared')}: {name} has the shape {each}")
    return list(names)


def _seeded(draw: Callable[[int, float], Arrays]) -> Callable[[Random, float], Arrays]:
    return lambda rng, radius: draw(int(rng.randint(2**30)), radius)


def _density_of(view: ProgramOnData) -> Callable[[Arrays], float]:
    """It keeps its answers, so that no child need work while a cell is timed."""
    known: dict[tuple[bytes, ...], float] = {}

    def density(point: Arrays) -> float:
        key = tuple(point[name].tobytes() for name in sorted(point))
        if key not in known:
            [known[key]] = view.log_densities([point])
        return known[key]

    return density


def _likelihood_of(view: ProgramOnData, parameters: Sequence[str]) -> Callable[[Arrays], LogLikelihood]:
    return AskedOfAProgram(
        lambda draws: view.log_likelihoods(unstack({name: draws[name] for name in parameters}))
    )
