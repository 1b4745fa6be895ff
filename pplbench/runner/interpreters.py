"""Which interpreter runs a PPL, and how to start it."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from pplbench import ppls
from pplbench.core.errors import CellError, InputError, require_known
from pplbench.core.software import Package, Software
from pplbench.ppls.spec import PPL
from pplbench.runner import managed
from pplbench.runner.checkouts import Checkout, digest_of_sources

LAUNCHER = Path(__file__).with_name("launch.py")
DESCRIBE_TIMEOUT_S = 60
PROGRAMS = ("python", "cmdstan")  # the packages that come from conda-forge, and not from PyPI
ONE_THREAD = (
    "MKL_NUM_THREADS",
    "NPROC",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "PJRT_NPROC",
    "STAN_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


@dataclass(frozen=True)
class Layer:
    """What a baseline puts over the candidate's environment."""

    folder: Path | None = None
    cmdstan: Path | None = None
    commits: Mapping[str, str] = field(default_factory=dict)  # of the packages in it that came from git


@dataclass(frozen=True)
class Interpreter:
    ppl: PPL
    python: Path
    source: Literal["given", "running", "managed"]
    layer: Layer = field(default_factory=Layer)

    def command(self, module: str, *arguments: str) -> list[str]:
        return [str(self.python), "-u", str(LAUNCHER), module, *arguments]

    def variables(self) -> dict[str, str]:
        variables = {**os.environ, **dict.fromkeys(ONE_THREAD, "1")}
        path = [str(self.layer.folder / "libraries")] if self.layer.folder else []
        if self.source == "running":
            # The child must find the very copy of the PPL that was found here.
            path += [str(Path(entry).absolute()) for entry in sys.path]
        else:
            variables.pop("PYTHONHOME", None)
        if self.source == "managed":
            variables["PYTHONNOUSERSITE"] = "1"
        if self.layer.cmdstan:
            variables["CMDSTAN"] = str(self.layer.cmdstan)
        return {**variables, "PYTHONPATH": os.pathsep.join(path)}

    @property
    def kept_builds(self) -> Path | None:
        """Only what pplbench installed keeps builds: anything else may have been edited since."""
        if self.layer.folder:
            own = self.layer.cmdstan and self.layer.cmdstan.is_relative_to(self.layer.folder)
            return self.layer.folder / "builds" if self.source == "managed" or own else None
        return self.python.parent.parent / "builds" if self.source == "managed" else None

    @cached_property
    def described(self) -> dict[str, dict[str, str]]:
        """What `describe.py` prints there."""
        ppl = self.ppl
        command = self.command("describe", ppl.more_packages or "", ppl.module or "", *ppl.packages)
        try:
            done = subprocess.run(
                command, env=self.variables(), capture_output=True, text=True, timeout=DESCRIBE_TIMEOUT_S
            )
            described: dict[str, dict[str, str]] = json.loads(done.stdout.strip().rpartition("\n")[2])
        except (OSError, subprocess.TimeoutExpired) as error:
            raise CellError(f"cannot run {self.python}: {error}") from None
        except json.JSONDecodeError:
            reason = done.stderr.strip().rpartition("\n")[2] or "it does not answer as Python would"
            raise CellError(f"cannot use {self.python} for {self.ppl.name}: {reason}") from None
        return described

    @property
    def versions(self) -> dict[str, str]:
        names = [name for name in (*self.ppl.packages, "python") if name in self.described]
        return {name: self.described[name]["version"] for name in names}

    @property
    def own_package(self) -> str:
        return next(iter(self.versions))

    @property
    def cmdstan(self) -> Path | None:
        return Path(self.described["cmdstan"]["home"]) if "cmdstan" in self.described else None

    def conda_prefix(self, program: str) -> Path | None:
        """Where one of the `PROGRAMS` is, if it came from conda."""
        path = self.cmdstan if program == "cmdstan" else self.python
        return path.parent.parent if path and (path.parent.parent / "conda-meta").is_dir() else None

    def checkout(self, name: str) -> Checkout | None:
        """The repository that a package runs from, or was installed from."""
        found = self.described.get(name, {})
        folder = found.get("folder") or found.get("home") or found.get("built_from")
        return Checkout.holding(Path(folder)) if folder else None

    @cached_property
    def software(self) -> Software:
        return {name: self._package(name, found) for name, found in sorted(self.described.items())}

    def _package(self, name: str, found: Mapping[str, str]) -> Package:
        if name in self.layer.commits:
            return Package(found["version"], self.layer.commits[name])
        if ("folder" in found or "home" in found) and (checkout := self.checkout(name)):
            return Package(found["version"], checkout.commit(), checkout.edits())
        if "folder" in found:
            return Package(found["version"], edits=digest_of_sources(Path(found["folder"])))
        return Package(found["version"], found.get("commit"), found.get("digest"))

    def summary(self) -> str:
        try:
            versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        except CellError as error:
            return str(error)
        return f"{versions} ({self.source}: {self.python})"


def find(ppl: PPL, given: Path | None = None) -> Interpreter | None:
    if given:
        return Interpreter(ppl, given, "given")
    if ppl.is_here():
        return Interpreter(ppl, Path(sys.executable), "running")
    if python := managed.python(ppl.name):
        return Interpreter(ppl, python, "managed")
    return None


def missing(name: str) -> str:
    return f"{name} is not installed; run `pplbench install {name}`"


def parse_given(entry: str, here: Path) -> tuple[str, Path]:
    name, _, text = entry.partition("=")
    if not text:
        raise InputError(f"--ppl-python takes PPL=PATH, not {entry!r}")
    require_known("PPL", name, ppls.REGISTRY)
    return name, locate(text, here, "--ppl-python")


def locate(text: str, here: Path, option: str) -> Path:
    # Links are not followed: a virtual environment's python is a link out of it.
    found = shutil.which(here / Path(text).expanduser() if os.sep in text else text)
    if found is None:
        raise InputError(f"{option}: {text} is not a program; give the path of the python executable")
    return Path(found).absolute()
