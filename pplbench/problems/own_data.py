"""From a user's files to a split, checked against the model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from pplbench.core import checks
from pplbench.core.errors import InputError
from pplbench.core.split import Array, Arrays, Split
from pplbench.models import inputs
from pplbench.models.base import Model
from pplbench.tables.base import SHOWN_NAMES, Layout, Table, listed, plain
from pplbench.tables.csv_table import CsvTable
from pplbench.tables.json_table import JsonTable

RESPONSE = "y"
MOST_PREDICTORS = 1000
LARGE = 30  # a predictor's mean size, above which the priors and first values suit it badly

Sources = Mapping[str, list[str]]  # for each of the model's columns, the file's


@dataclass(frozen=True)
class Request:
    train: Path
    test: Path | None = None
    train_fraction: float | None = None
    response: str | None = None
    predictors: tuple[str, ...] = ()
    standardise: bool = False
    priors: Mapping[str, float] = field(default_factory=dict)
    layout: Layout = field(default_factory=Layout)


@dataclass(frozen=True)
class OwnInstance:
    """Stands in for an instance, but comes with its split."""

    made: Split
    summary: list[str]  # what was read, so that a misreading would show

    def split(self) -> Split:
        return self.made


def load(model: Model, request: Request) -> OwnInstance:
    fraction = _fraction(model, request)
    table = _open(model, request.train, request)
    sources = _sources(model, table, request)
    constants = {plain(name): value for name, value in table.constants().items()}
    own = {name: constants[name] for name in model.priors if name in constants}
    priors = inputs.read_arguments(model.name, model.priors, {**own, **request.priors})
    train, test = _read(model, table, sources, priors), None
    _check_sizes(model, table, model.split_from(train, **priors))
    if request.test:
        other = _open(model, request.test, request)
        by_row = {name: each for name, each in sources.items() if not model.columns[name].shared}
        test = _read(model, other, {name: [*map(other.find, each)] for name, each in by_row.items()}, priors)
    elif fraction != 1:
        train, test = _divide(model, train, fraction)
    split = model.split_from(train, test, **priors)
    summary, matrix = list(_summary(model, table, split, sources)), _matrix(model)
    labels = _labels(sources, matrix, split.train[matrix]) if matrix else []
    if request.standardise:
        split = _standardised(split, matrix, labels)
    elif matrix and (sizes := np.abs(split.train[matrix]).mean(axis=0)).max() > LARGE:
        large = f"{labels[int(sizes.argmax())]} is far from unit size"
        summary.append(f"  warning: {large}, so samplers may be slow or fail; see --ppl-standardize")
    origin = {
        "files": [each.name for each in (request.train, request.test) if each],
        "columns": sources,
        "standardized": request.standardise,
        "train_fraction": None if request.test else fraction,
    }
    return OwnInstance(replace(split, origin={**split.origin, **origin}), summary)


def _fraction(model: Model, request: Request) -> float:
    if request.train_fraction is None:
        return 1 if model.paired else 0.5
    if request.test:
        raise InputError("give either --ppl-test-data or --ppl-train-fraction")
    if request.train_fraction == 1:
        return 1
    if model.paired:
        raise InputError(f"{model.name} is tested on the same units observed again: use --ppl-test-data")
    return checks.fraction("--ppl-train-fraction, unless it is 1,", request.train_fraction)


def _matrix(model: Model) -> str | None:
    """The name of a regression's predictors."""
    matrices = [name for name, column in model.columns.items() if column.matrix]
    return matrices[0] if len(matrices) == 1 and RESPONSE in model.columns else None


def _vectors(model: Model, request: Request) -> dict[str, str]:
    if request.response and RESPONSE not in model.columns:
        raise InputError(f"--ppl-response: {model.name} has none; it reads {listed(list(model.columns))}")
    names = {name: name for name in model.columns if name != _matrix(model)}
    return {**names, RESPONSE: request.response} if request.response else names


def _open(model: Model, path: Path, request: Request) -> Table:
    if path.suffix.lower() == ".json":
        return JsonTable(path, request.layout)
    if not _matrix(model) and any(column.matrix for column in model.columns.values()):
        raise InputError(f"{model.name} needs a .json file with the arrays {listed(list(model.columns))}")
    wanted = [*_vectors(model, request).values(), *request.predictors]
    table = CsvTable(path, request.layout, wanted, model.most_rows)
    model.require_size(len(table), str(path))
    return table


def _sources(model: Model, table: Table, request: Request) -> Sources:
    advice = {RESPONSE: "; name the response with --ppl-response"}
    sources = {
        name: [table.find(wanted, advice.get(name, ""))] for name, wanted in _vectors(model, request).items()
    }
    if (matrix := _matrix(model)) is None:
        if request.predictors:
            raise InputError(f"--ppl-predictors: {model.name} has none; it reads {listed(list(sources))}")
        return sources
    named = [table.find(name, "; see --ppl-predictors") for name in request.predictors]
    taken = [name for [name] in sources.values()]
    if twice := [name for name in named if name in taken or named.count(name) > 1]:
        raise InputError(f"--ppl-predictors: the column {twice[0]!r} would be used twice")
    found = [name for name in named or table.predictors(sources[RESPONSE][0], matrix) if name not in taken]
    _require_few(len(found), table)
    return {**sources, matrix: found}


