"""The interpreters of a run: each PPL's own, and its baselines'."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from pathlib import Path

from pplbench.catalogue import Catalogue
from pplbench.core.errors import CellError, InputError, InstallError
from pplbench.core.option_names import option
from pplbench.core.software import Package
from pplbench.environments import baselines, discovery, plans
from pplbench.environments.interpreters import Interpreter
from pplbench.environments.plans import Plan
from pplbench.runner.execution import Progress, silent
from pplbench.runner.process import require_import

INSTALLED = "the installed copy"  # as a SPEC: what a candidate is compared with, unless another is named


class Installations:
    """Each answer is worked out once, so that every cell meets the same software."""

    def __init__(
        self,
        catalogue: Catalogue,
        here: Path,
        pythons: Iterable[str] = (),
        julia: str | None = None,
        julia_project: str | None = None,
        candidates: Mapping[str, str] | None = None,
    ) -> None:
        """The last four are as the user wrote them, with paths relative to `here`.

        A Python is PPL=PATH. `candidates` has, by PPL, the SPEC of what runs in place of the installed copy.
        """
        self.candidates = candidates or {}
        self.catalogue, self._here = catalogue, here
        self._given = discovery.Given.read(catalogue.ppl, here, pythons, julia, julia_project)
        self._found: dict[str, Interpreter | None] = {}
        self._plans: dict[tuple[str, str], Plan | Interpreter] = {}
        self._baselines: dict[str, Interpreter | InstallError] = {}

    def find(self, ppl: str) -> Interpreter | None:
        """The one that runs a PPL's cells. A candidate is installed now, or raises CellError."""
        installed = self._installed(ppl)
        if installed is None or ppl not in self.candidates:
            return installed
        try:
            return self.baseline(ppl, self.plan(ppl, self.candidates[ppl]), silent)
        except InstallError as error:
            raise CellError(f"{option('candidate')} {ppl}: {error}") from None

    def software(self, ppl: str) -> dict[str, Package] | None:
        """What runs a PPL's cells, if that can be told."""
        try:
            interpreter = self.find(ppl)
            return dict(interpreter.software) if interpreter else None
        except CellError:
            return None

    def _installed(self, ppl: str) -> Interpreter | None:
        if ppl not in self._found:
            self._found[ppl] = discovery.find(self.catalogue.ppl(ppl), self._given)
        return self._found[ppl]

    def include(self, ppl: str, names: Iterable[str]) -> Interpreter:
        """From now on these distributions count as the installed copy's software. Returns that copy."""
        installed = self._installed(ppl)
        assert installed is not None
        self._found[ppl] = installed = installed.including(names)
        return installed

    def why_missing(self, ppl: str) -> str | None:
        return None if self._installed(ppl) else discovery.missing(ppl)

    def summary(self, ppl: str) -> str:
        if (interpreter := self._installed(ppl)) is None:
            return discovery.missing(ppl)
        spec = self.candidates.get(ppl)
        return f"the candidate {spec}, over {interpreter.summary()}" if spec else interpreter.summary()

    def plan(self, ppl: str, spec: str) -> Plan | Interpreter:
        """Read a baseline's SPEC, without installing anything. A bad one raises InputError."""
        if (ppl, spec) not in self._plans:
            if (candidate := self._installed(ppl)) is None:
                raise InputError(f"{ppl} itself is not installed; run `pplbench install {ppl}`")
            try:
                self._plans[ppl, spec] = (
                    candidate if spec == INSTALLED else plans.plan_spec(candidate, spec, self._here)
                )
            except (InstallError, CellError) as error:
                raise InputError(str(error)) from None
        return self._plans[ppl, spec]

    def define(self, ppl: str, spec: str, plan: Plan | Interpreter) -> None:
        """Let `spec` stand for a plan that was not read from a SPEC."""
        self._plans[ppl, spec] = plan

    def with_candidate(self, ppl: str, spec: str) -> Installations:
        """The same interpreters and plans, but this SPEC runs in place of the installed copy."""
        other = copy.copy(self)
        other.candidates = {**self.candidates, ppl: spec}
        return other

    def baseline(self, ppl: str, plan: Plan | Interpreter, progress: Progress) -> Interpreter:
        """Install the plan if need be. One that failed raises the same InstallError without another try."""
        if isinstance(plan, Interpreter):
            return plan
        candidate = self._installed(ppl)
        assert candidate is not None
        key = repr((candidate, plan, plan.imports))
        if key not in self._baselines:
            try:
                self._baselines[key] = baselines.obtain(candidate, plan, progress, require_import)
            except InstallError as error:
                self._baselines[key] = error
        if isinstance(made := self._baselines[key], InstallError):
            raise made
        return made
