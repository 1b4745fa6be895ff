"""Comparing a cell with a saved result: by its stored figures, or with its software installed again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pplbench.comparison import regression, stopping
from pplbench.comparison.pair_launcher import require_whole
from pplbench.comparison.profile.locate import located
from pplbench.comparison.regression import Rules
from pplbench.comparison.side_by_side import SideBySide
from pplbench.comparison.stopping import Launcher
from pplbench.core import software
from pplbench.core.comparison import Comparison
from pplbench.core.errors import BaselineError, CellError, InstallError
from pplbench.environments import plans
from pplbench.measure import fitting, scoring
from pplbench.measure.cell_setup import CellSetup
from pplbench.measure.installations import Installations
from pplbench.metrics.launch import Launch
from pplbench.metrics.score import Result
from pplbench.record.entry import Entry
from pplbench.record.saved_runs import SavedCell
from pplbench.runner import launches
from pplbench.runner.execution import Execution


def by_figures(
    saved: SavedCell,
    new: Entry,
    rules: Rules,
    again: Launcher[Launch] | None = None,
    notes: Sequence[str] = (),
) -> Comparison:
    """`again` measures the candidate once more, where that can be done."""
    old, noise, notes = saved.entry, rules.tolerances["machine_noise"], [*_on_hardware(saved, new), *notes]
    if old.hardware != new.hardware:
        noise, notes = None, [*notes, "times and memory from other hardware are not judged"]
    if old.fingerprint != new.fingerprint:
        notes.append("the program was edited since")
    if unknown := software.unknown(old.software, new.software):
        notes.append(f"only one of the two runs lists {', '.join(unknown)}")
    count, changes = stopping.against_stored(old.launch, new.launch, again, noise, rules)
    packages = software.changed_packages(old.software, new.software)
    packages |= software.changed_toolchain(old.toolchain, new.toolchain)
    comparison = Comparison(saved.run, "stored", count, changes, packages, tuple(notes))
    right = new.reference.posterior if new.reference else {}
    fits = len(old.chains) if new.is_approximation else None
    return regression.with_posteriors(comparison, old.posterior, new.posterior, right, fits, rules)


@dataclass(frozen=True)
class AgainstSaved:
    """Of a cell that has just been measured, and can be again."""

    installations: Installations
    saved: SavedCell
    new: Entry
    rebuild: bool
    find_cause: bool

    def identity(self, _ppl: str, _result: Result) -> object:
        return self.saved, self.rebuild

    def compare(self, setup: CellSetup, result: Result, candidate: Execution, rules: Rules) -> Comparison:
        """If its software differs and can be rebuilt, run both sides. Otherwise use its stored figures."""
        old, new = self.saved.entry, self.new
        rebuilt, notes = None, []
        if self.rebuild and software.changed_packages(old.software, new.software):
            try:
                rebuilt = self._rebuilt(setup, result, candidate, rules)
            except (InstallError, BaselineError) as error:
                notes.append(f"the baseline could not be rebuilt: {error}")
        # A record sets no variables and holds no program, so only its own figures show what those did.
        # The same goes for a package that the rebuild left as it is today.
        flags = software.changed_toolchain(old.toolchain, new.toolchain)
        unlisted = [name for name in new.software if name not in old.software]
        unmatched = [name for name in (*flags, *unlisted) if not rebuilt or name not in rebuilt.packages]
        unmatched += ["program"] * (old.fingerprint != new.fingerprint)
        if rebuilt and (rebuilt.regressed or not unmatched):
            return _ranked(rebuilt)
        comparison = by_figures(self.saved, new, rules, _launcher(setup, result, candidate), notes)
        if rebuilt and not comparison.regressed:
            note = f"both sides had today's {' and '.join(unmatched)}, unlike the saved run"
            return _ranked(replace(rebuilt, notes=(*rebuilt.notes, note)), comparison)
        return _ranked(located(comparison, setup, [candidate]) if self.find_cause else comparison)

    def _rebuilt(self, setup: CellSetup, result: Result, candidate: Execution, rules: Rules) -> Comparison:
        old, notes = self.saved.entry.software, _on_hardware(self.saved, self.new)
        plan = plans.plan_record(candidate.interpreter, old)
        side_by_side = SideBySide(self.installations, self.saved.run, self.find_cause, plan)
        comparison = side_by_side.compare(setup, result, candidate, rules)
        python = software.changed_packages(old, self.new.software).get("python")
        if python and "python" not in comparison.packages:
            notes.append(f"it had Python {python[0]}, but both sides ran on today's")
        return replace(comparison, notes=(*notes, *comparison.notes))


def _on_hardware(saved: SavedCell, new: Entry) -> list[str]:
    old = saved.entry.hardware
    return [] if old == new.hardware else [f"the hardware changed from {old} to {new.hardware}"]


def _launcher(setup: CellSetup, result: Result, candidate: Execution) -> Launcher[Launch]:
    again = replace(candidate, progress=lambda stage: candidate.progress(f"again, {stage}"))

    def launch(done: int, doubted: set[str]) -> Launch:
        with launches.building([again], anew="compile_s" in doubted) as [execution]:
            # With the proof, since the stored peak memory includes that.
            fit = fitting.checked_fit(setup, execution, done)
        if fit.build != "cold":  # another cell's build is the same figure again, and no new measurement
            fit = replace(fit, compile_cpu_s=None)
        [scored] = scoring.launches_of(setup, [fit], result.reference)
        require_whole(setup, result, fit, scored, CellError)
        return scored

    return launch


def _ranked(comparison: Comparison, *others: Comparison) -> Comparison:
    """Says whether it beats the saved result. The others were made against that too."""
    is_no_worse = all(map(regression.is_no_worse, (comparison, *others)))
    return replace(comparison, beats_saved=comparison.verdict == "improved" and is_no_worse)
