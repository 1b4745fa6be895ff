"""The two ends of a bisection: reading them from records, and refusing those that cannot be searched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pplbench.comparison.bisect.package_sets import PackageSet
from pplbench.core import software
from pplbench.core.cell import Cell
from pplbench.core.errors import InputError
from pplbench.core.option_names import option
from pplbench.core.settings import Settings
from pplbench.core.software import Software
from pplbench.environments.interpreters import PROGRAMS, Interpreter
from pplbench.environments.plans import Plan
from pplbench.record import runs
from pplbench.record.entry import Entry

NO_JULIA_RELEASES = "bisect cannot list the releases of Julia's packages; give two commits, as git:REF"


@dataclass(frozen=True)
class End:
    name: str  # what the user calls it
    spec: str  # as the user gave it
    plan: Plan | Interpreter
    software: Software


def recorded(path: Path, cell: Cell) -> Entry:
    if (found := next((each for each in runs.read(path).cells if each.key == cell), None)) is None:
        raise InputError(f"{path} has no timing of {cell.name}")
    return found


def cautions(records: list[Entry], settings: Settings, imports: Sequence[str]) -> Iterator[str]:
    """What else sets the records apart, from each other or from this run. Only their software is used."""
    used = settings.used()
    other = {name for each in records for name, value in each.settings.items() if used.get(name) != value}
    if names := sorted(other - {"seed"}):
        yield (
            f"a record had other settings ({', '.join(names)}); see {option('tier')} and {option('setting')}"
        )
    if unlisted := [name for name in imports if any(name not in each.software for each in records)]:
        yield f"a record does not list {', '.join(unlisted)}, so the installed version stands in"
    if len(records) == 2:
        old, new = records
        unlike = [*software.changed_toolchain(old.toolchain, new.toolchain)]
        unlike += ["hardware"] * (old.hardware != new.hardware)
        if unlike:
            yield f"the records also differ in {', '.join(unlike)}, which is not searched"


def require_searchable_plan(installed: Interpreter, plan: Plan | Interpreter) -> None:
    """Before anything is installed."""
    if isinstance(plan, Interpreter) and plan.overlay.variables:
        raise InputError(f"bisect searches packages, not variables; compare those with {option('against')}")
    if isinstance(plan, Plan) and plan.pins and installed.ppl.language == "julia":
        raise InputError(NO_JULIA_RELEASES)


def require_searchable(installed: Interpreter, good: PackageSet, bad: PackageSet) -> None:
    """Before anything is measured."""
    if not (names := good.differing(bad)):
        raise InputError("the good and the bad end have the same version of every package that they share")
    for name in names:
        old, new = good.software[name].commit, bad.software[name].commit
        if name in PROGRAMS and (old or new):
            raise InputError(f"bisect cannot build commits of {name}; give two releases")
        if installed.ppl.language == "julia" and name not in PROGRAMS and not (old and new):
            raise InputError(NO_JULIA_RELEASES)
        if old and new and (checkout := installed.checkout(name)) and checkout.line(old, new) is None:
            raise InputError(
                f"the bad commit of {name} does not descend from the good one;"
                f" for the good end, try the commit that `git merge-base {old[:10]} {new[:10]}` gives"
            )
