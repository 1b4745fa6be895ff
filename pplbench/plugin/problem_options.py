"""The options that say which problems run: the suite's, the user's programs or data, or posteriordb's."""

import re
from argparse import Namespace
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from pplbench.catalogue import USER_ACTIVITIES, Catalogue, UserProblem
from pplbench.core import validation
from pplbench.core.case import Case
from pplbench.core.cell import model_of, ppl_of
from pplbench.core.errors import InputError, require_known
from pplbench.measure.installations import Installations
from pplbench.plugin import flags
from pplbench.ppls.spec import Program
from pplbench.problems import posteriordb
from pplbench.problems.data.table import Layout
from pplbench.problems.model_data import to_split
from pplbench.problems.problem import Problem
from pplbench.problems.user_programs import from_files, from_script
from pplbench.problems.user_programs.from_script import TakenFit

NEED_A_MODEL = ("--ppl-response", "--ppl-predictors", "--ppl-train-fraction", "--ppl-standardize")
# HMC runs only on request, since its fixed step would have to be tuned to the data.
ON_USER_DATA = {"quick": ("advi", "nuts"), "full": ("advi", "advi_fullrank", "nuts")}
INNER_SUFFIX = re.compile(r"(?i)\.data(?=\.r$)|\.\w+(?=\.gz$)")  # as in x.data.R and x.csv.gz
DECIMALS = {"point": ".", "comma": ","}


class ChosenProblems(NamedTuple):
    instances: tuple[str, ...]  # empty for all of the suite's
    summary: list[str]  # what was read
    labels: tuple[str, ...] = ()  # of the programs that the user gave
    problem: Problem | None = None  # theirs, unless scripts alone; only they can say what data they read


def choose(
    installations: Installations, option: Namespace, here: Path, algorithms: Sequence[str]
) -> ChosenProblems:
    """What is not in the suite is added to it, and then runs in place of the rest."""
    catalogue = installations.catalogue
    if option.ppl_program:
        excluded = ("--ppl-model", "--ppl-posteriordb", *NEED_A_MODEL)
        _refuse(option, excluded, "does not go with --ppl-program, whose programs get the data as it is")
        if option.ppl_data is None:
            _refuse(option, flags.OF_DATA.keys() - {"--ppl-prior"}, "needs --ppl-data")
        return _user_programs(installations, option, here, algorithms)
    _refuse(option, ["--ppl-shared"], "needs --ppl-program")
    if option.ppl_data is None:
        _refuse(option, ["--ppl-one-based"], "needs --ppl-program or --ppl-data")
    if option.ppl_posteriordb is not None:
        _refuse(option, flags.OF_DATA, "does not go with --ppl-posteriordb, which has its own data")
        return _posteriordb(catalogue, option, here, algorithms)
    instances = _matching(option.ppl_model, catalogue.names)
    if option.ppl_data is None:
        _refuse(option, flags.OF_DATA, "needs --ppl-data")
        return ChosenProblems(instances, [])
    return _user_data(catalogue, option, here, instances, algorithms)


def _refuse(option: Namespace, flags: Iterable[str], reason: str) -> None:
    for flag in flags:
        if getattr(option, flag.removeprefix("--").replace("-", "_")) is not None:
            raise InputError(f"{flag} {reason}")


def _matching(entries: list[str] | None, models: Sequence[str]) -> tuple[str, ...]:
    """The names that --ppl-model gives, with each wildcard replaced by the models that it matches."""
    names: list[str] = []
    for pattern in flags.names(entries):
        if not (matches := [model for model in models if fnmatchcase(model, pattern)]):
            require_known("model", model_of(pattern), models)
        names += matches or [pattern]
    return tuple(dict.fromkeys(names))


def _activities(catalogue: Catalogue, algorithms: Sequence[str], usual: Sequence[str]) -> list[str]:
    """The usual ones, with the user's algorithms in the place of NUTS."""
    likes = dict.fromkeys(map(catalogue.like, algorithms)) or ["nuts"]
    return [activity.replace("nuts", like) for like in likes for activity in usual]


def _user_programs(
    installations: Installations, option: Namespace, here: Path, algorithms: Sequence[str]
) -> ChosenProblems:
    catalogue, entries = installations.catalogue, [_label_and_place(each) for each in option.ppl_program]
    data, test = (path and here / Path(path).expanduser() for path in (option.ppl_data, option.ppl_test_data))
    label, place = entries[0]
    name = _name(place if label else from_script.name_of(place) + ".py", data, catalogue)
    named = [ppl_of(each) for each in flags.split(option.ppl)]
    ppls = [ppl for ppl in catalogue.ppls.values() if ppl.name in named or not named]
    programs = [
        from_files.program(catalogue.ppls, model_of(name), label, place, here)
        if label
        else from_script.take(ppls, installations.find, model_of(name), place, here)
        for label, place in entries
    ]
    problem = from_files.problem_of(name, programs, data, test, **of_programs(option))
    catalogue.add_user_problem(UserProblem.of(problem), _activities(catalogue, algorithms, USER_ACTIVITIES))
    runs = [
        line for each in programs for line in (each.summary if isinstance(each, TakenFit) else _runs(each))
    ]
    return ChosenProblems((name,), runs, tuple(problem.programs), problem if any(dict(entries)) else None)


