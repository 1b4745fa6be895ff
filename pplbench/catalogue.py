"""The catalogue: every model, PPL, algorithm, program and case, whether stock or added by a user."""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pplbench import ppls
from pplbench.core import validation
from pplbench.core.algorithms import KINDS, LIKENESSES, STOCK_ALGORITHMS, WITHOUT_ALGORITHM
from pplbench.core.case import Case
from pplbench.core.cell import PART, Cell, model_of
from pplbench.core.errors import InputError, require_known
from pplbench.core.settings import EXECUTION_CHOICES, Settings
from pplbench.ppls.spec import ANY_PPL, PPL, Algorithm, Program
from pplbench.problems import models

if TYPE_CHECKING:
    from pplbench.core.split import Split
    from pplbench.problems.models.base import Model
    from pplbench.problems.problem import Problem
    from pplbench.workloads.base import Workload

USER_ACTIVITIES = ("nuts", "nuts@call")  # what runs on a user's own programs, unless they ask for more


@dataclass(frozen=True)
class UserProblem:
    """A problem made of a user's own programs. In a suite it stands in for a model and for its instance."""

    name: str
    programs: Mapping[str, Program]  # by label
    split: Callable[[], Any]  # gives the `Problem`, and may read its data only then

    @classmethod
    def of(cls, problem: Problem) -> UserProblem:
        return cls(problem.name, problem.programs, lambda: problem)


