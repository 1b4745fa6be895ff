"""A baseline's environment: the candidate's own, under an overlay that holds only what differs.

HOME/baselines/PPL/KEY/libraries/   first on the child's path
HOME/baselines/PPL/KEY/project/     in place of that, for Julia
HOME/baselines/PPL/KEY/programs/    a conda prefix, if Python, Julia, CmdStan or JAGS differs
HOME/baselines/PPL/KEY/own-language there if the child runs in that prefix's Python or Julia
"""

import datetime
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from pplbench.core import software
from pplbench.core.errors import CellError, InputError, InstallError
from pplbench.core.files import digest
from pplbench.core.option_names import option
from pplbench.core.software import Software
from pplbench.environments import baseline_folders, discovery, julia, managed, oldest
from pplbench.environments.interpreters import PROGRAMS, Check, Interpreter, Overlay
from pplbench.environments.julia import Julia
from pplbench.ppls import terms
from pplbench.ppls.spec import package_name

NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
VERSION = re.compile(r"[0-9][0-9a-z.+!]*")
COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
ARCHIVE_ENDINGS = (".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".tbz", ".txz", ".tlz")
LAYOUT = 2  # in layout 1, a folder was ready even if nothing had run in it


@dataclass(frozen=True)
class Plan:
    """How a baseline differs from the candidate."""

    requirements: tuple[str, ...] = ()  # from the user; these may move what they depend on
    pins: Mapping[str, str] = field(default_factory=dict)  # from a record; these move nothing else
    commits: Mapping[str, str] = field(default_factory=dict)
    programs: tuple[str, ...] = ()  # from conda-forge
    date: datetime.date | None = None  # if set, every library is the newest that there was on this day
    # The distributions that it covers beside the PPL's. A folder is named after their versions instead.
    imports: tuple[str, ...] = field(default=(), repr=False)

    @property
    def installs_everything(self) -> bool:
        """If so, it has to be told all that a program imports."""
        return bool(self.date) or "python" in map(package_name, self.programs)


def plan_spec(candidate: Interpreter, spec: str, here: Path) -> Plan | Interpreter:
    """Read a baseline's SPEC. A path or a variable needs no plan."""
    if spec.startswith("git:"):
        return _plan_commit(candidate, spec[4:], here)
    if spec.startswith("date:"):
        return _plan_date(candidate, spec[5:])
    if spec.startswith("env:"):
        name, is_assignment, value = spec[4:].partition("=")
        if not (is_assignment and name.isidentifier()):
            raise InputError(f"{spec!r} is not env:NAME=VALUE; for a variable that is unset, write env:NAME=")
        if name in terms.variables():
            raise InputError(f"pplbench sets {name} itself, from the cell's settings")
        if name == "PYTHONPATH":
            value = os.pathsep.join(_folder(here, each) for each in value.split(os.pathsep) if each)
        return replace(candidate, overlay=Overlay(variables={name: value}))
    folder = here / Path(spec).expanduser()
    if candidate.cmdstan and (folder / "makefile").is_file():
        return replace(candidate, source="given", overlay=Overlay(cmdstan=folder))
    language = candidate.ppl.language
    if isinstance(candidate, Julia) and julia.project_file(folder):
        return replace(candidate, source="given", project=folder, depot=None)
    if ("/" in spec and "@" not in spec) or folder.is_file() or re.fullmatch(rf"{language}[\d.]*", spec):
        executable = discovery.locate(spec, here, option("against"), language)
        return replace(candidate, executable=executable, source="given", overlay=Overlay())
    if isinstance(candidate, Julia):
        return _plan_releases(candidate, spec)
    requirements = [_requirement(word) for word in re.sub(r"\s*([<>=!~@,]+)\s*", r"\1", spec).split()]
    names = [canonicalize_name(each.name) for each in requirements]
    present = candidate.including(names).software
    if not {*names} & {*present}:
        raise InputError(
            f"{spec!r} names nothing that is installed with {candidate.ppl.name}; a git ref is git:REF"
        )
    for each, name in zip(requirements, names, strict=True):
        if reason := oldest.why_too_old(candidate.ppl, name, str(each.specifier)):
            raise InputError(reason)
    return Plan(
        imports=tuple(name for name in software.imported(present) if name in names),
        requirements=tuple(
            str(each) for each, name in zip(requirements, names, strict=True) if name not in PROGRAMS
        ),
        programs=tuple(
            name + str(each.specifier).replace("==", "=")
            for each, name in zip(requirements, names, strict=True)
            if name in PROGRAMS
        ),
    )


def _plan_commit(candidate: Interpreter, ref: str, here: Path) -> Plan:
    """Of the PPL's checkout. If it runs from none, of the editable library in whose folder the run starts."""
    name, libraries = candidate.main_package, []
    if not (isinstance(candidate, Julia) or candidate.checkout(name)):
        folders = {each: Path(folder).resolve() for each, folder in candidate.editable_installs().items()}
        holding = [each for each, folder in folders.items() if here.resolve().is_relative_to(folder)]
        libraries = sorted(holding, key=folders.__getitem__)[-1:]
    [name] = libraries or [name]
    if name in PROGRAMS:
        raise InputError(f"build {ref} of {name} in a folder of its own, and give that folder")
    if (checkout := candidate.including(libraries).checkout(name)) is None:
        raise InputError(f"git:{ref} needs a git checkout, and {candidate.executable} has {name} from none")
    return Plan(commits={name: checkout.commit(ref or "HEAD")}, imports=tuple(libraries))


def _folder(here: Path, given: str) -> str:
    if not (folder := (here / Path(given).expanduser()).resolve()).is_dir():
        raise InputError(f"there is no folder {folder}")
    return str(folder)


def _plan_date(candidate: Interpreter, text: str) -> Plan:
    if isinstance(candidate, Julia) or candidate.cmdstan or candidate.jags:
        raise InputError(f"date: is for a PPL from PyPI; for {candidate.ppl.name}, name the versions")
    try:
        day = datetime.date.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text!r} is not a day; write date:YYYY-MM-DD") from None
    if day >= datetime.datetime.now(datetime.UTC).date():  # its packages would be kept, and go stale
        raise InputError(f"date:{text} is not over yet; name an earlier day")
    return Plan(date=day)


