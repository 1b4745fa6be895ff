"""Running a race: which way has the next heat, and what its result means."""

import itertools
import math
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pplbench.checks import posteriors
from pplbench.checks.outcome import Measured
from pplbench.core.errors import InstallError
from pplbench.core.files import has_files
from pplbench.core.fit import Fit
from pplbench.environments.plans import Plan
from pplbench.measure.cell_setup import CellSetup
from pplbench.measure.installations import Installations
from pplbench.measure.measurer import Measurer
from pplbench.measure.options import MeasureOptions
from pplbench.metrics import shared_core, time_to_ess
from pplbench.ppls.spec import package_name
from pplbench.problems.problem import Problem
from pplbench.problems.user_programs.inspect_programs import ProblemInspection
from pplbench.race import heat
from pplbench.race.entrants import TIER, Entrant, entrants
from pplbench.race.standings import WAITS, Standings, WayResult, Ways
from pplbench.runner.execution import Execution, Progress
from pplbench.runner.process import TIMED_OUT

SPARE_DRAWS, FEWEST_DRAWS = 1.15, 100  # since the ESS differs from fit to fit
LEAST_LIMIT_S, LIMIT = 60, 3  # a first heat may take so many times what a quick one needs
DISAGREEMENT_P = 0.001  # the chance that right ways disagree, in one race


@dataclass(eq=False)
class _Lane:
    """What a way keeps from heat to heat."""

    setup: CellSetup
    requires: Sequence[str]
    result: WayResult
    caches: Path  # shared with the ways that have the same build
    heats: int = 0


