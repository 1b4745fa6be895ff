"""Comparing one cell on any two sets of software, neither of which need be the installed one."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pplbench.comparison.gate import Gate
from pplbench.comparison.options import GateOptions
from pplbench.comparison.profile.locate import located
from pplbench.comparison.side_by_side import SideBySide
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
        # A build that was kept would not be timed.
        with self._measurer(old, new, keep_builds=tolerances["compile_s"] is None) as measurer:
            options = GateOptions(against={ppl: "good"}, launches=self.launches, find_cause=False)
            return Gate(measurer, options).compare(setup, self.progress)[0]

    def locate(self, old: Plan | Interpreter, new: Plan | Interpreter, comparison: Comparison) -> Comparison:
        """Their comparison, with where its regression lies."""
        with (
            self._measurer(old, new, keep_builds=True) as measurer,
            measurer.inspected(self.setup, self.progress) as setup,
        ):
            installed = measurer.installations.find(setup.cell.ppl)
            assert installed is not None
            beside = SideBySide(measurer.installations, "good", find_cause=True)
            return located(
                comparison, setup, beside.executions(setup, measurer.execution(installed, self.progress))
            )

    @contextmanager
    def _measurer(
        self, old: Plan | Interpreter, new: Plan | Interpreter, keep_builds: bool
    ) -> Iterator[Measurer]:
        ppl, options = self.setup.cell.ppl, replace(self.options, keep_builds=keep_builds)
        self.installations.baseline(ppl, new, self.progress)
        self.installations.define(ppl, "good", old)
        self.installations.define(ppl, "bad", new)
        with tempfile.TemporaryDirectory(prefix="pplbench-") as folder:
            yield Measurer(self.installations.with_candidate(ppl, "bad"), options, Path(folder))
