"""How a baseline differs from the candidate, read from a SPEC or from a record."""

import datetime
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from pplbench.core import software
from pplbench.core.errors import InputError, InstallError
from pplbench.core.option_names import option
from pplbench.core.software import Software
from pplbench.environments import discovery, julia, oldest
from pplbench.environments.interpreters import PROGRAMS, Interpreter, Overlay
from pplbench.environments.julia import Julia
from pplbench.ppls import terms
from pplbench.ppls.spec import package_name

NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
VERSION = re.compile(r"[0-9][0-9a-z.+!]*")
COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
ARCHIVE_ENDINGS = (".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".tbz", ".txz", ".tlz")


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