class Race:
    def __init__(
        self,
        installations: Installations,
        problem: Problem,
        cores: int,
        folder: Path,
        say: Callable[[str], None],
        progress: Progress,
    ) -> None:
        """`say` gets a line after each heat."""
        self._installations, self._folder, self._say, self._progress = installations, folder, say, progress
        self._problem, self._cores, self._shared_cores = problem, cores, False
        self._filled: dict[
            Path, _Lane
        ] = {}  # each folder of caches that is whole, with the lane that made it
        self._checked: set[object] = set()  # what has been shown to be the problem's program
        self._inspections: dict[str, ProblemInspection] = {}
        self._lanes = [
            _Lane(each.setup, each.requires, _unmeasured(each, not place), folder / f"caches-{each.build}")
            for place, each in enumerate(entrants(installations.catalogue, problem, cores))
        ]
        self._results = [lane.result for lane in self._lanes]

    def run(self) -> Ways:
        """If it is interrupted, it returns what is known."""
        is_complete = True
        try:
            # The children that inspect the programs then serve all the heats.
            with self._measurer_on(self._installations).inspection(self._problem, self._progress):
                for lane in self._lanes:
                    self._heat(lane, "warm")
                self._drop_those_that_disagree()
                # The likely winners go first, since their times may spare the others a heat.
                lanes = sorted(self._lanes, key=lambda lane: lane.result.seconds_to_ess or math.inf)
                while sum(map(self._next_heat, lanes)):
                    pass
        except KeyboardInterrupt:
            is_complete = False
            self._drop_those_that_disagree()
        ess, programs = self._lanes[0].setup.settings.ess, self._problem.user_programs
        shared = programs.shared if programs else ()
        return Ways(
            self._results, self._problem.name, self._cores, ess, is_complete, self._shared_cores, shared
        )

    def _next_heat(self, lane: _Lane) -> bool:
        """Run one, if the way needs any. Every heat also times a repeat, and a warm one costs least."""
        needed = [wait for wait in WAITS if Standings(self._results, wait).needs_more(lane.result)]
        if needed:
            firsts = [wait for wait in ("warm", "cold") if wait in needed] or ["warm"]
            if lane.heats == 1 and lane.setup.settings.compilation == "cached":
                firsts = ["cold"]  # what it cached was for another number of draws
            self._heat(lane, min(firsts, key=lambda wait: len(lane.result.times[wait])))
        return bool(needed)

    def _heat(self, lane: _Lane, wait: str) -> None:
        """It is a cold one if nothing has filled the lane's caches."""
        result, builder = lane.result, self._filled.pop(lane.caches, None)
        if wait == "cold" or builder is None:
            wait, builder = "cold", lane
            shutil.rmtree(lane.caches, ignore_errors=True)
            lane.caches.mkdir()
        limit_s = math.inf if lane.heats else self._limit_s(lane)

        def fit(setup: CellSetup, execution: Execution) -> Fit:
            # Where the PPL builds nothing, every way is checked by the same code.
            made_of = (setup.cell.label, result.packages, setup.ppl.needs_build and lane.caches)
            execution = replace(execution, caches=lane.caches, timeout_s=limit_s)
            made = heat.fit(setup, execution, lane.heats, made_of not in self._checked)
            self._checked.add(made_of)
            self._filled[lane.caches] = builder
            return made

        try:
            outcome, _ = self._measurer(lane).measure(
                lane.setup, lambda stage: self._progress(f"{result.name}: {stage}"), fit
            )
        except InstallError as error:
            result.dropped = f"its packages could not be installed: {error}"
        else:
            if isinstance(outcome, Measured) and outcome.passed:
                self._note(lane, wait, outcome)
                result.build_s = builder.result.build_s
            elif (message := outcome.failures[0].message).startswith(TIMED_OUT):
                result.dropped = f"stopped after {limit_s} s, far longer than other ways needed"
            else:
                result.dropped = message
        lane.heats += 1
        self._say(self._news(result, wait))

    def _measurer(self, lane: _Lane) -> Measurer:
        installations, ppl = self._installations, lane.setup.cell.ppl
        installed = installations.find(ppl)
        assert installed is not None
        present = installed.including(map(package_name, lane.requires)).software
        lane.result.packages = tuple(each for each in lane.requires if package_name(each) not in present)
        if spec := " ".join(lane.result.packages):
            installations.define(ppl, spec, plan := Plan(requirements=lane.result.packages))
            installations.baseline(
                ppl, plan, lambda _: self._say(f"preparing {spec}, apart from your environment")
            )
        return self._measurer_on(installations.with_candidate(ppl, spec) if spec else installations)

    def _measurer_on(self, installations: Installations) -> Measurer:
        return Measurer(installations, MeasureOptions(TIER), self._folder, inspections=self._inspections)

    def _limit_s(self, lane: _Lane) -> float:
        """A quick heat has the usual compilation, and three calls of the quickest way."""
        rivals = [each.result for each in self._lanes if each.setup.cell.label == lane.setup.cell.label]
        if not (ranked := Standings(rivals, "repeat").ranked):
            return math.inf
        build_s = max(each.build_s for each in rivals[:2])
        return round(max(LIMIT * (build_s + 3 * (ranked[0].seconds_to_ess or 0)), LEAST_LIMIT_S))

    def _note(self, lane: _Lane, wait: str, outcome: Measured) -> None:
        result, measured, settings = lane.result, outcome.result, lane.setup.settings
        first, repeat, *sizes = (
            float(measured.metrics[name] or math.nan)
            for name in (time_to_ess.COLD, time_to_ess.REPEATED, *time_to_ess.ESS_METRICS)
        )
        result.times["repeat"].append(repeat)
        # For a way that keeps nothing on disk, the two waits are one.
        for each in [wait] if has_files(lane.caches) else ["cold", "warm"]:
            result.times[each].append(first)
        if wait == "cold":
            result.build_s = max(first - repeat, 0)
        self._shared_cores |= shared_core.stretch(measured.fit.calls) > 1
        if not lane.heats:
            result.posterior = measured.score.posterior
            draws = max(
                10 * math.ceil(SPARE_DRAWS * settings.draws * settings.ess / min(sizes) / 10), FEWEST_DRAWS
            )
            lane.setup = replace(lane.setup, settings=replace(settings, draws=draws))
            result.settings = lane.setup.settings.used()
            if code := lane.setup.ppl.code:
                program = lane.setup.problem.programs[lane.setup.cell.label]
                versions = {name: each.version for name, each in measured.fit.software.items()}
                result.code = code(lane.setup.cell.algorithm, lane.setup.settings, program.file, versions)

    def _drop_those_that_disagree(self) -> None:
        """A way stays if most of those that converged, itself included, found its posterior."""
        sound = [each for each in self._results if each.posterior and not each.dropped]
        pairs = list(itertools.combinations(sound, 2))
        faults: dict[WayResult, list[str]] = {each: [] for each in sound}
        for one, other in pairs:
            gaps = posteriors.gaps(one.posterior, other.posterior, DISAGREEMENT_P / len(pairs))
            if real := [each for each in gaps if each.is_real]:
                faults[one].append(f"its posterior is not that of {other.name}: {posteriors.in_words(real)}")
                faults[other].append(f"its posterior is not that of {one.name}: {posteriors.in_words(real)}")
        for way, found in faults.items():
            if 2 * len(found) >= len(sound):
                way.dropped = found[0]

    def _news(self, result: WayResult, wait: str) -> str:
        if result.dropped:
            return f"{result.name} is dropped: {result.dropped.splitlines()[0]}"
        first, repeat = result.times[wait][-1], result.times["repeat"][-1]
        best = Standings(self._results, "repeat").ranked[0]
        return f"{result.name}: {wait} {first:.3g} s, repeat {repeat:.3g} s; best repeat so far: {best.name}"


def _unmeasured(entrant: Entrant, is_yardstick: bool) -> WayResult:
    return WayResult(entrant.name, entrant.setup.cell.name, entrant.setup.settings.used(), is_yardstick)
