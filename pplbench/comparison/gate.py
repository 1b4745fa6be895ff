"""The regression gate: measure a cell, compare it with its baseline, and say what follows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial

from pplbench.checks.outcome import Measured, Outcome
from pplbench.comparison.options import GateOptions
from pplbench.comparison.regression import Rules
from pplbench.comparison.side_by_side import SideBySide
from pplbench.comparison.stored import AgainstSaved
from pplbench.core.comparison import Comparison, NotCompared
from pplbench.core.errors import BaselineError, CellError
from pplbench.core.failure import NO_BASELINE, Failure
from pplbench.core.files import digest
from pplbench.core.option_names import option
from pplbench.measure import fitting
from pplbench.measure.cell_setup import CellSetup
from pplbench.measure.checkpoints import Checkpoint
from pplbench.measure.measurer import Measurer
from pplbench.metrics.score import Result
from pplbench.record import encoding
from pplbench.record.entry_parts import Machine
from pplbench.record.saved_runs import SavedCell, SavedRuns
from pplbench.runner.execution import Progress, silent

# The caller's own rule. From a saved cell's `stats`, what it holds against the new result.
StatsRule = Callable[[Mapping[str, object]], Sequence[Failure]]


@dataclass(frozen=True)
class Gate:
    measurer: Measurer
    options: GateOptions
    explain: Callable[[Comparison], str] = str  # words a regression's failure
    cells: int = 1  # in the whole run, which shares one chance of a false alarm
    saved_runs: SavedRuns | None = None
    machine: Machine | None = None  # this one; needed with saved runs
    stats_rule: StatsRule = lambda _stats: ()

    def run(
        self,
        setup: CellSetup,
        progress: Progress = silent,
        on_measured: Callable[[Measured], Measured] = lambda measured: measured,
        on_checkpoint: Callable[[Checkpoint], None] = lambda _checkpoint: None,
    ) -> Outcome:
        """`on_measured` sees the cell's own outcome before it is compared, and may add to it."""
        spec = self.options.against.get(setup.cell.ppl)
        beside = SideBySide(self.measurer.installations, spec, self.options.find_cause) if spec else None
        outcome, checkpoint = self.measurer.measure(
            setup, progress, beside.fit if beside else fitting.checked_fit
        )
        on_checkpoint(checkpoint)
        if not isinstance(outcome, Measured):
            return outcome
        measured = on_measured(replace(outcome, is_accepted=self._accepts(setup)))
        if measured.has_broken_draws or not (self.options.against or self.saved_runs):
            return measured
        saved = self._saved(setup, measured)
        baseline = (
            beside
            or saved
            or NotCompared("no baseline", f"{option('against')} does not name {setup.cell.ppl}")
        )
        comparison, failures = self._compared(setup, measured.result, baseline, checkpoint, progress)
        return self._judged(setup, measured.with_failures(failures), comparison, saved)

    def compare(self, setup: CellSetup, progress: Progress = silent) -> tuple[Comparison, Measured]:
        """Raises BaselineError if the baseline cannot be run, and CellError if the candidate cannot."""
        outcome = self.run(setup, progress)
        if isinstance(outcome, Measured) and (comparison := outcome.comparison):
            if isinstance(comparison, Comparison):
                return comparison, outcome
            if outcome.failures[-1].check == NO_BASELINE:
                raise BaselineError(comparison.reason)
        raise CellError("\n".join(failure.message for failure in outcome.failures))

    def _saved(self, setup: CellSetup, measured: Measured) -> AgainstSaved | NotCompared | None:
        if self.saved_runs is None:
            return None
        assert self.machine is not None
        new = encoding.of_outcome(measured, self.machine)
        new.test = setup.test or ""
        if not isinstance(saved := self.saved_runs.baseline(new), SavedCell):
            return saved
        return AgainstSaved(
            self.measurer.installations, saved, new, self.options.rebuild, self.options.find_cause
        )

    def _compared(
        self,
        setup: CellSetup,
        result: Result,
        baseline: SideBySide | AgainstSaved | NotCompared,
        checkpoint: Checkpoint,
        progress: Progress,
    ) -> tuple[Comparison | NotCompared, list[Failure]]:
        """With a failure, if a comparison that had to be made was not."""
        if isinstance(baseline, NotCompared):
            return baseline, self._if_required(f"nothing to compare with: {baseline.reason}")
        measurer, ppl = self.measurer, setup.cell.ppl
        rules = Rules(setup.tolerances, self.cells, self.options.launches)
        try:
            candidate = measurer.installations.find(ppl)
            assert candidate is not None
            with measurer.inspected(setup, progress) as setup, measurer.one_thread():
                compare = partial(
                    baseline.compare, setup, result, measurer.execution(candidate, progress), rules
                )
                comparison = checkpoint.comparison(digest(baseline.identity(ppl, result), rules), compare)
        except BaselineError as error:
            failure = Failure(NO_BASELINE, f"the baseline of {option('against')} could not be run: {error}")
            return NotCompared("no baseline", str(error)), [failure]
        except CellError as error:
            failure = Failure("comparison", f"it failed when it was measured again: {error}")
            return NotCompared("no baseline", "it could not be measured again"), [failure]
        if isinstance(baseline, AgainstSaved) and comparison.method == "stored":
            old = baseline.saved.entry.hardware
            if old != baseline.new.hardware:
                return comparison, self._if_required(
                    f"its time was not judged, since {comparison.baseline} ran on {old}"
                )
        return comparison, []

    def _if_required(self, reason: str) -> list[Failure]:
        return [Failure(NO_BASELINE, reason)] if self.options.require_baseline else []

    def _judged(
        self,
        setup: CellSetup,
        measured: Measured,
        comparison: Comparison | NotCompared,
        saved: AgainstSaved | NotCompared | None,
    ) -> Measured:
        """With the comparison, and with what that holds against the cell unless the user has accepted it."""
        figures = saved.saved.figures if isinstance(saved, AgainstSaved) else None
        objections = list(self.stats_rule(figures.stats) if figures else ())
        lacks_saved = isinstance(comparison, NotCompared) and comparison.had_saved_runs
        accepted = (comparison.regressed or bool(objections) or lacks_saved) and measured.is_accepted
        if isinstance(comparison, Comparison):
            comparison = replace(comparison, warn_only=self.options.warn_only)
            if comparison.regressed and not comparison.warn_only:
                objections.insert(0, Failure("regression", self.explain(comparison)))
        comparison = replace(comparison, stored=figures, accepted=accepted)
        return replace(measured, comparison=comparison).with_failures([] if accepted else objections)

    def _accepts(self, setup: CellSetup) -> bool:
        cells = (setup.cell, setup.cell.with_seed(None))
        names = [each.name for cell in cells for each in (cell, cell.owned_by(setup.test or ""))]
        return any(name == each or fnmatchcase(name, each) for name in names for each in self.options.accept)
