"""Running and comparing cells from a script or a notebook."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from pplbench.core.cell import Cell
from pplbench.core.comparison import Comparison
from pplbench.core.errors import BaselineError, CellError, InputError
from pplbench.core.failure import NO_BASELINE
from pplbench.core.outcome import Measured, Outcome
from pplbench.core.split import Split
from pplbench.engine.gate import Gate
from pplbench.engine.installations import Installations
from pplbench.engine.measuring import Engine
from pplbench.engine.options import EngineOptions, GateOptions
from pplbench.engine.trials import Trial
from pplbench.problems import own_programs
from pplbench.problems.of_model import problem_of
from pplbench.problems.problem import Problem
from pplbench.registration import registered
from pplbench.report import diagnosis


@dataclass(frozen=True, kw_only=True)
class CellComparison(Comparison):
    """A comparison, with the outcome of the candidate's own run."""

    candidate: Measured = field(repr=False)

    @property
    def passed(self) -> bool:
        """Whether the candidate passed its checks, and did not regress."""
        return self.candidate.passed

    def __str__(self) -> str:
        own = [each.message for each in self.candidate.failures if each.check != "regression"]
        return "\n  ".join([*diagnosis.account(self), *(f"FAILED: {message}" for message in own)])


def problem(
    name: str,
    programs: Mapping[str, str | Path],
    data: own_programs.Data = None,
    *,
    test_data: own_programs.Data = None,
    one_based: Sequence[str] = (),
    shared: Sequence[str] = (),
) -> Problem:
    """A posterior made of your own programs, for `ppl_benchmark`, `register`, `run` or `compare`.

    `programs` has FILE or FILE:FUNCTION by PPL. The data is a dict, or the path of a JSON, CSV or .npz file.
    `one_based` names the index arrays that count from 1. With `shared`, the programs are not proven to be
    the same posterior, and are compared on those quantities.
    """
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w-]*", name)):
        raise InputError(f"{name!r} cannot name a problem: use letters, digits, dashes and underscores")
    if not isinstance(programs, Mapping):
        raise InputError(f"programs is a dict, such as {{'stan': 'model.stan'}}, not {programs!r}")
    checked = [own_programs.program(registered(), name, *each, Path.cwd()) for each in programs.items()]
    return own_programs.problem_of(name, checked, data, test_data, one_based, shared)


def run(
    problem: Problem | Split,
    ppl: str,
    algorithm: str = "nuts",
    workload: str = "chain",
    *,
    python: str | Path | None = None,
    **settings: float | str,
) -> Outcome:
    """Fit, time and judge one cell. A cell that cannot be measured gives an outcome that says why.

    `python` is the interpreter that runs the PPL. Settings that are not given are the quick tier's.
    """
    trial = _trial(problem, ppl, algorithm, workload, settings)
    with _engine(trial.cell, python) as engine:
        outcome, _ = engine.measure(trial)
    return outcome


def compare(
    problem: Problem | Split,
    ppl: str,
    algorithm: str = "nuts",
    workload: str = "chain",
    *,
    against: str | Path,
    python: str | Path | None = None,
    tolerances: Mapping[str, float | None] | None = None,
    **settings: float | str,
) -> CellComparison:
    """Run one cell as `run` does, and side by side with a baseline.

    `against` is an interpreter's path, requirements, or git:REF. If the two cannot be compared, this raises
    CellError where the candidate is at fault, and BaselineError where the baseline is.
    """
    trial = _trial(problem, ppl, algorithm, workload, settings)
    trial = replace(trial, tolerances=trial.tolerances.updated(tolerances or {}))
    spec = str(against.absolute() if isinstance(against, Path) else against)
    with _engine(trial.cell, python) as engine:
        engine.installations.plan(trial.cell.ppl, spec)  # refuses a bad SPEC before anything is measured
        gate = Gate(engine, GateOptions(against={trial.cell.ppl: spec}))
        outcome, checkpoint = gate.measure(trial)
        if isinstance(outcome, Measured):
            outcome = gate.judge(trial, outcome, checkpoint)
    if isinstance(outcome, Measured) and isinstance(outcome.comparison, Comparison):
        return CellComparison(**vars(outcome.comparison), candidate=outcome)
    error = BaselineError if outcome.failures[-1].check == NO_BASELINE else CellError
    raise error("\n".join(failure.message for failure in outcome.failures))


def _trial(
    problem: Problem | Split, ppl: str, algorithm: str, workload: str, settings: Mapping[str, object]
) -> Trial:
    catalogue = registered()
    if isinstance(problem, Split):
        problem = problem_of(problem, catalogue)
    if not isinstance(problem, Problem):
        raise InputError(
            f"a problem is an instance's .split() or a pplbench.problem(...), not a {type(problem).__name__}"
        )
    return Trial.of(catalogue, problem, Cell.of(problem.name, ppl, algorithm, workload), "quick", settings)


@contextmanager
def _engine(cell: Cell, python: str | Path | None) -> Iterator[Engine]:
    path = python.absolute() if isinstance(python, Path) else python
    installations = Installations(registered(), Path.cwd(), [] if path is None else [f"{cell.ppl}={path}"])
    options = EngineOptions(required_ppls=(cell.ppl,), required_algorithms=(cell.algorithm,))
    with tempfile.TemporaryDirectory(prefix="pplbench-") as folder:
        yield Engine(installations, options, Path(folder))