def of_programs(option: Namespace) -> dict[str, Any]:
    """How to read the data of a user's programs, and on what to compare them."""
    return {
        "one_based": flags.split(option.ppl_one_based),
        "shared": flags.split(option.ppl_shared),
        "constants": validation.assignments("--ppl-prior", flags.split(option.ppl_prior)),
        "layout": _layout(option),
    }


def _label_and_place(entry: str) -> tuple[str, str]:
    """A script has no label."""
    label, has_one, place = (part.strip() for part in entry.partition("="))
    if not (place if has_one else label):
        raise InputError(f"--ppl-program takes a script, or PPL=FILE such as stan=model.stan, not {entry!r}")
    return (label, place) if has_one else ("", label)


def _runs(program: Program) -> list[str]:
    return [f"{program.label} runs {program.file.name}{f':{program.function}' if program.function else ''}"]


def _name(first_program: str, data: Path | None, catalogue: Catalogue) -> str:
    """After the first program's file and, if it has another name, the data's."""
    model, instance = (_as_name(each) for each in (first_program, data or first_program))
    free = f"own_{model}" if model in catalogue.names else model
    return free if instance == model else f"{free}.{instance}"


def _posteriordb(
    catalogue: Catalogue, option: Namespace, here: Path, algorithms: Sequence[str]
) -> ChosenProblems:
    posteriors = posteriordb.posteriors(here / Path(option.ppl_posteriordb).expanduser(), catalogue.ppls)
    names = [name for name, each in posteriors.items() if each.has_reference]
    if option.ppl_model:
        names = []
        for pattern in flags.names(option.ppl_model):
            if not (matches := [name for name in posteriors if fnmatchcase(name, pattern)]):
                listing = "pplbench list --ppl-posteriordb DIR"
                raise InputError(f"no posterior of posteriordb matches {pattern!r}; `{listing}` shows them")
            names += matches
    if not names:
        raise InputError("no posterior of this clone has reference draws; name some with --ppl-model")
    chosen = [posteriors[name] for name in dict.fromkeys(names)]
    for each in chosen:
        if not each.programs:
            raise InputError(f"the clone of posteriordb lacks the program of {each.name}")
        entry = UserProblem(each.name, each.programs, each.problem)
        catalogue.add_user_problem(entry, _activities(catalogue, algorithms, ["nuts"]))
    summary = [f"posteriordb: {len(chosen)} of its {len(posteriors)} posteriors"]
    return ChosenProblems(tuple(each.name for each in chosen), summary)


def _user_data(
    catalogue: Catalogue, option: Namespace, here: Path, chosen: Sequence[str], algorithms: Sequence[str]
) -> ChosenProblems:
    """Add --ppl-data to the suite, as an instance of the chosen model."""
    if len(chosen) != 1 or "." in chosen[0]:
        raise InputError(
            f"--ppl-data needs one --ppl-model, from {', '.join(catalogue.model_names)}; or --ppl-program"
        )
    model = catalogue.model(chosen[0])
    request = to_split.Request(
        train=here / Path(option.ppl_data).expanduser(),
        test=None if option.ppl_test_data is None else here / Path(option.ppl_test_data).expanduser(),
        train_fraction=option.ppl_train_fraction,
        response=option.ppl_response,
        predictors=tuple(flags.split(option.ppl_predictors)),
        standardise=bool(option.ppl_standardize),
        priors=validation.assignments("--ppl-prior", flags.split(option.ppl_prior)),
        layout=_layout(option),
        one_based=tuple(flags.split(option.ppl_one_based)),
    )
    given = to_split.load(model, request)
    usual = ("gibbs",) if model.discrete else ON_USER_DATA[option.ppl_tier or "quick"]
    run = tuple(dict.fromkeys(map(catalogue.like, algorithms))) or usual
    name = f"{model.name}.{_as_name(request.train)}"
    catalogue.add(cases={name: Case(lambda _model: given, quick=run, full=run)})
    return ChosenProblems((name,), given.summary)


def _layout(option: Namespace) -> Layout:
    separator = {"tab": "\t", "\\t": "\t"}.get(option.ppl_separator, option.ppl_separator)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise InputError(f"--ppl-separator takes one character, or tab, not {separator!r}")
    return Layout(
        option.ppl_encoding, separator, DECIMALS.get(option.ppl_decimal), bool(option.ppl_drop_missing)
    )


def _as_name(file: str | Path) -> str:
    return re.sub(r"\W+", "_", Path(INNER_SUFFIX.sub("", str(file))).stem)
