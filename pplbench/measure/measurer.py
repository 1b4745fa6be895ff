"""Taking a cell to its outcome: fit, score and judge."""

import errno
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

import scipy.linalg  # noqa: F401 (its BLAS must be loaded before `one_thread` can limit it)
from filelock import FileLock
from threadpoolctl import ThreadpoolController

from pplbench.checks.outcome import Measured, NotMeasured, Outcome
from pplbench.core.errors import CellError, InputError
from pplbench.core.files import digest
from pplbench.core.fit import Fit
from pplbench.environments.interpreters import Interpreter
from pplbench.measure import conformance, fitting, pilot_chain, scoring
from pplbench.measure.cell_setup import CellSetup
from pplbench.measure.checkpoints import Checkpoint, Checkpoints
from pplbench.measure.fitting import Fitter
from pplbench.measure.installations import Installations
from pplbench.measure.options import MeasureOptions
from pplbench.measure.references import References
from pplbench.problems.problem import Problem
from pplbench.problems.user_programs.inspect_programs import ProblemInspection
from pplbench.runner.execution import Execution, Progress, silent

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
TICK_S = 2.0


class Measurer:
    """Serves one run, or one worker of it. It holds what that run's cells share."""

    def __init__(
        self,
        installations: Installations,
        options: MeasureOptions,
        run_folder: Path,
        worker: int = 0,
        checkpoints: Checkpoints | None = None,
        inspections: dict[str, ProblemInspection] | None = None,
    ) -> None:
        """`inspections` keeps what is known of the user's programs, and may be shared."""
        self.installations, self._options = installations, options
        self._run_folder, self._worker, self._checkpoints = run_folder, worker, checkpoints
        self._references = References(options.references, installations)
        self._inspections = {} if inspections is None else inspections
        self._threads = ThreadpoolController()

    def measure(
        self, setup: CellSetup, progress: Progress = silent, fitter: Fitter = fitting.checked_fit
    ) -> tuple[Outcome, Checkpoint]:
        """The cell's outcome, and the checkpoint that holds its measuring."""
        checkpoint = Checkpoint()
        try:
            interpreter = self._interpreter_for(setup)
            if isinstance(interpreter, NotMeasured):
                return interpreter, checkpoint
            with self.inspected(setup, progress) as setup, self.one_thread():
                if reason := setup.problem.why_not_for(setup.cell.algorithm):
                    return NotMeasured(setup.cell, "unsupported", reason), checkpoint
                if self._checkpoints:
                    checkpoint = self._checkpoints.open(setup, interpreter)
                execution = self.execution(interpreter, progress)
                return self._measure(setup, execution, checkpoint, fitter), checkpoint
        except CellError as error:
            return NotMeasured(setup.cell, "error", str(error)), checkpoint

    def make_reference(self, problem: Problem, progress: Progress = silent) -> Path | None:
        """Make the problem's reference, and return its file. None if this run has done that already."""
        self._run_folder.mkdir(exist_ok=True)
        key = _key(problem) if problem.user_programs else problem.hash
        try:
            (self._run_folder / f"reference-{key}").touch(exist_ok=False)
        except FileExistsError:
            return None
        with self._inspected(problem, None, progress) as problem:
            with _ticking(progress, "the exact reference"):
                known = self._references.make_without_sampling(problem)
            return known or self._references.make(problem, partial(self._long_run, progress=progress))

    @contextmanager
    def inspected(self, setup: CellSetup, progress: Progress = silent) -> Iterator[CellSetup]:
        """With its problem complete. For a user's programs, that takes children that inspect them."""
        with self._inspected(setup.problem, setup.cell.label, progress) as problem:
            yield setup.with_problem(problem) if problem.user_programs else setup

    def describe_data(self, problem: Problem) -> list[str]:
        """What a user's own programs get of their data, or why they get none."""
        try:
            with self.inspection(problem, silent) as inspection:
                return list(inspection.binding(inspection.first).summary())
        except (CellError, InputError) as error:
            return [
                "the data cannot be passed to the program:",
                *(f"  {line}" for line in str(error).splitlines()),
            ]

    @contextmanager
    def _inspected(self, problem: Problem, label: str | None, progress: Progress) -> Iterator[Problem]:
        with _explaining_a_full_disk():
            if not problem.user_programs:
                yield problem
                return
            with self.inspection(problem, progress) as inspection:
                yield inspection.inspected(label or inspection.first)

    def inspection(self, problem: Problem, progress: Progress) -> AbstractContextManager[ProblemInspection]:
        if (key := _key(problem)) not in self._inspections:
            pilot = partial(pilot_chain.draws, self.installations.catalogue)
            self._inspections[key] = ProblemInspection(
                problem, self.installations.find, pilot, self._options.required_ppls
            )
        self._run_folder.mkdir(exist_ok=True)
        return self._inspections[key].with_children(partial(self.execution, progress=progress))

    def _long_run(self, setup: CellSetup, progress: Progress) -> Fit:
        interpreter = self.installations.find(setup.cell.ppl)
        assert interpreter is not None
        with self.inspected(setup, progress) as setup:
            return fitting.checked_fit(setup, self.execution(interpreter, progress))

    def execution(self, interpreter: Interpreter, progress: Progress) -> Execution:
        options = self._options
        return Execution(
            interpreter,
            self._run_folder,
            options.timeout_s,
            options.memory_mb,
            options.keep_builds,
            self._worker,
            progress,
        )

    def one_thread(self) -> AbstractContextManager[object]:
        """Limits our own NumPy. More threads would take the core on which another worker is being timed."""
        limit: AbstractContextManager[object] = self._threads.limit(limits=1)
        return limit

    def _interpreter_for(self, setup: CellSetup) -> Interpreter | NotMeasured:
        cell, options, catalogue = setup.cell, self._options, self.installations.catalogue
        reason = catalogue.why_unsupported(cell, setup.problem.discrete, setup.problem.programs)
        if reason := reason or catalogue.why_not_executed(cell, setup.settings, setup.overridden):
            return NotMeasured(cell, "unsupported", reason)
        if reason := setup.workload.why_not_as_written(
            setup.problem.programs[cell.label], cell, setup.settings
        ):
            return NotMeasured(cell, "unsupported", reason)
        if setup.why_slow and not options.run_slow:
            return NotMeasured(cell, "slow", setup.why_slow)
        if (interpreter := self.installations.find(cell.ppl)) is None:
            under_check = options.conformance and catalogue.is_added_ppl(cell.ppl)
            required = cell.ppl in options.required_ppls or under_check
            return NotMeasured(cell, "error" if required else "skipped", self.installations.summary(cell.ppl))
        if (added := setup.ppl.added(cell.algorithm)) and added.optional:
            interpreter = interpreter.including(added.packages)
        if reason := interpreter.lacks(cell, setup.workload.packages(setup.ppl, cell.algorithm)):
            # Naming an algorithm does not ask for it in a PPL where it is optional.
            is_wanted_here = cell.ppl in options.required_ppls or not (added and added.optional)
            required = (
                (cell.algorithm in options.required_algorithms and is_wanted_here)
                or (cell.workload in options.required_workloads and not interpreter.lacks(cell, ()))
                or options.conformance
            )
            return NotMeasured(cell, "error" if required else "skipped", reason)
        return interpreter

    def _measure(
        self, setup: CellSetup, execution: Execution, checkpoint: Checkpoint, fitter: Fitter
    ) -> Measured:
        if self._options.conformance:
            conformance.check_numpy_code(setup)
            self._provide_reference(setup.problem, execution.progress)
        with _ticking(execution.progress, "the exact reference"):
            reference = self._references.find(setup.problem)  # first, so that an unreadable one costs no fit
        setup.workload.check_program(setup.task, execution)
        fit = checkpoint.fit(partial(fitter, setup, execution), execution.timeout_s)
        score = partial(scoring.result_of, setup, self._options.tier, reference)
        with _ticking(execution.progress, "scoring"):
            result = score(fit, setup.settings)
            failures = setup.workload.judge(result, setup.thresholds, score)
        if fit.draws and not (failures or setup.settings.kind.is_approximation):
            failures += setup.problem.confirm(fit.draws)
        if self._options.conformance:
            failures += conformance.check_seeds(setup, execution, fit)
        return Measured(result, tuple(failures), setup.thresholds, setup.expected_failure, checkpoint.resumed)

    def _provide_reference(self, problem: Problem, progress: Progress) -> None:
        """Make a missing one if two PPLs can. Other workers wait for it."""
        with FileLock(self._run_folder / f"reference-{problem.hash}.lock"):
            if self._references.find(problem) is None and len(self._references.samplers(problem)) == 2:
                self._references.make(problem, partial(self._long_run, progress=progress))


def _key(problem: Problem) -> str:
    """Names a problem of own programs, before they have been asked anything."""
    assert problem.user_programs
    programs = [(label, each.hash) for label, each in problem.programs.items()]
    return digest(
        problem.split.model, problem.user_programs.data.digest, problem.user_programs.shared, programs
    )


@contextmanager
def _ticking(progress: Progress, stage: str) -> Iterator[None]:
    """Reports a stage that runs in this process, and so has no child to watch."""
    done = threading.Event()

    def tick() -> None:
        while not done.wait(TICK_S):
            progress(stage)

    (thread := threading.Thread(target=tick, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def _explaining_a_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise CellError(
            f"{error}; make room, or set TMPDIR and PPLBENCH_HOME to folders on another disk"
        ) from None