def _plan_releases(candidate: Julia, spec: str) -> Plan:
    pins = {}
    for word in spec.split() or [spec]:
        if not (found := re.fullmatch(r"(\w+)(?:@|==)(\d[\d.+]*)", word)):
            raise InputError(f"{word!r} is not NAME@VERSION, a Julia project's folder, a julia or git:REF")
        if (name := canonicalize_name(found[1])) not in candidate.software:
            raise InputError(f"{candidate.ppl.name} does not use {found[1]}")
        if reason := oldest.why_too_old(candidate.ppl, name, f"=={found[2]}"):
            raise InputError(reason)
        pins[str(name)] = found[2]
    programs = (f"julia={pins.pop('julia')}",) if "julia" in pins else ()
    return Plan(pins=pins, programs=programs)


def _requirement(word: str) -> Requirement:
    try:
        return Requirement(word)
    except InvalidRequirement:
        raise InputError(f"{word!r} is not a requirement, an interpreter's path or git:REF") from None


def plan_record(candidate: Interpreter, stored: Software) -> Plan:
    """A record is data: only plain names, versions and commits of the local checkout get through."""
    imports = tuple(filter(NAME.fullmatch, software.imported(stored)))
    candidate = candidate.including(imports)
    present = {name: each.identity for name, each in candidate.software.items()}
    changed = {name: old for name, old in sorted(stored.items()) if old.identity != present.get(name)}
    # conda-forge's build of a program may differ in speed from another's of the same version.
    for name in [name for name in PROGRAMS if name in changed and not candidate.conda_prefix(name)]:
        old = changed.pop(name)
        patch = name == "python" and candidate.software[name].version.startswith(
            old.version.rpartition(".")[0] + "."
        )
        if not (patch and changed):
            raise InstallError(
                f"it had {name} {old}, which only conda-forge could supply; see {option('against')}"
            )
    pins, commits = {}, {}
    for name, package in (stored if "python" in changed else changed).items():
        if package.edits:
            raise InstallError(f"its {name} had uncommitted edits, or was built from files that are not kept")
        if not NAME.fullmatch(name):
            raise InstallError(f"{name!r} is not a package's name")
        if package.commit is None:
            if not VERSION.fullmatch(package.version) or package.version.endswith(ARCHIVE_ENDINGS):
                raise InstallError(f"{package.version!r} is not a version of {name}")
            if reason := oldest.why_too_old(candidate.ppl, name, f"=={package.version}"):
                raise InstallError(reason)
            pins[name] = package.version
        elif not COMMIT.fullmatch(package.commit):
            raise InstallError(f"{package.commit!r} is not a commit of {name}")
        elif name in PROGRAMS:
            raise InstallError(f"a commit of {name} has to be built by hand; see {option('against')}")
        elif checkout := candidate.checkout(name):
            commits[name] = checkout.commit(package.commit)
        else:
            raise InstallError(f"its {name} came from git, and there is no checkout of that here")
    programs = tuple(f"{name}=={pins.pop(name)}" for name in PROGRAMS if name in pins)
    return Plan(pins=pins, commits=commits, programs=programs, imports=imports)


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
