"""The files that JAGS reads and writes: R's dumps, and CODA. It writes six significant digits."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pplbench.core.split import Array

SPECIAL = {"nan": "NA", "inf": "1e999", "-inf": "-1e999"}
DUMPED = re.compile(r"`([^`]+)` <- \s*(?:structure\()?(?:c\()?([^)\n]*)(?:\), \.Dim = c\(([^)]*))?")


def dump(values: Mapping[str, Any]) -> str:
    """NaN stands for a missing value. JAGS has no empty arrays, so those are left out."""
    return "".join(f'"{name}" <- {_in_r(value)}\n' for name, value in values.items() if np.size(value))


def _in_r(value: Any) -> str:
    if isinstance(value, str):
        return f'"{value}"'
    array = np.asarray(value, float)
    numbers = ",".join(SPECIAL.get(each, each) for each in map(repr, array.ravel("F").tolist()))
    if array.ndim < 2:
        return f"c({numbers})"
    return f"structure(c({numbers}), .Dim=c({','.join(map(str, array.shape))}))"


def read_dump(path: Path) -> dict[str, Array]:
    """Without the state of the random numbers. A single number is a vector of one."""
    return {
        name: _numbers(numbers.split(",")).reshape([*map(int, sizes.split(","))] if sizes else -1, order="F")
        for name, numbers, sizes in DUMPED.findall(re.sub(r"(?<=\d)L", "", path.read_text()))
        if not name.startswith(".RNG")
    }


def read_coda(stem: Path, chain: int = 1) -> dict[str, Array]:
    """Each variable with shape (iteration, ...). An element that the program does not define is 0."""
    return {name: _assembled(each) for name, each in read_elements(stem, chain).items()}


def read_elements(stem: Path, chain: int = 1) -> dict[str, dict[tuple[int, ...], Array]]:
    """By variable and place, the value in each iteration."""
    rows = Path(f"{stem}chain{chain}.txt").read_text().replace("NA", "nan").splitlines()
    values = np.loadtxt(rows, usecols=1, ndmin=1) if rows else np.empty(0)
    elements: dict[str, dict[tuple[int, ...], Array]] = {}
    for line in Path(f"{stem}index.txt").read_text().splitlines():
        label, first, last = line.split()
        name, place = _element(label)
        elements.setdefault(name, {})[place] = values[int(first) - 1 : int(last)]
    return elements


def _assembled(elements: Mapping[tuple[int, ...], Array]) -> Array:
    shape = [max(indices) + 1 for indices in zip(*elements, strict=True)]
    array = np.zeros((len(next(iter(elements.values()))), *shape))
    for place, values in elements.items():
        np.moveaxis(array, 0, -1)[place] = values
    return array


def read_table(stem: Path) -> list[tuple[str, float]]:
    """The means that JAGS kept, each with the variable that it is of, in the order of names and indices."""
    rows = map(str.split, Path(f"{stem}table0.txt").read_text().splitlines())
    return [
        (name, value) for name, _, value in sorted((*_element(label), _number(text)) for label, text in rows)
    ]


def _element(label: str) -> tuple[str, tuple[int, ...]]:
    """From "x[1,2]" to x and (0, 1)."""
    name, _, index = label.partition("[")
    return name, tuple(int(each) - 1 for each in re.findall(r"\d+", index))


def _numbers(texts: list[str]) -> Array:
    return np.array([*map(_number, texts)])


def _number(text: str) -> float:
    return math.nan if text == "NA" else float(text)
