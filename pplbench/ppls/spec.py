"""What the harness knows about a PPL, its algorithms and its programs, without importing it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pplbench.core.algorithms import LIKENESSES
from pplbench.core.cell import Cell, label_of
from pplbench.core.settings import ALGORITHMS, Settings
from pplbench.ppls import sources

if TYPE_CHECKING:
    from pplbench.core.parameter import Parameter
    from pplbench.core.split import Arrays

PYTHON = "python=3.12"  # the newest on which PyStan's models load
JULIA = "julia=1.12"
NUMPY = "numpy==2.5.5"
SCIPY = "scipy==1.18.1"
ANY_PPL = "*"

Choices = Mapping[str, tuple[str, ...]]  # each setting's values, the default first


@dataclass(frozen=True)
class Recipe:
    """The contents of a managed environment."""

    programs: tuple[str, ...]  # from conda-forge
    libraries: tuple[str, ...]  # from PyPI or, for Julia, the lines of a Project.toml

    @property
    def language(self) -> str:
        return "julia" if "julia" in map(package_name, self.programs) else "python"

    def covers(self, other: Recipe) -> bool:
        return self.programs == other.programs and {*self.libraries} >= {*other.libraries}


@dataclass(frozen=True)
class Algorithm:
    """A further sampler over a PPL's programs."""

    name: str
    ppl: str  # or ANY_PPL
    file: Path  # its `prepare` replaces the adapter's; for ANY_PPL it has `sample` instead
    like: str = "nuts"  # the stock algorithm whose settings, checks and instances it takes
    requires: Sequence[str] = ()  # from PyPI, or from Julia's registries
    settings: Mapping[str, float] = field(default_factory=dict)  # its own, with their defaults
    call: Path | None = None  # its file for the `call` workload
    supports: Sequence[str] = ()  # as for a PPL
    optional: bool = False  # whether the suite runs it only when it is named
    runtime: str | None = None  # another implementation of the PPL's language, which runs the program for it

    @property
    def packages(self) -> list[str]:
        return [package_name(requirement) for requirement in self.requires]

    def runs_with(self, algorithms: Sequence[str]) -> bool:
        """A stock algorithm runs only where a suite lists it, so that no suite gains cells by an upgrade."""
        beside = None if self.name == self.like else LIKENESSES[self.like].beside
        return self.like in algorithms or beside in algorithms


@dataclass(frozen=True)
class DensitySource:
    """What an adapter's `unconstrained` needs. The fields are as in `Algorithm`."""

    requires: tuple[str, ...] = ()
    runtime: str | None = None


@dataclass(frozen=True)
class Reparameterisation:
    """A program's own parameters, in NumPy. Each function's last argument is the program's `data`."""

    parameters: Callable[[Any], Mapping[str, Parameter]]
    to_model: Callable[[Arrays, Any], Arrays]
    log_determinant: Callable[[Arrays, Any], float]  # of the Jacobian of `to_model`


@dataclass(frozen=True)
class Program:
    """A model in one PPL. With a name, it runs beside the stock one."""

    model: str
    ppl: str
    file: Path
    name: str | None = None
    reparameterisation: Reparameterisation | None = None
    function: str | None = None  # in a file of Python or Julia; by default `model`, or the only one
    # The harness fills in the rest, for a user's program.
    script: Path | None = None  # the file that fits the model by itself; in Python, that is `file`
    fit: int = 0  # which of the script's fits is meant, counting from 1
    arguments: Mapping[str, Any] = field(default_factory=dict, repr=False)  # the data that a script gave it
    settings: Mapping[str, float | str] = field(default_factory=dict)  # a script's, and its "algorithm"
    needs_numpy: bool = False  # whether it fails on the PPL's own arrays

    @property
    def samples_by_itself(self) -> bool:
        """Whether it is a function that a `call` cell times as a whole."""
        return bool(self.script and self.function)

    @property
    def hash(self) -> str:
        return sources.hash_of(self.file, self.function, self.script, self.fit)

    @property
    def label(self) -> str:
        return label_of(self.ppl, self.name)


@dataclass(frozen=True)
class GivenSetting:
    """A key of `why_not`, for a setting that some cells cannot apply. They run unless a user gives it."""

    setting: str
    activities: tuple[str, ...]  # each ALGORITHM or ALGORITHM@WORKLOAD
    when: Callable[[Settings], bool] = lambda _settings: True  # if only some values are beyond them

    def matches(self, cell: Cell, settings: Settings, given: Collection[str]) -> bool:
        return self.setting in given and cell.activity in self.activities and self.when(settings)


@dataclass(frozen=True)
class Way:
    """An engine and its options, for `pplbench fastest`. It runs as a `call` cell."""

    name: str
    settings: Mapping[str, str] = field(default_factory=dict)
    algorithm: str = "nuts"
    requires: tuple[str, ...] = ()  # from PyPI, beyond what its algorithm requires