@dataclass
class Catalogue:
    ppls: dict[str, PPL] = field(default_factory=lambda: {ppl.name: ppl for ppl in ppls.STOCK})
    added_models: dict[str, Model] = field(default_factory=dict)
    user_problems: dict[str, UserProblem] = field(default_factory=dict)  # by what stands for the model's name
    added_cases: dict[str, Case] = field(default_factory=dict)
    additions: list[PPL | Algorithm | Program] = field(default_factory=list)
    has_entry_points: bool = False  # whether installed packages have had their turn to add

    @property
    def model_names(self) -> list[str]:
        return list(dict.fromkeys([*models.STOCK, *self.added_models]))

    @property
    def names(self) -> list[str]:
        """Of the models and of the own problems."""
        return [*self.model_names, *self.user_problems]

    def model(self, name: str) -> Model:
        require_known("model", name, self.model_names)
        return self.added_models.get(name) or models.stock(name)

    def ppl(self, name: str) -> PPL:
        require_known("PPL", name, self.ppls)
        return self.ppls[name]

    def programs(self, model: str) -> dict[str, Program]:
        """By label, the programs that exist for a model."""
        if model in self.user_problems:
            return dict(self.user_problems[model].programs)
        return {each.label: each for ppl in self.ppls.values() for each in ppl.programs_for(model)}

    def problem_of(self, source: Split | Problem) -> Problem:
        """The one that a model poses on a split, or else the one that is given."""
        from pplbench.core.split import Split
        from pplbench.problems import from_model

        if not isinstance(source, Split):
            return source
        model = self.model(source.model)
        return from_model.problem_of(model, source, self.programs(model.name), model.name in models.STOCK)

    def labels(self, model: str | None = None) -> list[str]:
        """Each PPL, and PPL.PROGRAM for each further program of a model, or of any."""
        if model in self.user_problems:
            return list(self.user_problems[model].programs)
        labels = []
        for name, ppl in self.ppls.items():
            labels += [name, *(each.label for each in ppl.more_programs if model in (None, each.model))]
        if model is None:
            labels += [label for each in self.user_problems.values() for label in each.programs]
        return list(dict.fromkeys(labels))

    @property
    def algorithms(self) -> dict[str, str]:
        """Every algorithm, with the stock one that it is like."""
        added = {name: like for ppl in self.ppls.values() for name, like in ppl.offered.items()}
        return {name: name for name in STOCK_ALGORITHMS} | added

    def like(self, algorithm: str) -> str:
        if algorithm in KINDS and algorithm not in self.algorithms:
            return algorithm
        require_known("algorithm", algorithm, self.algorithms)
        return self.algorithms[algorithm]

    def why_unsupported(self, cell: Cell, discrete: bool, programs: Container[str]) -> str | None:
        """Why a cell cannot exist, if so, for a problem with such parameters and these programs' labels."""
        ppl = self.ppl(cell.ppl)
        suits_any = cell.algorithm in ppl.in_place_of.values()
        if discrete == KINDS[self.like(cell.algorithm)].uses_gradients and not suits_any:
            kind = "discrete" if discrete else "continuous"
            return f"{cell.algorithm} does not suit the {kind} parameters of {cell.model}"
        if reason := _workload(cell).why_unsupported(ppl, cell):
            return reason
        return None if cell.label in programs else f"{ppl.name} has no program for {cell.model}"

    def why_not_executed(self, cell: Cell, settings: Settings, given: Collection[str]) -> str | None:
        """Why a cell that exists cannot have these settings, if so. `given` names those of the user."""
        reason = _workload(cell).why_not_executed(settings)
        return reason or self.ppl(cell.ppl).why_not_executed(cell, settings, given)

    def why_model_unsupported(self, cell: Cell) -> str | None:
        """The same for a cell of one of the catalogue's models, before its problem is made."""
        discrete = cell.model not in self.user_problems and self.model(cell.model).discrete
        return self.why_unsupported(cell, discrete, self.programs(cell.model))

    def is_added_ppl(self, name: str) -> bool:
        return any(isinstance(each, PPL) and each.name == name for each in self.additions)

    def involves_addition(self, cell: Cell) -> bool:
        """Whether a cell runs anything that a user added."""
        algorithms = {(each.ppl, each.name) for each in self.additions if isinstance(each, Algorithm)}
        programs = {(each.model, each.label) for each in self.additions if isinstance(each, Program)}
        return (
            cell.model in self.added_models
            or cell.model in self.user_problems
            or self.is_added_ppl(cell.ppl)
            or (cell.ppl, cell.algorithm) in algorithms
            or (cell.model, cell.label) in programs
        )

    def add(
        self, *extensions: Model | UserProblem | PPL | Algorithm | Program, cases: Mapping[str, Case]
    ) -> None:
        for each in extensions:
            if isinstance(each, Algorithm) and each.ppl == ANY_PPL:
                self.add(*self._in_each_ppl(each), cases={})
            elif isinstance(each, UserProblem):
                if each.name in self.names:
                    raise InputError(f"there is already a model or a problem called {each.name!r}")
                self.add_user_problem(each, None if each.name in map(model_of, cases) else USER_ACTIVITIES)
            elif isinstance(each, PPL | Algorithm | Program):
                ppl = self._ppl_with(each)
                self.ppls[ppl.name] = ppl
                self.additions.append(each)
            else:
                self._add_model(each, cases)
        for name, case in cases.items():
            require_known("model", model_of(name), self.names)
            self.added_cases[name] = case

    def add_user_problem(self, problem: UserProblem, activities: Sequence[str] | None) -> None:
        """With `activities`, it also gets a case that runs them in either tier."""
        self.user_problems[model_of(problem.name)] = problem
        if activities:
            self.added_cases[problem.name] = Case(lambda _problem: problem, activities, activities)

    def _in_each_ppl(self, algorithm: Algorithm) -> Iterator[Algorithm]:
        if algorithm.call:
            raise InputError(f"{algorithm.name}: an algorithm for every PPL has no file for calls")
        for ppl in self.ppls.values():
            if source := ppl.unconstrained:
                self._check_algorithm(algorithm, ppl)
                requires = (*algorithm.requires, *source.requires)
                yield replace(algorithm, ppl=ppl.name, requires=requires, runtime=source.runtime)

    def _add_model(self, model: Model, cases: Mapping[str, Case]) -> None:
        from pplbench.problems.models.base import Model

        if not isinstance(model, Model):
            raise InputError(
                f"register takes a Model instance, a problem, a PPL, an Algorithm or a Program, not {model!r}"
            )
        if missing := [name for name in ("name", "columns") if not hasattr(model, name)]:
            raise InputError(f"{type(model).__name__} needs the attribute {missing[0]!r}")
        _require_new("model", model.name, self.names)
        self.added_models[model.name] = model
        if model.has_simulator and model.name not in map(model_of, cases):
            usual = ("gibbs" if model.discrete else "nuts",)
            self.added_cases[model.name] = Case(lambda model: model.instantiate(seed=1), usual, usual)

    def _ppl_with(self, addition: PPL | Algorithm | Program) -> PPL:
        """The checked PPL that is, or that gains, the addition."""
        if isinstance(addition, PPL):
            self._check_ppl(addition)
            return replace(addition, programs=Path(addition.programs).absolute())
        ppl = self.ppl(addition.ppl)
        if isinstance(addition, Algorithm):
            self._check_algorithm(addition, ppl)
            return replace(ppl, more_algorithms=(*ppl.more_algorithms, addition))
        self._check_program(addition, ppl)
        return replace(ppl, more_programs=(*ppl.more_programs, addition))

    def _check_ppl(self, ppl: PPL) -> None:
        _require_new("PPL", ppl.name, self.ppls)
        if isinstance(ppl.algorithms, str) or isinstance(ppl.packages, str) or not ppl.packages:
            raise InputError(
                f"{ppl.name}: algorithms and packages are tuples of names, the PPL's package first"
            )
        for algorithm in ppl.algorithms:
            require_known("stock algorithm", algorithm, STOCK_ALGORITHMS)
        _check_supports(ppl)
        _require_file(ppl.name, ppl.adapter)
        for file in filter(None, (ppl.project, ppl.call, ppl.gradient, ppl.inspector)):
            _require_file(ppl.name, file)

    def _check_algorithm(self, algorithm: Algorithm, ppl: PPL) -> None:
        name = algorithm.name
        _require_new(f"{ppl.name} algorithm", name, ppl.offered)
        if name in WITHOUT_ALGORITHM:
            raise InputError(f"{name!r} cannot name an algorithm, since it names the cells of that workload")
        require_known("stock algorithm", algorithm.like, LIKENESSES)
        if (like := self.algorithms.get(name, algorithm.like)) != algorithm.like:
            raise InputError(f"{name} is like {like} elsewhere, so it needs like={like!r} or another name")
        if isinstance(algorithm.requires, str):
            raise InputError(f"{name}: requires is a list, such as [{algorithm.requires!r}]")
        for setting, default in algorithm.settings.items():
            _require_new("setting", setting, vars(Settings(like)))
            validation.finite_number(setting, default)
        _check_supports(algorithm)
        _require_file(name, algorithm.file)
        if algorithm.call:
            _require_file(name, algorithm.call)

    def _check_program(self, program: Program, ppl: PPL) -> None:
        model = self.model(program.model).name
        taken = [each.name for each in ppl.programs_for(model)]
        if program.name is not None:
            _require_new(f"{ppl.name} program for {model}", program.name, taken)
        elif None in taken:
            raise InputError(
                f"{ppl.name} has a program for {model}; give yours a name, and it runs beside that"
            )
        _require_file(f"a program for {model}", program.file)


def _workload(cell: Cell) -> Workload:
    from pplbench.workloads import workload_of  # every pytest run loads the catalogue, but few need NumPy

    return workload_of(cell)


def _check_supports(addition: PPL | Algorithm) -> None:
    if isinstance(addition.supports, str):
        raise InputError(f"{addition.name}: supports is a list, such as [{addition.supports!r}]")
    known = [f"{name}={value}" for name, values in EXECUTION_CHOICES.items() for value in values[1:]]
    for choice in addition.supports:
        require_known("execution setting", choice, known)


def _require_new(kind: str, name: str, taken: Container[str | None]) -> None:
    if not (isinstance(name, str) and PART.fullmatch(name)):
        raise InputError(f"{name!r} cannot name a {kind}: use lower-case letters, digits and underscores")
    if name in taken:
        raise InputError(f"there is already a {kind} called {name!r}")


def _require_file(owner: str, path: Path) -> None:
    """The path must be absolute, since a child runs in a folder of its own."""
    if not (isinstance(path, Path) and path.is_absolute()):
        raise InputError(f"{owner}: {path!r} is not an absolute Path; try Path(__file__).with_name(...)")
    if not path.is_file():
        raise InputError(f"{owner}: there is no file {path}")
