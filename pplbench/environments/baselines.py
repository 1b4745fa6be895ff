"""A baseline's environment: the candidate's own, under an overlay that holds only what differs.

HOME/baselines/PPL/KEY/libraries/   first on the child's path
HOME/baselines/PPL/KEY/project/     in place of that, for Julia
HOME/baselines/PPL/KEY/programs/    a conda prefix, if Python, Julia, CmdStan or JAGS differs
HOME/baselines/PPL/KEY/own-language there if the child runs in that prefix's Python or Julia
"""

import datetime
import shutil
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from pplbench.core.errors import CellError, InstallError
from pplbench.core.files import digest
from pplbench.environments import baseline_folders, julia, managed, oldest
from pplbench.environments.interpreters import PROGRAMS, Check, Interpreter, Overlay
from pplbench.environments.julia import Julia
from pplbench.environments.plans import Plan
from pplbench.ppls.spec import package_name

LAYOUT = 2  # in layout 1, a folder was ready even if nothing had run in it


def obtain(candidate: Interpreter, plan: Plan, say: Callable[[str], None], check: Check) -> Interpreter:
    """Make the plan's overlay, unless the cache has it. `baseline_folders.keep` puts it in the cache."""
    candidate = candidate.including(plan.imports)
    # A checkout changes with every commit, and none of it is copied into the overlay.
    beneath = {name: each.version for name, each in candidate.software.items() if not each.commit}
    key = digest(LAYOUT, candidate.place, beneath, plan)
    folder = managed.home_for(candidate.ppl.name) / "baselines" / candidate.ppl.name / key
    baseline_folders.provide(folder, lambda: _fill_as_released(folder, candidate, plan, say, check), say)
    return _over(candidate, folder, plan)


def _over(candidate: Interpreter, folder: Path, plan: Plan) -> Interpreter:
    """The candidate, under the overlay in this folder and with any programs that it has."""
    baseline = replace(candidate, overlay=Overlay(folder, commits=plan.commits))
    if isinstance(baseline, Julia):
        baseline = replace(baseline, project=folder / "project")
    programs = folder / "programs/bin"
    if programs.exists():
        cmdstan = programs / "cmdstan" if (programs / "cmdstan").exists() else candidate.cmdstan
        baseline = replace(baseline, overlay=replace(baseline.overlay, cmdstan=cmdstan))
        if jags := programs / "jags" if (programs / "jags").exists() else candidate.jags:
            baseline = replace(baseline, overlay=replace(baseline.overlay, variables={"JAGS": str(jags)}))
    if (folder / "own-language").exists():  # another program may bring a Python that was not asked for
        baseline = replace(baseline, executable=programs / candidate.ppl.language, source="managed")
    return baseline


def _fill_as_released(
    folder: Path, candidate: Interpreter, plan: Plan, say: Callable[[str], None], check: Check
) -> None:
    """Move as little as will do. If an old release does not work so, take everything as of its day."""
    day, goes_back = _day_of(candidate, plan.requirements)
    try:
        _fill(folder, candidate, plan, day, check)
    except InstallError as on_todays:
        if not (day and goes_back):
            raise
        say(f"installing the packages of {day}, since the baseline does not work on today's")
        shutil.rmtree(folder)
        try:
            _fill(folder, candidate, replace(plan, date=day), day, check)
        except InstallError as error:
            raise InstallError(f"{on_todays}\nWith every package as of {day}, {error}") from None


def _day_of(candidate: Interpreter, requirements: tuple[str, ...]) -> tuple[datetime.date | None, bool]:
    """When the last of the releases to install came out, and whether one is older than the candidate's."""
    from pplbench.environments import releases

    def is_met(wanted: Requirement) -> bool:
        present = candidate.software.get(canonicalize_name(wanted.name))
        is_release = present and not (present.commit or present.edits)
        return bool(present and is_release and wanted.specifier.contains(present.version, prereleases=True))

    wanted = [str(each) for each in map(Requirement, requirements) if not (each.url or is_met(each))]
    try:
        found = releases.Index(candidate.executable).newest(wanted) if wanted else {}
    except InstallError:  # it may be for another Python; if not, installing it will say what is wrong
        return None, False
    goes_back = False
    for name in found.keys() & candidate.software.keys():
        with suppress(InvalidVersion):
            goes_back |= Version(found[name].version) < Version(candidate.software[name].version)
    days = [each.day for each in found.values() if each.day]
    return max(days) if days and len(days) == len(found) else None, goes_back


def _python_of(day: datetime.date, candidate: Interpreter) -> tuple[str, ...]:
    """An older Python, if the candidate's was too new to have wheels. Both must be conda-forge's builds."""
    # Python 3.N comes out in October of 2011 + N, and most packages have wheels for it by April.
    minor = max(day.year - 2012 - (day.month < 4), Version(oldest.PYTHON).minor)
    too_new = Version(candidate.software["python"].version).minor > minor
    return (f"python=3.{minor}",) if too_new and candidate.conda_prefix("python") else ()