def _require_few(predictors: int, table: Table) -> None:
    if predictors > MOST_PREDICTORS:
        raise InputError(f"{table.path} has {predictors:,} predictors, and the limit is {MOST_PREDICTORS:,}")


def _read(model: Model, table: Table, sources: Sources, priors: Mapping[str, Any]) -> dict[str, Array]:
    numbers = table.numbers([name for names in sources.values() for name in names])

    def checked(name: str, column: inputs.Column) -> Array:
        try:
            return inputs.read_column(f"{table.path}, {name!r}", column, numbers[name], priors)
        except inputs.BadValueError as error:
            place = table.place(name, error.index[: numbers[name].ndim])
            advice = "; see --ppl-prior" if isinstance(column.levels, str) else ""
            raise InputError(f"{place} is {error.value:g}, and must be {error.wanted}{advice}") from None

    parts = {name: [checked(each, model.columns[name]) for each in names] for name, names in sources.items()}
    rows = {
        each: len(numbers[each])
        for name, names in sources.items()
        for each in names
        if not model.columns[name].shared
    }
    if len(set(rows.values())) > 1:
        lengths = ", ".join(f"{name!r} has {length}" for name, length in rows.items())
        raise InputError(f"the arrays of {table.path} differ in rows: {lengths}")
    data = {name: np.hstack(each) for name, each in parts.items()}
    if matrix := _matrix(model):
        _require_few(data[matrix].shape[1], table)
    return data


def _check_sizes(model: Model, table: Table, whole: Split) -> None:
    """Stan's data states its sizes. One that disagrees may mean a transposed matrix."""
    sizes = {name: size for name, size in model.derived(whole).items() if isinstance(size, int)}
    for name, stated in table.constants().items():
        if (size := sizes.get(plain(name), stated)) != stated:
            raise InputError(f"{table.path} says that {name} is {stated}, but its arrays make it {size}")


def _divide(model: Model, data: Arrays, fraction: float) -> tuple[dict[str, Array], dict[str, Array]]:
    """At random, since files are often sorted; but always in the same way, so that runs stay comparable."""
    by_row = {name: values for name, values in data.items() if not model.columns[name].shared}
    order = np.random.RandomState(0).permutation(len(next(iter(by_row.values()))))
    train, test = (np.sort(part) for part in np.split(order, [round(len(order) * fraction)]))
    if not (train.size and test.size):
        raise InputError(f"--ppl-train-fraction={fraction:g} of {len(order)} rows leaves one side empty")
    return (
        {**data, **{name: values[train] for name, values in by_row.items()}},
        {name: values[test] for name, values in by_row.items()},
    )


def _standardised(split: Split, matrix: str | None, names: list[str]) -> Split:
    """By the training rows' means and sds, so that nothing leaks from the test set."""
    if matrix is None:
        raise InputError(f"--ppl-standardize: {split.model} has no predictors")
    mean, sd = split.train[matrix].mean(axis=0), split.train[matrix].std(axis=0)
    if not sd.all():
        raise InputError(f"--ppl-standardize: {names[int(sd.argmin())]} is the same in every training row")
    train, test = (
        part and {**part, matrix: (part[matrix] - mean) / sd} for part in (split.train, split.test)
    )
    assert train
    return replace(split, train=train, test=test or None)


def _labels(sources: Sources, name: str, values: Array) -> list[str]:
    """One for each column of the values."""
    width = values.reshape(len(values), -1).shape[1]
    if len(names := sources[name]) == width:
        return [repr(each) for each in names]
    return [f"column {index + 1} of {' and '.join(map(repr, names))}" for index in range(width)]


def _summary(model: Model, table: Table, split: Split, sources: Sources) -> Iterator[str]:
    first = next(name for name, column in model.columns.items() if not column.shared)
    tested = f"{len(split.test[first]):,} to test" if split.test else "no test set, so no PLL"
    yield f"{table.path.name}: {len(split.train[first]):,} rows to train, {tested}"
    for name, column in model.columns.items():
        values = np.concatenate([part[name] for part in (split.train, split.test or {}) if name in part])
        labels = _labels(sources, name, values)
        for index, (label, each) in enumerate(
            zip(labels[:SHOWN_NAMES], np.atleast_2d(values.T), strict=False)
        ):
            own = f"{name}[{index}]" if column.matrix else name
            yield f"  {own} is {label}, from {each.min():g} to {each.max():g}"
        if len(labels) > SHOWN_NAMES:
            yield f"  {name} has {len(labels) - SHOWN_NAMES} more columns"
    used = {*(name for names in sources.values() for name in names), ""}
    known = {*split.priors, *model.derived(split)}
    unused = [name for name in table.names if name not in used]
    if unused := unused + [name for name in table.constants() if plain(name) not in known]:
        yield f"  not used: {listed(unused)}"
