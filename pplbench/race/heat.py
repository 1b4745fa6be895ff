"""A heat: one new process of one way, which makes a first call and a repeated one."""

from dataclasses import replace

from pplbench.core.fit import Fit
from pplbench.environments import baseline_folders
from pplbench.measure import fitting
from pplbench.measure.cell_setup import CellSetup
from pplbench.runner import launches
from pplbench.runner.execution import Execution
from pplbench.workloads.call import CallSession

CALLS = 2


class _LaterHeat(CallSession):
    """Its calls have about the right length, so it need not learn how much of one is sampling."""

    def finish(self, yardstick_s: float | None) -> Fit:
        return self._with_later_chains(super().finish(yardstick_s))


class _FirstHeat(_LaterHeat):
    def finish(self, yardstick_s: float | None) -> Fit:
        return replace(super().finish(yardstick_s), short_call=self._short_call())


def fit(setup: CellSetup, execution: Execution, number: int, checks_program: bool) -> Fit:
    """`number` counts the way's earlier heats."""
    task = replace(setup.task, session=_LaterHeat if number else _FirstHeat)
    check = fitting.equivalence_check(setup.problem, task) if checks_program else None
    [made] = launches.fit(task, [execution], setup.seeds(number, CALLS), check)
    baseline_folders.keep(execution.interpreter.overlay.folder)
    return fitting.with_checked_draws(setup, made)
