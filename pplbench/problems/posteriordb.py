"""The posteriors in a clone of stan-dev/posteriordb."""

import json
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from pplbench.core.errors import InputError
from pplbench.core.option_names import option
from pplbench.core.split import Array, Split
from pplbench.ppls.spec import PPL, Program
from pplbench.problems.data import variables
from pplbench.problems.data.variables import GivenData
from pplbench.problems.problem import Problem, UserPrograms

SOURCE = "posteriordb"
INNER_FOLDER = "posterior_database"
SCALAR = re.compile(r"(?P<name>\w+)(?:\[(?P<indices>[\d, ]+)\])?")
NAME = re.compile(r"\w[\w-]*")


class _Entry(msgspec.Struct):
    model_name: str
    data_name: str
    reference_posterior_name: str | None = None


@dataclass(frozen=True)
class Posterior:
    name: str
    programs: dict[str, Program]  # Stan's first
    data: Path
    reference: Path | None  # named by the database; the file may still be missing

    @property
    def has_reference(self) -> bool:
        return bool(self.reference and self.reference.is_file())

    def problem(self) -> Problem:
        data = variables.of_mapping(_unzipped(self.data, dict[str, Any]), str(self.data))
        origin = {"source": SOURCE, "files": [self.data.name]}
        return Problem(
            name=self.name,
            split=Split(self.name, {}, {}, None, origin),
            program_data={},
            parameters={},
            programs=self.programs,
            user_programs=UserPrograms(GivenData(data), first_is_right=True),
            reference_draws=_draws(self.reference) if self.reference and self.has_reference else None,
        )


def posteriors(folder: Path, ppls: Mapping[str, PPL]) -> dict[str, Posterior]:
    """`folder` is the clone, or the database inside it. Only the small index files are read."""
    root = (folder / INNER_FOLDER if (folder / INNER_FOLDER).is_dir() else folder).resolve()
    files = sorted(file for file in root.glob("posteriors/*.json") if NAME.fullmatch(file.stem))
    if not files:
        raise InputError(
            f"{option('posteriordb')}: {folder} is not a clone of posteriordb: it has no posteriors"
        )
    return {file.stem: _posterior(file, root, ppls) for file in files}


def _posterior(file: Path, root: Path, ppls: Mapping[str, PPL]) -> Posterior:
    try:
        entry = msgspec.json.decode(file.read_bytes(), type=_Entry)
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"{file} does not describe a posterior: {error}") from None
    reference = entry.reference_posterior_name
    return Posterior(
        name=file.stem,
        programs=_programs(file.stem, entry.model_name, root / "models", ppls),
        data=root / "data" / "data" / f"{entry.data_name}.json.zip",
        reference=root / "reference_posteriors/draws/draws" / f"{reference}.json.zip" if reference else None,
    )


def _programs(name: str, model: str, folder: Path, ppls: Mapping[str, PPL]) -> dict[str, Program]:
    """Where the package and the database both have one, the database's runs as PPL.posteriordb."""
    found = {}
    for ppl in (each for each in ppls.values() if each.inspector):
        file_name = f"{model}{ppl.programs.suffix}"
        language = "stan" if ppl.programs.suffix == ".stan" else ppl.name
        places = (ppl.programs.parent / SOURCE / file_name, folder / language / file_name)
        for file, own_name in zip(filter(Path.is_file, places), (None, SOURCE), strict=False):
            program = Program(name, ppl.name, file, own_name)
            found[program.label] = program
    return found


def _unzipped(path: Path, kind: Any) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            return msgspec.convert(json.loads(archive.read(archive.namelist()[0])), kind)
    except FileNotFoundError:
        raise InputError(f"the clone of posteriordb lacks {path}") from None
    except (OSError, IndexError, ValueError, zipfile.BadZipFile, msgspec.ValidationError) as error:
        raise InputError(f"{path} is not a zipped JSON file as posteriordb writes it: {error}") from None


def _draws(path: Path) -> dict[str, Array]:
    """The file has, for each chain, the values of each scalar under a name such as "beta[1]"."""
    chains = _unzipped(path, list[dict[str, list[float]]])
    by_name: dict[str, dict[tuple[int, ...], Array]] = {}
    try:
        for scalar in chains[0]:
            parts = SCALAR.fullmatch(scalar)
            if parts is None:
                raise ValueError(f"{scalar!r} is not the name of a scalar")
            index = tuple(int(each) - 1 for each in re.findall(r"\d+", parts["indices"] or ""))
            by_name.setdefault(parts["name"], {})[index] = np.array([chain[scalar] for chain in chains])
        return {name: _assembled(scalars) for name, scalars in by_name.items()}
    except (IndexError, KeyError, ValueError) as error:
        raise InputError(f"{path} does not hold whole chains of whole variables: {error!r}") from None


def _assembled(scalars: dict[tuple[int, ...], Array]) -> Array:
    shape = tuple(last + 1 for last in max(scalars))
    stacked = np.stack([scalars[index] for index in np.ndindex(shape)], axis=-1)
    return stacked.reshape(*stacked.shape[:2], *shape)