@dataclass(frozen=True)
class PPL:
    name: str
    adapter: Path
    programs: Path  # a pattern in which {model} stands for the model's name
    algorithms: tuple[str, ...]  # the stock ones that the adapter runs
    packages: tuple[str, ...]  # the distributions that the adapter leans on, the PPL's own first
    module: str | None = None  # the name under which Python imports it
    pinned: Recipe | None = None  # by default, `newest`
    newest: Recipe | None = None  # by default, `packages` and NumPy
    detect: Callable[[], bool] | None = None  # whether the running interpreter has it, if there is no module
    more_packages: str | None = None  # "module:function" that describes a PPL that is not a Python package
    needs_build: bool = False  # whether an external compiler makes one build for all algorithms
    why_not: Mapping[str | GivenSetting, str] = field(default_factory=dict)  # by activity or setting
    optional: bool = False  # whether it is installed only when named
    own_settings: Callable[[str, int], Choices] | None = None  # by stock algorithm and parameter count
    more_algorithms: tuple[Algorithm, ...] = ()
    more_programs: tuple[Program, ...] = ()
    call: Path | None = None  # its file for the `call` workload
    call_packages: tuple[str, ...] = ()  # what only that file needs
    supports: Sequence[str] = ()  # the execution settings that it follows, such as "metric=dense"
    inspector: Path | None = None  # its file for users' programs
    gradient: Path | None = None  # its file for the `gradient` workload
    # A specialist has few of the common algorithms. Its cells join the quick tier only if it is named.
    is_specialist: bool = False
    in_place_of: Mapping[str, str] = field(default_factory=dict)  # {"nuts": "gibbs"} runs Gibbs for NUTS
    call_settings: Choices = field(default_factory=dict)  # those that only its file for calls reads
    interception: Path | None = None  # its file for taking a fit from a user's script
    oldest: Mapping[str, str] = field(default_factory=dict)  # by package, the first release that works
    ways: tuple[Way, ...] = ()  # its usual call first; by default, what `supports` allows
    # A user's lines for an algorithm and a program, under these versions of the packages.
    code: Callable[[str, Settings, Path, Mapping[str, str]], str] | None = None
    unconstrained: DensitySource | None = None  # if it can run the algorithms for ANY_PPL

    @property
    def language(self) -> str:
        return "julia" if self.adapter.suffix == ".jl" else "python"

    @property
    def project(self) -> Path | None:
        """What a managed environment of a PPL in Julia holds."""
        return self.adapter.with_name("Project.toml") if self.language == "julia" else None

    def is_here(self) -> bool:
        if self.detect:
            return self.detect()
        spec = find_spec(self.module or self.name)
        # Any folder of that name would pass for a namespace package, which has no origin.
        return spec is not None and spec.origin is not None

    def recipe(self, upgrade: bool, with_optional: bool = True) -> Recipe:
        newest = self.newest or Recipe((PYTHON,), (*self.packages, "numpy"))
        base = newest if upgrade else self.pinned or newest
        if self.project:
            lines = tuple(self.project.read_text().splitlines())
            base = Recipe(("julia",), self.packages) if upgrade else Recipe((JULIA,), lines)
        added = (each for each in self.more_algorithms if with_optional or not each.optional)
        more = [each.packages if upgrade else each.requires for each in added]
        return Recipe(base.programs, tuple(dict.fromkeys(sum(map(tuple, more), base.libraries))))

    @property
    def all_packages(self) -> list[str]:
        """Without those of optional algorithms, which count only in their own cells."""
        return [
            *self.packages,
            *self.call_packages,
            *(name for each in self.more_algorithms if not each.optional for name in each.packages),
        ]

    @property
    def offered(self) -> dict[str, str]:
        """Each algorithm, with the stock one that it is like."""
        return {name: name for name in self.algorithms} | {a.name: a.like for a in self.more_algorithms}

    def with_added(self, algorithms: Sequence[str], named: Collection[str] = ()) -> list[str]:
        """These algorithms or what it runs in their place, and the added ones that run where they do."""
        wanted = (each for each in self.more_algorithms if each.name in named or not each.optional)
        added = [each.name for each in wanted if each.runs_with(algorithms)]
        return list(dict.fromkeys([*(self.in_place_of.get(name, name) for name in algorithms), *added]))

    def added(self, algorithm: str) -> Algorithm | None:
        return next((each for each in self.more_algorithms if each.name == algorithm), None)

    def programs_for(self, model: str) -> list[Program]:
        """Those that exist, the one without a name first."""
        stock = Program(model, self.name, self.programs.with_name(self.programs.name.format(model=model)))
        added = [each for each in self.more_programs if each.model == model]
        return sorted([stock, *added] if stock.file.is_file() else added, key=lambda each: bool(each.name))

    def why_not_offered(self, algorithm: str) -> str:
        return self.why_not.get(algorithm, f"{self.name} does not offer {algorithm}")

    def why_not_executed(self, cell: Cell, settings: Settings, given: Collection[str]) -> str | None:
        """Why it cannot apply these settings, if so. `given` names those that the user chose."""
        added = self.added(cell.algorithm)
        for choice in (f"{name}={value}" for name, value in settings.execution.items() if name != "cores"):
            if choice not in (*self.supports, *(added.supports if added else ())):
                return self.why_not.get(choice, f"{self.name} does not support {choice}")
            if added and choice not in added.supports:
                return f"{self.name}'s {cell.algorithm} does not support {choice}"
        for key, reason in self.why_not.items():
            if isinstance(key, GivenSetting) and key.matches(cell, settings, given):
                return reason
        return None

    @property
    def lacking(self) -> list[str]:
        """The common algorithms that a user would look for in vain."""
        return [] if self.is_specialist else [name for name in ALGORITHMS if name not in self.offered]


def package_name(requirement: str) -> str:
    """In its canonical spelling. A child reads this file, and may not have `packaging`."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def keywords(values: Mapping[str, object], usual: Mapping[str, object]) -> str:
    """The arguments of a call in Python, without those that are at their usual values."""
    return ", ".join(f"{name}={value!r}" for name, value in values.items() if value != usual.get(name))
