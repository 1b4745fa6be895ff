"""The interpreters of a run: each PPL's own, and its baselines'."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from pplbench.catalogue import Catalogue
from pplbench.core.errors import CellError, InputError, InstallError
from pplbench.runner import baselines, discovery
from pplbench.runner.baselines import Plan
from pplbench.runner.execution import Progress
from pplbench.runner.interpreters import Interpreter


class Installations:
    """Each answer is worked out once, so that every cell meets the same software."""

    def __init__(
        self,
        catalogue: Catalogue,
        here: Path,
        pythons: Iterable[str] = (),
        julia: str | None = None,
        julia_project: str | None = None,
    ) -> None:
        """The last three are as the user wrote them, with paths relative to `here`. A Python is PPL=PATH."""
        self.catalogue, self._here = catalogue, here
        self._given = discovery.Given.read(catalogue.ppl, here, pythons, julia, julia_project)
        self._found: dict[str, Interpreter | None] = {}
        self._plans: dict[tuple[str, str], Plan | Interpreter] = {}
        self._baselines: dict[str, Interpreter | InstallError] = {}

    def find(self, ppl: str) -> Interpreter | None:
        if ppl not in self._found:
            self._found[ppl] = discovery.find(self.catalogue.ppl(ppl), self._given)
        return self._found[ppl]

    def why_missing(self, ppl: str) -> str | None:
        return None if self.find(ppl) else discovery.missing(ppl)

    def summary(self, ppl: str) -> str:
        interpreter = self.find(ppl)
        return interpreter.summary() if interpreter else discovery.missing(ppl)

    def plan(self, ppl: str, spec: str) -> Plan | Interpreter:
        """Read a baseline's SPEC, without installing anything. A bad one raises InputError."""
        if (ppl, spec) not in self._plans:
            if (candidate := self.find(ppl)) is None:
                raise InputError(f"{ppl} itself is not installed; run `pplbench install {ppl}`")
            try:
                self._plans[ppl, spec] = baselines.plan_spec(candidate, spec, self._here)
            except (InstallError, CellError) as error:
                raise InputError(str(error)) from None
        return self._plans[ppl, spec]

    def baseline(self, candidate: Interpreter, plan: Plan | Interpreter, progress: Progress) -> Interpreter:
        """Install the plan if need be. One that failed raises the same InstallError without another try."""
        if isinstance(plan, Interpreter):
            return plan
        key = repr((candidate, plan))
        if key not in self._baselines:
            try:
                self._baselines[key] = baselines.obtain(candidate, plan, progress)
            except InstallError as error:
                self._baselines[key] = error
        if isinstance(made := self._baselines[key], InstallError):
            raise made
        return made
