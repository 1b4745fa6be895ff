"""Comparing a cell with a baseline that can be run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pplbench.comparison import first_launch, regression, stopping
from pplbench.comparison.pair_launcher import PairLauncher, why_alternate
from pplbench.comparison.pair_launches import Pair
from pplbench.comparison.profile.locate import located
from pplbench.comparison.regression import Rules
from pplbench.core import software
from pplbench.core.comparison import PER_GRADIENT, Comparison, Method
from pplbench.core.errors import BaselineError, CellError, InstallError
from pplbench.core.fit import Chain, Fit
from pplbench.environments import baseline_folders
from pplbench.environments.interpreters import Interpreter
from pplbench.environments.plans import Plan
from pplbench.measure import fitting, scoring
from pplbench.measure.cell_setup import CellSetup
from pplbench.measure.installations import Installations
from pplbench.metrics.score import Result
from pplbench.metrics.table import Tolerances
from pplbench.runner import imports
from pplbench.runner.execution import Execution


@dataclass
class SideBySide:
    """Of one cell. If it makes the cell's own fit too, that is also the comparison's first launch."""

    installations: Installations
    name: str  # the baseline's SPEC, unless there is a plan
    find_cause: bool
    plan: Plan | None = None
    _first: Pair | BaselineError | CellError | None = None

    def fit(self, setup: CellSetup, candidate: Execution) -> Fit:
        """Whatever goes wrong apart from the candidate's own fit is left for `compare` to raise."""
        plan = self._plan(setup.cell.ppl)
        needs_imports = (
            isinstance(plan, Plan) and plan.installs_everything and imports.are_recorded(setup.task)
        )
        if first_launch.is_possible(setup) and not needs_imports:
            try:
                fit, self._first = first_launch.run(setup, self.executions(setup, candidate))
                return fit
            except BaselineError as error:
                self._first = error
        return fitting.checked_fit(setup, candidate)

    def compare(self, setup: CellSetup, result: Result, candidate: Execution, rules: Rules) -> Comparison:
        """`result` is of the candidate alone. Raises BaselineError if the baseline cannot be made or run."""
        executions = self.executions(setup, candidate, software.imported(result.fit.software))
        if isinstance(self._first, Exception):
            raise self._first
        unused = self._on_unused(setup.cell.ppl, result.fit) if imports.are_recorded(setup.task) else ()
        notes = why_alternate(setup, result.fit)
        method: Method = "alternating" if notes else "side by side"
        launch = PairLauncher(setup, result, executions, method, rules, self._first)
        count, changes = stopping.in_pairs(launch, method, rules)
        old, new = (each.interpreter for each in executions)
        for interpreter in (old, new):
            baseline_folders.keep(interpreter.overlay.folder)
        if "off_cpu" not in changes and rules.tolerances["off_cpu"] is not None:
            notes += ("time off the CPU could not be measured, so a new wait would be missed",)
        notes += unused
        packages = software.changed_packages(old.software, new.including(old.imports).software)
        packages |= software.changed_toolchain(old.toolchain, new.toolchain)
        comparison = Comparison(self.name, method, count, changes, packages, notes)
        if setup.workload.has_draws:
            comparison = _with_posteriors(comparison, launch, *launch.chains)
        if not self.find_cause:
            return comparison
        if PER_GRADIENT in regression.regressed(changes):
            comparison = _with_gradient(comparison, launch)
        return located(comparison, setup, executions)

    def identity(self, ppl: str, result: Result) -> object:
        """What the baseline is now. One that was given by its path may have changed since an earlier run."""
        if not isinstance(plan := self._plan(ppl), Interpreter):
            return plan
        try:
            plan = plan.including(software.imported(result.fit.software))
            return plan.place, plan.software, plan.toolchain, plan.overlay
        except CellError as error:
            raise BaselineError(str(error)) from None

    def _plan(self, ppl: str) -> Plan | Interpreter:
        return self.plan or self.installations.plan(ppl, self.name)

    def _on_unused(self, ppl: str, fit: Fit) -> tuple[str, ...]:
        """A note on what the SPEC names in vain. Raises BaselineError if that is all that it names."""
        if self.plan or not isinstance(plan := self._plan(ppl), Plan) or plan.pins:
            return ()
        if not (unused := [name for name in plan.imports if name not in fit.software]):
            return ()
        note = f"the program does not import the installed {', '.join(unused)}"
        if len(unused) == len((*plan.requirements, *plan.commits, *plan.programs)):
            raise BaselineError(f"{note}; if a copy lies beside the program, move the program away from it")
        return (note,)

    def executions(
        self, setup: CellSetup, candidate: Execution, imported: Sequence[str] = ()
    ) -> list[Execution]:
        """The baseline's, and then the candidate's. `imported` is what the candidate's program needed."""
        plan = self._plan(setup.cell.ppl)
        if isinstance(plan, Plan) and plan.installs_everything:
            plan = replace(plan, imports=(*plan.imports, *imported))
        try:
            baseline = self.installations.baseline(setup.cell.ppl, plan, candidate.progress)
            baseline = baseline.including(imported)
            _ = baseline.software, baseline.toolchain
        except (InstallError, CellError) as error:
            raise BaselineError(str(error)) from None
        sides = baseline, candidate.interpreter.including(imported)
        return [replace(candidate, interpreter=each) for each in sides]


def _with_posteriors(
    comparison: Comparison, launch: PairLauncher, old: Sequence[Chain], new: Sequence[Chain]
) -> Comparison:
    """Of the chains of all launches together."""
    setup, result = launch.setup, launch.result
    if not all(map(scoring.same_draws, old, new)):
        # A few chains may all have found one mode by luck. More make that show as a large error.
        new = [*{chain.seed: chain for chain in (*result.fit.chains, *new)}.values()]
    before, after = (scoring.posterior_of(setup, side) for side in (old, new))
    right = result.reference.posterior if result.reference else {}
    fits = len(old) if setup.settings.kind.is_approximation else None
    return regression.with_posteriors(comparison, before, after, right, fits, launch.rules)


def _with_gradient(comparison: Comparison, of_sampler: PairLauncher) -> Comparison:
    """Compare the model's gradient alone. That only explains the verdict, so it cannot fail the cell."""
    if (setup := of_sampler.setup.of_gradient()) is None:
        return comparison
    tolerances = Tolerances.only(PER_GRADIENT, comparison.changes[PER_GRADIENT].tolerance)
    rules, report = Rules(tolerances, 1, of_sampler.rules.launches), of_sampler.executions[-1].progress
    executions = [
        replace(each, progress=lambda stage: report(f"the gradient alone, {stage}"))
        for each in of_sampler.executions
    ]
    try:
        launch = PairLauncher(setup, of_sampler.result, executions, comparison.method, rules)
        changes = stopping.in_pairs(launch, comparison.method, rules).changes
    except (BaselineError, CellError) as error:
        note = f"the gradient could not be timed alone: {str(error).splitlines()[0]}"
        return replace(comparison, notes=(*comparison.notes, note))
    return replace(comparison, gradient=changes[PER_GRADIENT])