def _fill(folder: Path, candidate: Interpreter, plan: Plan, day: datetime.date | None, check: Check) -> None:
    """Whatever the requirements move is taken as of `day`."""
    from pplbench.environments import install  # rattler is slow to import

    (folder / "libraries").mkdir(parents=True)
    programs = plan.programs
    if plan.date and "python" not in map(package_name, programs):
        programs += _python_of(plan.date, candidate)
    if programs:
        install.programs(folder / "programs", programs, like=candidate.conda_prefix("cmdstan"))
    if candidate.ppl.language in map(package_name, programs):
        (folder / "own-language").touch()
    baseline, day = _over(candidate, folder, plan), plan.date or day
    choice = [install.NO_BETAS, *([f"--exclude-newer={day}T23:59:59Z"] if day else [])]
    if isinstance(candidate, Julia) and isinstance(baseline, Julia):
        clones = {name: _export(candidate, name, each, folder / name) for name, each in plan.commits.items()}
        julia.copy_packages(candidate, baseline, plan.pins, clones)
    elif plan.date:
        target = ["--target", str(folder / "libraries")]
        named = {*map(package_name, plan.requirements)}
        libraries = (
            *candidate.ppl.recipe(upgrade=True, with_optional=False).libraries,
            *_imported_releases(candidate),
        )
        rest = [each for each in libraries if package_name(each) not in named]
        wanted = [*target, *choice, *plan.requirements, *rest]
        _add(install.would_install(baseline.executable, wanted, folder), folder, candidate, baseline)
        _require_no_override(baseline, [baseline.main_package])
    else:
        _fill_libraries(folder, candidate, baseline, plan, choice)
    check(_over(candidate, folder, plan))  # a library may have brought its own Python
    _require_named_imports(_over(candidate, folder, plan), plan)


def _imported_releases(candidate: Interpreter) -> list[str]:
    """Without what they depend on, since their older releases may have needed other packages."""
    return [
        name
        for name, each in candidate.software.items()
        if candidate.described[name].get("imported") == "directly" and not (each.commit or each.edits)
    ]


def _require_named_imports(baseline: Interpreter, plan: Plan) -> None:
    """The PPL's own import does not show whether a library that is built on it works."""
    for name in map(package_name, plan.requirements):
        if module := baseline.described.get(name, {}).get("module"):
            code = f"import {module}; print('imported')"
            try:
                baseline.ask(
                    [str(baseline.executable), "-Pc", code], lambda output: dict.fromkeys(output.split()[-1:])
                )
            except CellError as error:
                raise InstallError(f"{name} does not import: {error}") from None


def _export(candidate: Interpreter, name: str, commit: str, target: Path) -> Path:
    checkout = candidate.checkout(name)
    assert checkout is not None
    return checkout.export(commit, target)


def _fill_libraries(
    folder: Path, candidate: Interpreter, baseline: Interpreter, plan: Plan, choice: list[str]
) -> None:
    from pplbench.environments import install

    wanted, pins, commits = list(plan.requirements), dict(plan.pins), dict(plan.commits)
    named = {canonicalize_name(Requirement(each).name) for each in plan.requirements}
    # Another Python sees none of the candidate's libraries.
    if baseline.executable != candidate.executable and not pins:
        rest = {name: each for name, each in candidate.software.items() if name not in {*named, *PROGRAMS}}
        if sources := [name for name, each in rest.items() if each.commit or each.edits]:
            raise InstallError(f"{sources[0]} is not a release; give the path of the other interpreter")
        wanted += [f"{name}=={each.version}" for name, each in rest.items()]
        choice = [install.NO_BETAS]  # no day, since these are today's
    # A checkout often has its last release's version, and would pass for that release.
    built = [
        name for name, each in candidate.software.items() if name in named and (each.commit or each.edits)
    ]
    wanted += [f"--reinstall-package={name}" for name in built]
    if wanted:
        lacking = install.would_install(baseline.executable, [*choice, *wanted], folder)
        _add(lacking, folder, candidate, baseline)
    # Wheels only, so that no record can have a build script run.
    _add([*map("==".join, pins.items())], folder, candidate, baseline, "--only-binary", ":all:")
    for name, commit in commits.items():
        with tempfile.TemporaryDirectory(prefix="pplbench-") as clone:
            _add([str(_export(candidate, name, commit, Path(clone)))], folder, candidate, baseline)
    if moved := {*pins, *commits, *built}:
        _require_no_override(baseline, moved)


def _add(
    packages: list[str], folder: Path, candidate: Interpreter, baseline: Interpreter, *options: str
) -> None:
    """Put these in the overlay, without what they depend on."""
    from pplbench.environments import conda_torch, install

    if conda_torch.is_used_by(candidate):
        packages = conda_torch.supply(packages, folder, candidate, baseline)
    if packages:
        target = ["--python", str(baseline.executable), "--no-deps", "--target", str(folder / "libraries")]
        install.libraries([*target, *options, *packages], folder)


def _require_no_override(baseline: Interpreter, names: Iterable[str]) -> None:
    for name in names:
        if baseline.described.get(name, {}).get("folder"):
            raise InstallError(
                f"the editable install of {name} overrides the baseline's; give an interpreter"
            )
