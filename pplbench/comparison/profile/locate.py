"""Profiling what regressed. That only explains a verdict, so it cannot fail a cell."""

import statistics
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pplbench.comparison import regression
from pplbench.comparison.profile import phases
from pplbench.comparison.profile.gains import LEAST_SHARE, Difference
from pplbench.comparison.profile.launch import ProfiledLaunch
from pplbench.comparison.profile.timed_stacks import Round, TimedStacks, seconds
from pplbench.core.comparison import PER_GRADIENT, Comparison
from pplbench.core.errors import BaselineError, CellError
from pplbench.core.where import Gain, Sampled, Where
from pplbench.measure.cell_setup import CellSetup
from pplbench.runner import profilers
from pplbench.runner.execution import Execution

OF_THE_START = {"compile_s", "first_call_s"}
OF_ROUNDS = {PER_GRADIENT, "off_cpu", "run_s", "repeat_call_s", "compilations_per_call"}
PEAK, GROWTH = "peak_rss_mb", "rss_growth_mb_per_call"
PROFILED_S = 2.0
# By library: its profiler, its name, and the longest round whose every operation can be kept.
OPERATIONS = {"jax": ("xla_operations", "XLA", 1.0), "torch": ("torch_operations", "torch", 0.5)}
TIME_SLICE_S = 0.002  # what the other side's turn on the core adds to the operation that it interrupts


def located(comparison: Comparison, setup: CellSetup, executions: Sequence[Execution]) -> Comparison:
    """With `where`, if a cost regressed. The candidate's execution comes last, and may be alone."""
    regressed = set(regression.regressed(comparison.changes))
    if regressed.isdisjoint({*OF_THE_START, *OF_ROUNDS, PEAK, GROWTH}):
        return comparison
    # On a shared core, a sample of sleep would stand for more seconds than a sample of work.
    launch = ProfiledLaunch(
        setup, executions, comparison.method == "side by side" and "off_cpu" not in regressed
    )
    profile = _Profile(launch)
    if len(executions) == 1:
        launch.notes.append("the baseline was not run, so this shows only what the candidate spends")
    try:
        if regressed & (OF_THE_START | OF_ROUNDS):
            profile.time(regressed)
        if regressed & {PEAK, GROWTH}:
            profile.memory(of_growth=GROWTH in regressed)
    except (BaselineError, CellError) as error:
        launch.notes.append(f"the profile could not be finished: {str(error).splitlines()[0]}")
    return replace(comparison, where=replace(profile.where, notes=tuple(dict.fromkeys(launch.notes))))


class _Profile:
    def __init__(self, launch: ProfiledLaunch) -> None:
        self._launch, self._sources, self.where = launch, launch.sources, Where()

    def time(self, regressed: set[str]) -> None:
        launch, timed = self._launch, TimedStacks(len(self._sources))
        with launch.started(anew="compile_s" in regressed):
            with launch.under(profilers.python_stacks if regressed & OF_THE_START else None) as stacks:
                launch.compile()
                first_calls = launch.rounds() if launch.sessions[0].starts_cold else None
            if not first_calls:
                launch.rounds()  # a first chain may be slower than the rest
            imported = launch.find_sources()
            if first_calls and "first_call_s" in regressed:
                timed.add("the first call", stacks, first_calls)
            if "compile_s" in regressed:
                timed.add_compilation(stacks, [each.finish(None) for each in launch.sessions])
            if regressed & OF_ROUNDS:
                self._of_rounds(timed, imported, "compilations_per_call" in regressed)
            else:
                self.where = timed.added_to(self.where, self._sources)

    def _of_rounds(self, timed: TimedStacks, imported: set[str], compiles_more: bool) -> None:
        launch, session = self._launch, self._launch.sessions[0]
        library = next((name for name in OPERATIONS if name in imported), None)
        listener = (
            partial(profilers.inside, "xla_compilations") if compiles_more and library == "jax" else None
        )
        with (
            launch.under(listener) as compiled,
            launch.under(None if library else profilers.native_functions) as native,
            launch.under(profilers.python_stacks) as stacks,
        ):
            rounds = launch.rounds(PROFILED_S)
        count, one = len(rounds[0]), f"a {'repeated ' * session.starts_cold}{session.round_name}"
        timed.add(one, stacks, rounds)
        where = timed.added_to(self.where, self._sources)
        self.where = replace(where, gradients=_gradients(rounds), compilations=self._gains(compiled, count))
        if where.phases[0].name not in (phases.WARM_UP, phases.SAMPLING):
            return
        *before, after = (statistics.fmean(map(seconds, each)) for each in rounds)
        if library:
            self._operations(library, max([*before, after]))
        elif all(native):
            # Leave out compiled functions that explain little of the round's whole gain.
            least = LEAST_SHARE * (after - sum(before))
            found = self._gains(native, count, 1 / profilers.PERF_SAMPLES_A_SECOND)
            gains = tuple(each for each in found if each.size > least)
            self.where = replace(self.where, operations=gains, operations_of=f"compiled functions, in {one}")

    def _operations(self, library: str, round_s: float) -> None:
        launch, (profiler, maker, longest_s) = self._launch, OPERATIONS[library]
        if is_long := round_s > longest_s:
            if launch.task.script and launch.task.function:  # which chooses its own length
                launch.notes.append(f"{maker}'s operations were not profiled, since the fit is too long")
                return
            launch.shorten(longest_s / round_s)
        with launch.under(partial(profilers.inside, profiler)) as found:
            rounds = launch.rounds(longest_s / 2)
        if found[-1] and not found[0]:
            launch.notes.append(
                f"the baseline's {maker} showed no operations, as when it runs a fit as one program"
            )
        # These profilers read the wall clock, which also runs while the other side has the core.
        shares = [sum(map(seconds, side)) / sum(each.wall_s or 0 for each in side) for side in rounds]
        unshared = [
            [(stack, share * time) for stack, time in each] for each, share in zip(found, shares, strict=True)
        ]
        gains = self._gains(unshared, len(rounds[0]), TIME_SLICE_S * launch.at_once)
        what = f"{maker}'s operations, in a {'shorter, ' * is_long}profiled {launch.sessions[0].round_name}"
        self.where = replace(self.where, operations=gains, operations_of=what)

    def memory(self, of_growth: bool) -> None:
        launch = self._launch
        with launch.started(
            throughout=None if of_growth else partial(profilers.inside, "peak_memory")
        ) as found:
            launch.compile()
            launch.rounds()
            launch.find_sources()
            if of_growth:
                with launch.under(partial(profilers.inside, "kept_memory")) as found:
                    launch.rounds()
        self.where = replace(self.where, allocations=self._gains(found))
        launch.notes.append("memory that compiled code takes for itself is not traced")

    def _gains(self, sides: Sequence[Sampled], rounds: int = 1, grain: float = 0) -> tuple[Gain, ...]:
        of_one = [[(stack, amount / rounds) for stack, amount in each] for each in sides]
        return Difference(of_one, self._sources, grain / rounds).gains()


def _gradients(rounds: Sequence[Sequence[Round]]) -> Gain | None:
    *before, after = (
        statistics.fmean(getattr(each, "gradients", 0) or 0 for each in side) for side in rounds
    )
    return Gain("gradients", next(iter(before), None), after) if after else None
