"""The engine, which takes a trial to its outcome: fit, score and judge."""

from __future__ import annotations

import errno
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock
from threadpoolctl import ThreadpoolController

from pplbench.core.errors import CellError, InputError
from pplbench.core.files import digest
from pplbench.core.fit import Fit
from pplbench.core.outcome import Measured, NotMeasured, Outcome
from pplbench.engine import conformance, fitting, gradient_check, later_calls, scoring
from pplbench.engine.checkpoints import Checkpoint, Checkpoints
from pplbench.engine.fitting import Fitter
from pplbench.engine.installations import Installations
from pplbench.engine.options import EngineOptions
from pplbench.engine.references import References
from pplbench.engine.surveys import Survey
from pplbench.engine.trials import Trial
from pplbench.gates import quality
from pplbench.ppls import sources
from pplbench.problems.problem import Problem
from pplbench.runner.execution import Execution, Progress, silent
from pplbench.runner.interpreters import Interpreter

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
TICK_S = 2.0


class Engine:
    """Serves one run, or one worker of it. It holds what that run's cells share."""

    def __init__(
        self,
        installations: Installations,
        options: EngineOptions,
        run_folder: Path,
        worker: int = 0,
        checkpoints: Checkpoints | None = None,
        surveys: dict[str, Survey] | None = None,
    ) -> None:
        """`surveys` keeps what the user's own programs have said, and may be shared with another engine."""
        self.installations, self._options = installations, options
        self._run_folder, self._worker, self._checkpoints = run_folder, worker, checkpoints
        self._references = References(options.references, installations)
        self._surveys = {} if surveys is None else surveys
        self._threads = ThreadpoolController()

    def measure(
        self, trial: Trial, progress: Progress = silent, fitter: Fitter = fitting.checked_fit
    ) -> tuple[Outcome, Checkpoint]:
        """The cell's outcome, and the checkpoint that holds its measuring."""
        checkpoint = Checkpoint()
        try:
            interpreter = self._interpreter_for(trial)
            if isinstance(interpreter, NotMeasured):
                return interpreter, checkpoint
            with self.posed(trial, progress) as trial, self.one_thread():
                if self._checkpoints:
                    checkpoint = self._checkpoints.open(trial, interpreter)
                execution = self.execution(interpreter, progress)
                return self._measure(trial, execution, checkpoint, fitter), checkpoint
        except CellError as error:
            return NotMeasured(trial.cell, "error", str(error)), checkpoint

    def make_reference(self, problem: Problem, progress: Progress = silent) -> Path | None:
        """Make the problem's reference, and return its file. None if this run has done that already."""
        self._run_folder.mkdir(exist_ok=True)
        try:
            (self._run_folder / f"reference-{_key(problem) if problem.own else problem.hash}").touch(
                exist_ok=False
            )
        except FileExistsError:
            return None
        with self._posed(problem, None, progress) as problem:
            with _ticking(progress, "the exact reference"):
                known = self._references.make_without_sampling(problem)
            return known or self._references.make(problem, partial(self._long_run, progress=progress))

    @contextmanager
    def posed(self, trial: Trial, progress: Progress = silent) -> Iterator[Trial]:
        """The trial with its problem complete. For a user's own programs, that takes children to ask."""
        with self._posed(trial.problem, trial.cell.label, progress) as problem:
            yield trial.with_problem(problem) if problem.own else trial

    def describe_data(self, problem: Problem) -> list[str]:
        """What a user's own programs get of their data, or why they get none."""
        try:
            with self._surveyed(problem, silent) as survey:
                return list(survey.binding(survey.first).summary())
        except (CellError, InputError) as error:
            return [
                "the data cannot be passed to the program:",
                *(f"  {line}" for line in str(error).splitlines()),
            ]

    @contextmanager
    def _posed(self, problem: Problem, label: str | None, progress: Progress) -> Iterator[Problem]:
        with _explaining_a_full_disk():
            if not problem.own:
                yield problem
                return
            with self._surveyed(problem, progress) as survey:
                yield survey.posed(label or survey.first)

    def _surveyed(self, problem: Problem, progress: Progress) -> AbstractContextManager[Survey]:
        if (key := _key(problem)) not in self._surveys:
            self._surveys[key] = Survey(problem, self.installations, self._options.required_ppls)
        self._run_folder.mkdir(exist_ok=True)
        return self._surveys[key].consulting(partial(self.execution, progress=progress))

    def _long_run(self, trial: Trial, progress: Progress) -> Fit:
        interpreter = self.installations.find(trial.cell.ppl)
        assert interpreter is not None
        with self.posed(trial, progress) as trial:
            return fitting.checked_fit(trial, self.execution(interpreter, progress))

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

    def _interpreter_for(self, trial: Trial) -> Interpreter | NotMeasured:
        cell, options, catalogue = trial.cell, self._options, self.installations.catalogue
        reason = catalogue.why_unsupported(cell, trial.problem.discrete, trial.problem.programs)
        if reason := reason or catalogue.why_not_executed(cell, trial.settings, trial.overridden):
            return NotMeasured(cell, "unsupported", reason)
        if trial.why_slow and not options.run_slow:
            return NotMeasured(cell, "slow", trial.why_slow)
        if (interpreter := self.installations.find(cell.ppl)) is None:
            under_check = options.conformance and catalogue.is_added_ppl(cell.ppl)
            required = cell.ppl in options.required_ppls or under_check
            return NotMeasured(cell, "error" if required else "skipped", self.installations.summary(cell.ppl))
        if reason := interpreter.lacks(cell):
            required = (
                cell.algorithm in options.required_algorithms
                or cell.workload in options.required_workloads
                or options.conformance
            )
            return NotMeasured(cell, "error" if required else "skipped", reason)
        return interpreter

    def _measure(
        self, trial: Trial, execution: Execution, checkpoint: Checkpoint, fitter: Fitter
    ) -> Measured:
        if self._options.conformance:
            conformance.check_numpy_code(trial)
            self._provide_reference(trial.problem, execution.progress)
        with _ticking(execution.progress, "the exact reference"):
            reference = self._references.find(trial.problem)  # first, so that an unreadable one costs no fit
        if not (trial.cell.has_draws or trial.problem.own):  # an own program's is checked in every workload
            gradient_check.require_right(trial, execution)
        fit = checkpoint.fit(partial(fitter, trial, execution))
        with _ticking(execution.progress, "scoring"):
            result = scoring.result_of(trial, self._options.tier, fit, reference)
            failures = quality.judge(result, trial.thresholds) or later_calls.judge(trial, result)
        if fit.draws and not (failures or trial.settings.kind.is_approximation):
            failures += trial.problem.confirm(fit.draws)
        if self._options.conformance:
            failures += conformance.check_seeds(trial, execution, fit)
        return Measured(result, tuple(failures), trial.thresholds, trial.expected_failure, checkpoint.resumed)

    def _provide_reference(self, problem: Problem, progress: Progress) -> None:
        """Make a missing one if two PPLs can. Other workers wait for it."""
        with FileLock(self._run_folder / f"reference-{problem.hash}.lock"):
            if self._references.find(problem) is None and len(self._references.samplers(problem)) == 2:
                self._references.make(problem, partial(self._long_run, progress=progress))


def _key(problem: Problem) -> str:
    """Names a problem of own programs, before they have been asked anything."""
    assert problem.own
    programs = [
        (label, sources.hash_of(each.file, each.function)) for label, each in problem.programs.items()
    ]
    return digest(problem.split.model, problem.own.data.digest, problem.own.shared, programs)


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
