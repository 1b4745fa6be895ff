"""Models, PPLs, algorithms and programs that users add, from a conftest.py or an entry point."""

from __future__ import annotations

import re
import runpy
import sys
from collections import ChainMap
from collections.abc import Container, Mapping, MutableMapping
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from pplbench import models, ppls
from pplbench.core import checks
from pplbench.core.case import Case
from pplbench.core.cell import Cell
from pplbench.core.errors import InputError, require_known
from pplbench.core.settings import ALGORITHMS, Settings
from pplbench.ppls.spec import PPL, Algorithm, Program

if TYPE_CHECKING:
    from pplbench.models.base import Model

ENTRY_POINTS = "pplbench"
NAME = re.compile(r"[a-z][a-z0-9_]*")  # dots, dashes and slashes separate the parts of a cell's name

_cases: dict[str, Case] = {}
_added: list[object] = []
_loaded: set[str] = set()


def register(*extensions: Model | PPL | Algorithm | Program, cases: Mapping[str, Case] | None = None) -> None:
    """Add these, in order. `cases` join the suite; a model without one gets its default instance."""
    load_installed()
    for each in extensions:
        match each:
            case PPL():
                _add_ppl(each)
            case Algorithm():
                _add_algorithm(each)
            case Program():
                _add_program(each)
            case _:
                _add_model(each, cases or {})
        _added.append(each)
    for name, case in (cases or {}).items():
        require_known("model", name.partition(".")[0], models.names())
        _cases[name] = case


def load_installed() -> None:
    """Import the modules that installed packages name. Each calls `register`."""
    if ENTRY_POINTS in _loaded:
        return
    _loaded.add(ENTRY_POINTS)
    for point in sorted(metadata.entry_points(group=ENTRY_POINTS), key=lambda point: point.name):
        try:
            point.load()
        except Exception as error:
            reason = f"{type(error).__name__}: {error}"
            raise InputError(f"the extension {point.name} ({point.value}) did not load: {reason}") from error


def load_file(path: Path) -> None:
    """Run a conftest.py outside pytest, with the imports that pytest would allow it."""
    if not path.is_file():
        raise InputError(f"--load: {path} is not a file")
    sys.path += [str(path.absolute().parent), str(Path.cwd())]
    runpy.run_path(str(path.absolute()))


def with_registered(cases: dict[str, Case]) -> MutableMapping[str, Case]:
    load_installed()
    return ChainMap({}, _cases, cases)


def added_ppl(name: str) -> bool:
    return any(isinstance(each, PPL) and each.name == name for each in _added)


def involves(cell: Cell) -> bool:
    """Whether a cell runs anything that was added."""
    return (
        cell.model in models.ADDED
        or added_ppl(cell.ppl)
        or any(
            (isinstance(each, Algorithm) and (each.ppl, each.name) == (cell.ppl, cell.algorithm))
            or (
                isinstance(each, Program)
                and (each.ppl, each.model, each.name) == (cell.ppl, cell.model, cell.program)
            )
            for each in _added
        )
    )


def _add_model(model: Model, cases: Mapping[str, Case]) -> None:
    from pplbench.models.base import Model

    if not isinstance(model, Model):
        raise InputError(f"register takes a Model instance, a PPL, an Algorithm or a Program, not {model!r}")
    if missing := [name for name in ("name", "columns") if not hasattr(model, name)]:
        raise InputError(f"{type(model).__name__} needs the attribute {missing[0]!r}")
    _require_new("model", model.name, models.names())
    models.ADDED[model.name] = model
    if model.name not in {name.partition(".")[0] for name in cases}:
        algorithms = ("gibbs" if model.discrete else "nuts",)
        _cases[model.name] = Case(lambda model: model.instantiate(seed=1), quick=algorithms, full=algorithms)


def _add_ppl(ppl: PPL) -> None:
    _require_new("PPL", ppl.name, ppls.REGISTRY)
    if isinstance(ppl.algorithms, str) or isinstance(ppl.packages, str) or not ppl.packages:
        raise InputError(f"{ppl.name}: algorithms and packages are tuples of names, the PPL's package first")
    for algorithm in ppl.algorithms:
        require_known("stock algorithm", algorithm, ALGORITHMS)
    _require_file(ppl.name, ppl.adapter)
    if ppl.project:
        _require_file(ppl.name, ppl.project)
    ppls.REGISTRY[ppl.name] = replace(ppl, programs=Path(ppl.programs).absolute())


def _add_algorithm(algorithm: Algorithm) -> None:
    ppl, name = ppls.get(algorithm.ppl), algorithm.name
    _require_new(f"{ppl.name} algorithm", name, ppl.offered)
    require_known("stock algorithm", algorithm.like, ALGORITHMS)
    if (like := ppls.algorithms().get(name, algorithm.like)) != algorithm.like:
        raise InputError(f"{name} is like {like} elsewhere, so it needs like={like!r} or another name")
    if isinstance(algorithm.requires, str):
        raise InputError(f"{name}: requires is a list, such as [{algorithm.requires!r}]")
    for setting, default in algorithm.settings.items():
        _require_new("setting", setting, vars(Settings(like)))
        checks.finite_number(setting, default)
    _require_file(name, algorithm.file)
    ppls.REGISTRY[ppl.name] = replace(ppl, more_algorithms=(*ppl.more_algorithms, algorithm))


def _add_program(program: Program) -> None:
    ppl, model = ppls.get(program.ppl), models.get(program.model).name
    if program.name is not None:
        _require_new(f"{ppl.name} program for {model}", program.name, ppl.variants(model))
    elif ppl.program(model).file.is_file():
        raise InputError(f"{ppl.name} has a program for {model}; give yours a name, and it runs beside that")
    _require_file(f"a program for {model}", program.file)
    ppls.REGISTRY[ppl.name] = replace(ppl, more_programs=(*ppl.more_programs, program))


def _require_new(kind: str, name: str, taken: Container[str]) -> None:
    if not (isinstance(name, str) and NAME.fullmatch(name)):
        raise InputError(f"{name!r} cannot name a {kind}: use lower-case letters, digits and underscores")
    if name in taken:
        raise InputError(f"there is already a {kind} called {name!r}")


def _require_file(owner: str, path: Path) -> None:
    # A child runs in a folder of its own.
    if not (isinstance(path, Path) and path.is_absolute()):
        raise InputError(f"{owner}: {path!r} is not an absolute Path; try Path(__file__).with_name(...)")
    if not path.is_file():
        raise InputError(f"{owner}: there is no file {path}")
