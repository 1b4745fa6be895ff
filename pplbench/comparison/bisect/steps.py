"""Comparing one cell on any two sets of software, neither of which need be the installed one."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from pplbench.comparison.gate import Gate
from pplbench.comparison.options import GateOptions
from pplbench.core import software
from pplbench.core.comparison import Comparison
from pplbench.environments.interpreters import Interpreter
from pplbench.environments.plans import Plan
from pplbench.measure import fitting
from pplbench.measure.cell_setup import CellSetup
from pplbench.measure.installations import Installations
from pplbench.measure.measurer import Measurer
from pplbench.measure.options import MeasureOptions
from pplbench.metrics.table import Tolerances
from pplbench.runner.execution import Progress


@dataclass(frozen=True)
class StepComparer:
    installations: Installations
    setup: CellSetup
    options: MeasureOptions
    launches: int
    progress: Progress

    def imports(self) -> tuple[str, ...]:
        """What the cell's program needs beside its PPL. It takes a fit on the installed copy to tell."""
        installed = self.installations.find(self.setup.cell.ppl)
        assert installed is not None
        with tempfile.TemporaryDirectory(prefix="pplbench-") as folder:
            measurer = Measurer(self.installations, self.options, Path(folder))
            with measurer.inspected(self.setup, self.progress) as setup:
                fit = fitting.checked_fit(setup, measurer.execution(installed, self.progress))
        return software.imported(fit.software)

    def compare(
        self, old: Plan | Interpreter, new: Plan | Interpreter, tolerances: Tolerances, attempt: int
    ) -> Comparison:
        """Each attempt has seeds of its own.

        Raises BaselineError if `old` cannot be run, and InstallError or CellError if `new` cannot.
        """
        ppl = self.setup.cell.ppl
        settings = replace(self.setup.settings, seed=self.setup.settings.seed + attempt)
        setup = replace(self.setup, settings=settings, tolerances=tolerances)
        self.installations.baseline(ppl, new, self.progress)
        self.installations.define(ppl, "good", old)
        self.installations.define(ppl, "bad", new)
        # A build that was kept would not be timed.
        options = replace(self.options, keep_builds=tolerances["compile_s"] is None)
        with tempfile.TemporaryDirectory(prefix="pplbench-") as folder:
            measurer = Measurer(self.installations.with_candidate(ppl, "bad"), options, Path(folder))
            gate = Gate(
                measurer, GateOptions(against={ppl: "good"}, launches=self.launches, find_cause=False)
            )
            return gate.compare(setup, self.progress)[0]
