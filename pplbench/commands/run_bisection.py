"""`pplbench bisect`: its work, from the options to the printed result."""

import argparse
import platform
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pplbench.commands import read_suite
from pplbench.comparison.bisect import ends
from pplbench.comparison.bisect.ends import End
from pplbench.comparison.bisect.journal import Journal
from pplbench.comparison.bisect.package_sets import PackageSet
from pplbench.comparison.bisect.steps import StepComparer
from pplbench.comparison.bisect.tracing import NotTracedError, Tracer
from pplbench.comparison.options import LAUNCHES
from pplbench.core import validation
from pplbench.core.cell import Cell
from pplbench.core.errors import InputError, InstallError, PplbenchError, require_known
from pplbench.core.files import digest
from pplbench.core.settings import parse_settings
from pplbench.core.where import Where
from pplbench.environments import discovery, managed
from pplbench.environments.interpreters import Interpreter
from pplbench.environments.plans import plan_record
from pplbench.measure import checkpoints
from pplbench.measure.cell_setup import CellSetup
from pplbench.measure.installations import Installations
from pplbench.measure.options import TIMEOUT_S, MeasureOptions
from pplbench.metrics.table import Tolerances
from pplbench.plugin import problem_options
from pplbench.registration import registered
from pplbench.report import bisection, comparison_text
from pplbench.report.progress_log import ProgressLog
from pplbench.runner import imports

ONLY_A_RANGE = 3


def run(options: argparse.Namespace, given: list[str], of_problem: list[str]) -> int:
    """`given` has the options that the reproducing command must repeat, and `of_problem` is a part of it."""
    log, tier = ProgressLog(), options.ppl_tier or "quick"
    launches = LAUNCHES if options.ppl_launches is None else options.ppl_launches
    validation.whole_number("--ppl-launches", launches, minimum=2)
    installations = Installations(registered(), Path.cwd(), options.ppl_python)
    setup = _setup(options, of_problem, installations, tier)
    cell = setup.cell
    if (installed := installations.find(cell.ppl)) is None:
        raise InputError(discovery.missing(cell.ppl))
    measure_options = MeasureOptions(tier, TIMEOUT_S[tier], run_slow=True, required_ppls=(cell.ppl,))
    pairs = StepComparer(installations, setup, measure_options, launches, log.stage)
    installed, good, bad = _ends(options, pairs, installed, log)

    what = (checkpoints.hash_of_fit(setup), setup.problem.split.origin.get("given_hash"), launches)
    place = (good.software, bad.software, installed.software, installed.toolchain, platform.node())
    journal = Journal(managed.home() / "baselines" / cell.ppl / f"bisect-{digest(what, place)}")
    if journal:
        log.say(f"resuming, with the {len(journal)} comparisons that an earlier run made")
    try:
        traced = Tracer(
            installed, good, bad, setup.tolerances, pairs.compare, journal, log.say, comparison_text
        ).trace()
    except NotTracedError:
        journal.discard()
        raise

    log.say("profiling the last good and the first bad software")
    try:
        where = pairs.locate(*traced.sides, traced.step).where
    except PplbenchError as error:  # the search's result stands without it
        where = Where(notes=(f"the profile could not be made: {str(error).splitlines()[0]}",))
    old, new = bisection.specs(traced, installed) or (good.spec, bad.spec)
    command = shlex.join(["pplbench", "bisect", "--good", old, "--bad", new, *given, cell.name])
    print("\n".join(bisection.lines(cell, traced, installed, where, command)), flush=True)
    journal.discard()
    return 0 if traced.is_exact else ONLY_A_RANGE


def _setup(
    options: argparse.Namespace, of_problem: list[str], installations: Installations, tier: str
) -> CellSetup:
    """The cell as the suite runs it."""
    catalogue, cell = installations.catalogue, Cell.parse(options.cell)
    if not cell.algorithm or cell.owner:
        raise InputError(f"{options.cell!r} is not a cell of the suite, such as eight_schools/numpyro/nuts")
    # The cell stands for pytest's selecting options. Programs name their problem themselves.
    models = None if options.ppl_program else [cell.model if of_problem else cell.problem]
    if of_problem:
        chosen = argparse.Namespace(**vars(options), ppl=None, ppl_model=models)
        names = problem_options.choose(installations, chosen, Path.cwd(), [cell.algorithm]).instances
        require_known("instance", cell.problem, names)
    cases = read_suite.cases(Path.cwd())
    require_known("instance", cell.problem, cases)
    case = cases[cell.problem]
    declared = case.declarations(cell, catalogue.like(cell.algorithm))
    inspected = case.make(catalogue.user_problems.get(cell.model) or catalogue.model(cell.model)).split()
    problem = replace(catalogue.problem_of(inspected), name=cell.problem)
    settings = dict(declared.settings)
    for key, value in parse_settings(_items(options.ppl_setting)).items():
        settings[key.removeprefix(f"{cell.algorithm}.")] = value
    setup = CellSetup.of(catalogue, problem, cell, tier, settings)
    reason = catalogue.why_unsupported(cell, problem.discrete, problem.programs)
    if reason := reason or catalogue.why_not_executed(cell, setup.settings, setup.overridden):
        raise InputError(reason)
    given = Tolerances.parse(_items(options.ppl_tolerance))
    selecting = [*of_problem, *(f"--ppl-model={name}" for name in models or ())]
    selecting += [f"--ppl-python={entry}" for entry in options.ppl_python]  # a script runs as it is read
    tolerances = read_suite.tolerances(Path.cwd(), cell, selecting, declared.tolerances, options.load)
    return replace(setup, tolerances=tolerances.updated(given))


def _items(entries: list[str]) -> list[str]:
    return [item.strip() for entry in entries for item in entry.split(",")]


def _ends(
    options: argparse.Namespace, pairs: StepComparer, installed: Interpreter, log: ProgressLog
) -> tuple[Interpreter, End, End]:
    """Both are read before either is installed. The installed copy comes first, with all that they cover."""
    setup, installations = pairs.setup, pairs.installations
    ppl, specs = setup.cell.ppl, {"--good": options.good, "--bad": options.bad}
    plans, records, made = {}, [], []
    for option, spec in specs.items():
        with _blaming(option):
            if spec.lower().endswith(".json"):
                records.append(ends.recorded(Path(spec).expanduser(), setup.cell))
                installations.define(ppl, spec, plan_record(installed, records[-1].software))
            plans[option] = installations.plan(ppl, spec)
            ends.require_searchable_plan(installed, plans[option])
    imported: tuple[str, ...] = ()
    if imports.are_recorded(setup.task):
        log.say("running the program, to see what it imports")
        imported = pairs.imports()
    named = [name for plan in plans.values() for name in plan.imports]
    installed = installations.include(ppl, [*imported, *named])
    for caution in ends.cautions(records, setup.settings, imported):
        log.say(f"note: {caution}")
    for option, spec in specs.items():
        log.say(f"preparing {spec}")
        with _blaming(option):
            interpreter = installations.baseline(ppl, plans[option], log.stage).including(installed.imports)
            made.append(End(option, spec, plans[option], interpreter.software))
    good, bad = made
    ends.require_searchable(installed, PackageSet.of(good.software), PackageSet.of(bad.software))
    return installed, good, bad


@contextmanager
def _blaming(option: str) -> Iterator[None]:
    try:
        yield
    except (InputError, InstallError) as error:
        raise InputError(f"{option}: {error}") from None
