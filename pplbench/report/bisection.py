"""A bisection's result, in a few lines for a bug report."""

import platform
from collections.abc import Iterator

from pplbench.comparison.bisect.package_sets import PackageSet, is_release
from pplbench.comparison.bisect.tracing import Traced
from pplbench.core.cell import Cell
from pplbench.core.version import VERSION
from pplbench.core.where import Where
from pplbench.environments.interpreters import PROGRAMS, Interpreter
from pplbench.report import comparison_text, where_text


def lines(
    cell: Cell, traced: Traced, installed: Interpreter, where: Where | None, command: str
) -> Iterator[str]:
    good, bad, symptom = traced.good, traced.bad, traced.symptom
    names = good.differing(bad)
    exact = traced.is_exact
    if not exact:
        yield f"{cell.name} regressed somewhere in a range of {' and '.join(names)}"
    elif len(names) > 1:
        together = " and ".join(bad.naming([name]) for name in names)
        yield f"{cell.name} regressed with {together}, which must move together"
    else:
        yield f"{cell.name} regressed with {bad.naming(names)}"
    yield f"  last good: {_with_subject(good, names, installed)}"
    for package_set, reason in traced.skipped.items():
        yield f"  skipped: {_with_subject(package_set, good.differing(package_set), installed)}: {reason}"
    for name, reason in traced.unsearched.items():
        yield f"  not searched: {name}, {reason}"
    yield f"  first {'bad' if exact else 'known bad'}: {_with_subject(bad, names, installed)}"
    yield f"  across this step: {', '.join(comparison_text.moves(traced.step))}"
    if traced.whole is not traced.step:
        yield f"  from --good to --bad: {comparison_text.reading(symptom.metric, traced.whole)}"
    if others := [name for name in traced.step.packages if name not in names]:
        yield f"  also changed in this step: {', '.join(others)}"
    yield from (f"  {line}" for line in where_text.lines(where))
    yield from (f"  note: {note}" for note in traced.step.notes)
    if any(is_release(bad.software[name]) and name not in PROGRAMS for name in names):
        yield "  not tried: any release that is yanked, a pre-release, or without a wheel"
    same = [name for name in installed.versions if name in bad.software and name not in names]
    yield f"  on both sides: {bad.naming(same)}; {platform.system()} {platform.machine()}; pplbench {VERSION}"
    yield f"  to reproduce: {command}"


def specs(traced: Traced, installed: Interpreter) -> tuple[str, str] | None:
    """The SPECs of the last good and the first bad software. None if no SPEC can say what they are."""
    beneath = PackageSet.of(installed.software)
    good, bad = ({**each.software} for each in (traced.good, traced.bad))
    names = sorted({*traced.good.differing(traced.bad), *traced.good.differing(beneath)})
    if all(is_release(side[name]) for side in (good, bad) for name in names):
        old, new = (" ".join(f"{name}=={side[name].version}" for name in names) for side in (good, bad))
        return old, new
    [name, *others] = names
    is_what_git_means = name == installed.main_package or not installed.checkout(installed.main_package)
    if is_what_git_means and not others and all(x[name].commit and not x[name].edits for x in (good, bad)):
        return f"git:{good[name].commit}", f"git:{bad[name].commit}"
    return None


def _with_subject(package_set: PackageSet, names: list[str], installed: Interpreter) -> str:
    def one(name: str) -> str:
        commit = package_set.software[name].commit
        checkout = installed.checkout(name) if commit else None
        return package_set.naming([name]) + (f" ({checkout.subject(commit)})" if commit and checkout else "")

    return ", ".join(map(one, names))
