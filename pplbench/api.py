"""Running, comparing and racing cells from a script or a notebook."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from pplbench.checks.outcome import Measured, Outcome
from pplbench.comparison.gate import Gate
from pplbench.comparison.options import GateOptions
from pplbench.core import files
from pplbench.core.cell import Cell
from pplbench.core.comparison import Comparison
from pplbench.core.errors import InputError
from pplbench.core.split import Split
from pplbench.environments import discovery
from pplbench.environments.install import install
from pplbench.environments.interpreters import Interpreter
from pplbench.measure.cell_setup import CellSetup
from pplbench.measure.installations import Installations
from pplbench.measure.measurer import Measurer
from pplbench.measure.options import MeasureOptions
from pplbench.problems.data.table import Layout
from pplbench.problems.problem import Problem
from pplbench.problems.user_programs import from_anything, from_files, from_script
from pplbench.race.run import Race
from pplbench.race.standings import Ways
from pplbench.registration import registered
from pplbench.report import comparison_text
from pplbench.report import fastest as fastest_report
from pplbench.report.progress_log import ProgressLog
from pplbench.runner.cores import usable_cores
from pplbench.runner.process import require_import


@dataclass(frozen=True, kw_only=True)
class CellComparison(Comparison):
    """A comparison, with the outcome of the candidate's own run."""

    candidate: Measured = field(repr=False)

    @property
    def passed(self) -> bool:
        """Whether the candidate passed its checks, and did not regress."""
        return self.candidate.passed

    def __str__(self) -> str:
        failed_checks = [each.message for each in self.candidate.failures if each.check != "regression"]
        return "\n  ".join(
            [*comparison_text.account(self), *(f"FAILED: {message}" for message in failed_checks)]
        )


def problem(
    name: str,
    programs: Mapping[str, str | Path] | str | Path,
    data: from_files.Data = None,
    *,
    test_data: from_files.Data = None,
    one_based: Sequence[str] = (),
    shared: Sequence[str] = (),
) -> Problem:
    """A posterior made of your programs, for `ppl_benchmark`, `register`, `run` or `compare`.

    `programs` has FILE or FILE:FUNCTION by PPL. Or it is one script or notebook, which has its own data.
    The data is a dict, or the path of a file.
    `one_based` names the index arrays that count from 1. With `shared`, the programs are not proven to be
    the same posterior, and are compared on those quantities.
    """
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w-]*", name)):
        raise InputError(f"{name!r} cannot name a problem: use letters, digits, dashes and underscores")
    if isinstance(programs, str | Path):
        find = Installations(registered(), Path.cwd()).find
        fit = from_script.take(registered().ppls.values(), find, name, str(programs), Path.cwd())
        return from_files.problem_of(name, [fit], data, test_data, one_based, shared)
    if not isinstance(programs, Mapping):
        raise InputError(f"programs is a dict, such as {{'stan': 'model.stan'}}, not {programs!r}")
    checked = [from_files.program(registered().ppls, name, *each, Path.cwd()) for each in programs.items()]
    return from_files.problem_of(name, checked, data, test_data, one_based, shared)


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
    setup = _setup(problem, ppl, algorithm, workload, settings)
    with _measurer(setup.cell, python) as measurer:
        outcome, _ = measurer.measure(setup)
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
    setup = _setup(problem, ppl, algorithm, workload, settings)
    setup = replace(setup, tolerances=setup.tolerances.updated(tolerances or {}))
    spec = str(against.absolute() if isinstance(against, Path) else against)
    with _measurer(setup.cell, python) as measurer:
        measurer.installations.plan(setup.cell.ppl, spec)  # refuses a bad SPEC before anything is measured
        gate = Gate(measurer, GateOptions(against={setup.cell.ppl: spec}), comparison_text.failure)
        comparison, candidate = gate.compare(setup)
    return CellComparison(**vars(comparison), candidate=candidate)


class PrintableWays(Ways):
    def __repr__(self) -> str:
        return fastest_report.text(self)


def fastest(
    program: object,
    data: from_files.Data = None,
    *,
    report: str | Path | None = None,
    json: str | Path | None = None,
    one_based: Sequence[str] = (),
    shared: Sequence[str] = (),
    constants: Mapping[str, float] | None = None,
    layout: Layout | None = None,
) -> Ways:
    """Race the ways to sample a program, and return them, the soonest for repeated fits first.

    The program is a file, a list of files, a PyMC model, or a NumPyro function whose arguments are `data`.
    `report` is a folder for a page, and `json` a file. Printing the result gives the answer.
    `one_based` and `shared` are as in `problem`. `constants` and `layout` say how to read a data file.
    """
    here, log, catalogue = Path.cwd(), ProgressLog(), registered()
    page, record = (Path(each).expanduser() if each else None for each in (report, json))

    def find(ppl: str) -> Interpreter:
        return discovery.find(catalogue.ppl(ppl)) or install(
            catalogue.ppl(ppl), False, log.say, require_import
        )

    with tempfile.TemporaryDirectory(prefix="pplbench-") as scratch:
        given = [
            os.fspath(each)
            if isinstance(each, str | os.PathLike)
            else from_anything.file_for(each, Path(scratch))
            for each in (program if isinstance(program, list | tuple) else [program])
        ]
        name = re.sub(r"\W+", "_", from_script.name_of(given[0].rpartition("=")[2])) if given else "fastest"
        may_be_script = data is None or len(given) > 1
        programs = [
            from_anything.program(catalogue.ppls, find, name, each, may_be_script, here) for each in given
        ]
        problem = from_files.problem_of(name, programs, data, None, one_based, shared, constants, layout)
        read = [path for each in problem.programs.values() for path in (each.file, each.script) if path]
        read += [Path(data).expanduser()] if isinstance(data, str | os.PathLike) else []
        files.protect([files.Use("an input", path) for path in read], fastest_report.outputs(page, record))
        for each in programs:
            for line in each.summary if isinstance(each, from_script.TakenFit) else ():
                log.say(line)
        for each in problem.programs.values():
            find(each.ppl)
        race = Race(
            Installations(catalogue, here), problem, usable_cores(), Path(scratch), log.say, log.stage
        )
        ways = PrintableWays(**vars(race.run()))
    if page:
        log.say(f"wrote {fastest_report.write_page(ways, page)}")
    if record:
        log.say(f"wrote {fastest_report.write_json(ways, record)}")
    return ways


def _setup(
    problem: Problem | Split, ppl: str, algorithm: str, workload: str, settings: Mapping[str, object]
) -> CellSetup:
    catalogue = registered()
    problem = catalogue.problem_of(problem)
    if not isinstance(problem, Problem):
        raise InputError(
            f"a problem is an instance's .split() or a pplbench.problem(...), not a {type(problem).__name__}"
        )
    return CellSetup.of(
        catalogue, problem, Cell.of(problem.name, ppl, algorithm, workload), "quick", settings
    )


@contextmanager
def _measurer(cell: Cell, python: str | Path | None) -> Iterator[Measurer]:
    path = python.absolute() if isinstance(python, Path) else python
    installations = Installations(registered(), Path.cwd(), [] if path is None else [f"{cell.ppl}={path}"])
    options = MeasureOptions(required_ppls=(cell.ppl,), required_algorithms=(cell.algorithm,))
    with tempfile.TemporaryDirectory(prefix="pplbench-") as folder:
        yield Measurer(installations, options, Path(folder))
