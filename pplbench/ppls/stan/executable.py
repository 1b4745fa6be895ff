"""Running a program that CmdStan has built, and reading what it writes."""

import json
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pplbench.core.split import Array
from pplbench.ppls.clocks import run_program
from pplbench.ppls.contract import Job
from pplbench.ppls.stan import source


def write_json(path: Path, values: Mapping[str, Any]) -> Path:
    path.write_text(json.dumps({key: np.asarray(value).tolist() for key, value in values.items()}))
    return path


class Executable:
    """The job's program with its data. Its files go in `folder`."""

    def __init__(self, job: Job, folder: Path) -> None:
        self._job, self.folder, self.output = job, folder, folder / "output.csv"
        data = self.write("data", job.data)
        self._files = ["data", f"file={data}", "output", f"file={self.output}", "sig_figs=17"]

    def write(self, name: str, values: Mapping[str, Any]) -> Path:
        return write_json(self.folder / f"{name}.json", values)

    def run(
        self, *arguments: str, refresh: int = 0, log: Path | None = None, diagnostics: Path | None = None
    ) -> None:
        """It prints its progress after every `refresh` iterations. `log` is a file for all that it prints."""
        command: list[str | Path] = [
            self._job.build / "model",
            *arguments,
            *self._files,
            f"refresh={refresh}",
        ]
        if diagnostics:
            command.append(f"diagnostic_file={diagnostics}")
        if log:
            command = ["sh", "-c", 'exec "$@" > "$0"', log, *command]
        complaints = self.folder / "complaints.txt"
        try:
            with complaints.open("wb") as file:
                run_program(command, stderr=file)
        except subprocess.CalledProcessError as error:
            said = complaints.read_text(errors="replace").strip()
            raise source.error(self._job.program, said or f"Stan ended with {error.returncode}") from None

    def log_density(self, point: Mapping[str, Any], jacobian: bool = False) -> float:
        self.run("log_prob", f"jacobian={jacobian:d}", f"constrained_params={self.write('point', point)}")
        return float(Csv(self.output).column("lp__")[0])


class Csv:
    def __init__(self, path: Path) -> None:
        self.text = path.read_text()
        header, *rows = (line for line in self.text.splitlines() if line and not line.startswith("#"))
        self._table = np.loadtxt(rows, delimiter=",", ndmin=2)
        self._places: dict[str, list[int]] = {}
        self.shapes: dict[str, tuple[int, ...]] = {}  # of the variables that have any element
        for place, label in enumerate(header.split(",")):
            name, *indices = label.split(".")
            self._places.setdefault(name, []).append(place)
            self.shapes[name] = tuple(int(each) for each in indices if each.isdecimal())  # the last is whole

    @property
    def first_values(self) -> Array:
        """The first row, without Stan's own columns."""
        of_stan = [places[0] for name, places in self._places.items() if name.endswith("__")]
        return np.delete(self._table[0], of_stan)

    def column(self, name: str) -> Array:
        """With shape (row, ...). Stan lists a variable's elements column by column."""
        return self._table[:, self._places[name]].reshape(-1, *self.shapes[name], order="F")

    def columns(self, names: Iterable[str]) -> dict[str, Array]:
        return {name: self.column(name) for name in names if name in self.shapes}
