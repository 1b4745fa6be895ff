"""Which interpreter runs a PPL, and how to start it."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pplbench import ppls
from pplbench.core.errors import CellError, InputError, require_known
from pplbench.ppls.spec import PPL
from pplbench.runner import managed

LAUNCHER = Path(__file__).with_name("launch.py")
DESCRIBE_TIMEOUT_S = 60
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
class Interpreter:
    ppl: PPL
    python: Path
    source: Literal["given", "running", "managed"]

    def command(self, module: str, *arguments: str) -> list[str]:
        return [str(self.python), "-u", str(LAUNCHER), module, *arguments]

    def variables(self) -> dict[str, str]:
        variables = {**os.environ, **dict.fromkeys(ONE_THREAD, "1")}
        if self.source == "running":
            # The child must find the very copy of the PPL that was found here.
            return {**variables, "PYTHONPATH": os.pathsep.join(str(Path(p).absolute()) for p in sys.path)}
        for name in ("PYTHONPATH", "PYTHONHOME"):
            variables.pop(name, None)
        if self.source == "managed":
            variables["PYTHONNOUSERSITE"] = "1"
        return variables

    @property
    def kept_builds(self) -> Path | None:
        """Only a managed environment keeps builds: any other may have been edited since."""
        return self.python.parent.parent / "builds" if self.source == "managed" else None

    @cached_property
    def versions(self) -> dict[str, str]:
        command = self.command("describe", self.ppl.more_versions or "", *self.ppl.packages)
        try:
            done = subprocess.run(
                command, env=self.variables(), capture_output=True, text=True, timeout=DESCRIBE_TIMEOUT_S
            )
            versions: dict[str, str] = json.loads(done.stdout.strip().rpartition("\n")[2])
        except (OSError, subprocess.TimeoutExpired) as error:
            raise CellError(f"cannot run {self.python}: {error}") from None
        except json.JSONDecodeError:
            reason = done.stderr.strip().rpartition("\n")[2] or "it does not answer as Python would"
            raise CellError(f"cannot use {self.python} for {self.ppl.name}: {reason}") from None
        return versions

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
    # Links are not followed: a virtual environment's python is a link out of it.
    found = shutil.which(here / Path(text).expanduser() if os.sep in text else text)
    if found is None:
        raise InputError(f"--ppl-python: {text} is not a program; give the path of the python executable")
    return name, Path(found).absolute()
