"""A baseline's environment: the candidate's own, under a layer that holds only what differs.

HOME/baselines/PPL/KEY/libraries/   first on the child's path
HOME/baselines/PPL/KEY/programs/    a conda prefix, if Python or CmdStan differs
HOME/baselines/PPL/KEY/ready        written once the PPL has imported
"""

from __future__ import annotations

import hashlib
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from pplbench.core import software
from pplbench.core.errors import InputError, InstallError
from pplbench.core.software import Software
from pplbench.runner import interpreters, managed
from pplbench.runner.interpreters import PROGRAMS, Interpreter, Layer
from pplbench.runner.locks import locked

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


def plan_spec(candidate: Interpreter, spec: str, here: Path) -> Plan | Interpreter:
    """Read the SPEC of --ppl-against. A path needs no plan."""
    if spec.startswith("git:"):
        name = candidate.own_package
        if name in PROGRAMS:
            raise InputError(f"build {spec[4:]} of {name} in a folder of its own, and give that folder")
        if (checkout := candidate.checkout(name)) is None:
            raise InputError(f"{spec} needs a git checkout, and {candidate.python} has {name} from none")
        return Plan(commits={name: checkout.commit(spec[4:] or "HEAD")})
    folder = here / Path(spec).expanduser()
    if candidate.cmdstan and (folder / "makefile").is_file():
        return replace(candidate, source="given", layer=Layer(cmdstan=folder))
    if ("/" in spec and "@" not in spec) or folder.is_file() or re.fullmatch(r"python[\d.]*", spec):
        return Interpreter(candidate.ppl, interpreters.locate(spec, here, "--ppl-against"), "given")
    requirements = [_requirement(word) for word in re.sub(r"\s*([<>=!~@,]+)\s*", r"\1", spec).split()]
    names = [canonicalize_name(each.name) for each in requirements]
    if not {*names} & {*candidate.software}:
        raise InputError(f"{spec!r} names nothing that {candidate.ppl.name} uses; a git ref is git:REF")
    return Plan(
        requirements=tuple(
            str(each) for each, name in zip(requirements, names, strict=True) if name not in PROGRAMS
        ),
        programs=tuple(
            name + str(each.specifier).replace("==", "=")
            for each, name in zip(requirements, names, strict=True)
            if name in PROGRAMS
        ),
    )


def _requirement(word: str) -> Requirement:
    try:
        return Requirement(word)
    except InvalidRequirement:
        raise InputError(f"{word!r} is not a requirement, an interpreter's path or git:REF") from None


def plan_record(candidate: Interpreter, stored: Software) -> Plan:
    """A record is data: only plain names, versions and commits of the local checkout get through."""
    changed = {name: old for name, (old, _) in software.changes(stored, candidate.software).items() if old}
    # conda-forge's build of a program may differ in speed from another's of the same version.
    for name in [name for name in PROGRAMS if name in changed and not candidate.conda_prefix(name)]:
        old = changed.pop(name)
        patch = name == "python" and candidate.software[name].version.startswith(
            old.version.rpartition(".")[0] + "."
        )
        if not (patch and changed):
            raise InstallError(f"it had {name} {old}, which only conda-forge could supply; see --ppl-against")
    pins, commits = {}, {}
    for name, package in (stored if "python" in changed else changed).items():
        if package.edits:
            raise InstallError(f"its {name} had uncommitted edits, or was built from files that are not kept")
        if not NAME.fullmatch(name):
            raise InstallError(f"{name!r} is not a package's name")
        if package.commit is None:
            if not VERSION.fullmatch(package.version) or package.version.endswith(ARCHIVE_ENDINGS):
                raise InstallError(f"{package.version!r} is not a version of {name}")
            pins[name] = package.version
        elif not COMMIT.fullmatch(package.commit):
            raise InstallError(f"{package.commit!r} is not a commit of {name}")
        elif name in PROGRAMS:
            raise InstallError(f"a commit of {name} has to be built by hand; see --ppl-against")
        elif checkout := candidate.checkout(name):
            commits[name] = checkout.commit(package.commit)
        else:
            raise InstallError(f"its {name} came from git, and there is no checkout of that here")
    programs = tuple(f"{name}=={pins.pop(name)}" for name in PROGRAMS if name in pins)
    return Plan(pins=pins, commits=commits, programs=programs)


def obtain(candidate: Interpreter, plan: Plan, say: Callable[[str], None]) -> Interpreter:
    """Make the plan's layer, unless the cache has it."""
    # A checkout changes with every commit, and none of it is copied into the layer.
    beneath = {name: each.version for name, each in candidate.software.items() if not each.commit}
    key = hashlib.sha256(repr((str(candidate.python), beneath, plan)).encode()).hexdigest()[:16]
    folder = managed.home() / "baselines" / candidate.ppl.name / key
    programs = {re.split(r"\W", each)[0] for each in plan.programs}
    baseline = replace(candidate, layer=Layer(folder, commits=plan.commits))
    if programs:
        cmdstan = folder / "programs/bin/cmdstan" if "cmdstan" in programs else candidate.cmdstan
        baseline = replace(baseline, layer=replace(baseline.layer, cmdstan=cmdstan))
    if "python" in programs:
        baseline = replace(baseline, python=folder / "programs/bin/python", source="managed")
    with locked(folder.with_suffix(".lock"), lambda: say("waiting for the baseline's environment")):
        if not (folder / "ready").exists():
            say("installing the baseline's environment")
            shutil.rmtree(folder, ignore_errors=True)  # what an interruption left
            try:
                _fill(folder, candidate, baseline, plan)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            (folder / "ready").touch()
    return baseline


def _fill(folder: Path, candidate: Interpreter, baseline: Interpreter, plan: Plan) -> None:
    from pplbench.runner import install  # rattler is slow to import

    (folder / "libraries").mkdir(parents=True)
    if plan.programs:
        install.programs(folder / "programs", plan.programs, like=candidate.conda_prefix("cmdstan"))
    wanted, pins, commits = list(plan.requirements), dict(plan.pins), dict(plan.commits)
    if baseline.python != candidate.python and not pins:  # another Python sees none of the candidate's
        replaced = {canonicalize_name(Requirement(each).name) for each in wanted} | {*PROGRAMS}
        rest = {name: each for name, each in candidate.software.items() if name not in replaced}
        if sources := [name for name, each in rest.items() if each.commit or each.edits]:
            raise InstallError(f"{sources[0]} is not a release; give the path of the other interpreter")
        wanted += [f"{name}=={each.version}" for name, each in rest.items()]
    target = ["--python", str(baseline.python), "--no-deps", "--target", str(folder / "libraries")]
    if wanted and (moved := install.would_install(baseline.python, wanted, folder)):
        install.libraries([*target, *moved], folder)
    if pins:  # wheels only, so that no record can have a build script run
        install.libraries([*target, "--only-binary", ":all:", *map("==".join, pins.items())], folder)
    for name, commit in commits.items():
        checkout = candidate.checkout(name)
        assert checkout is not None
        with tempfile.TemporaryDirectory(prefix="pplbench-") as clone:
            install.libraries([*target, str(checkout.export(commit, Path(clone)))], folder)
    install.check(baseline)
    own = baseline.own_package
    if own in {*pins, *commits} and baseline.described[own].get("folder"):
        raise InstallError(f"the editable install of {own} overrides the baseline's; give an interpreter")
