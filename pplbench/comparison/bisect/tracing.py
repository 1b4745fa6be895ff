"""One bisection: confirm the regression, narrow it down, and confirm what is left."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from pplbench.comparison.bisect import search
from pplbench.comparison.bisect.ends import End
from pplbench.comparison.bisect.journal import Journal
from pplbench.comparison.bisect.package_sets import PackageSet, Paths
from pplbench.comparison.bisect.search import Verdict
from pplbench.comparison.bisect.symptom import Symptom
from pplbench.core.comparison import Comparison
from pplbench.core.errors import BaselineError, CellError, InstallError, PplbenchError
from pplbench.core.files import digest
from pplbench.environments import plans
from pplbench.environments.interpreters import Interpreter
from pplbench.environments.plans import Plan
from pplbench.metrics.table import Tolerances

TRIES = 2  # of a comparison that is inconclusive
Side = Plan | Interpreter


class Compare(Protocol):
    def __call__(self, old: Side, new: Side, tolerances: Tolerances, attempt: int) -> Comparison:
        """Each attempt has seeds of its own. Raises a PplbenchError if a side cannot be installed or run."""


class Words(Protocol):
    """For a comparison."""

    def reading(self, name: str, comparison: Comparison) -> str: ...
    def findings(self, comparison: Comparison) -> Iterator[str]: ...
    def context(self, comparison: Comparison) -> list[str]: ...


class NotTracedError(PplbenchError):
    """A bisection ended without a cause to name."""


@dataclass(frozen=True)
class Traced:
    symptom: Symptom
    good: PackageSet
    bad: PackageSet
    skipped: dict[PackageSet, str]  # those between the two, each with the reason
    unsearched: dict[str, str]  # the packages that may have more between the two, each with the reason
    whole: Comparison  # of the two ends
    step: Comparison  # of `good` and `bad`
    sides: tuple[Side, Side]  # what runs those two

    @property
    def is_exact(self) -> bool:
        """Whether nothing is left between the last good software and the first bad."""
        return not (self.skipped or self.unsearched)


@dataclass
class Tracer:
    installed: Interpreter
    good: End
    bad: End
    tolerances: Tolerances
    compare: Compare
    journal: Journal
    say: Callable[[str], None]
    words: Words
    _why_skipped: dict[PackageSet, str] = field(default_factory=dict)
    _steps: int = 0

    def trace(self) -> Traced:
        # Each end gets the packages that only the other has, which it does not use.
        first, last = (
            PackageSet.of({**b.software, **a.software})
            for a, b in [(self.good, self.bad), (self.bad, self.good)]
        )
        self._ends, self._last_good = {first: self.good, last: self.bad}, first
        whole, symptom = self._confirm_ends()
        found = search.narrow(first, last, self._paths, lambda package_set: self._judge(package_set, symptom))
        sides = self._side(found.good), self._side(found.bad)
        step = whole if sides == (self.good.plan, self.bad.plan) else self._confirm_step(found, symptom)
        skipped = {package_set: self._why_skipped[package_set] for package_set in found.skipped}
        unsearched = dict(Paths(self.installed).unsearched(found.good, found.bad))
        return Traced(symptom, found.good, found.bad, skipped, unsearched, whole, step, sides)

    def _confirm_ends(self) -> tuple[Comparison, Symptom]:
        self.say(f"checking that {self.bad.spec} is worse than {self.good.spec}")
        for attempt in range(TRIES):
            try:
                whole = self._compared(self.good.plan, self.bad.plan, self.tolerances, attempt)
            except (BaselineError, CellError) as error:
                end = self.good if isinstance(error, BaselineError) else self.bad
                raise CellError(f"{end.name} cannot be run: {error}") from None
            if symptom := Symptom.of(whole):
                self.say(f"  it is: {self.words.reading(symptom.metric, whole)}")
                return whole, symptom
            if whole.verdict != "inconclusive":
                break
        verb = "could not be shown to be" if whole.verdict == "inconclusive" else "is not"
        lead = f"{self.bad.name} {verb} worse than {self.good.name}"
        lines = [f"{lead}, so there is nothing to search", *self.words.findings(whole)]
        raise NotTracedError("\n  ".join([*lines, *self.words.context(whole)]))

    def _paths(self, good: PackageSet, bad: PackageSet) -> Iterator[list[PackageSet]]:
        self.say(f"the cause is in: {moves(good, bad)}")
        return Paths(self.installed)(good, bad)

    def _judge(self, package_set: PackageSet, symptom: Symptom) -> Verdict:
        self._steps += 1
        self.say(f"step {self._steps}: {package_set.naming(package_set.differing(self._last_good))}")
        verdict: Verdict = "skip"
        try:
            for attempt in range(TRIES):
                step = self._compared(self.good.plan, self._side(package_set), symptom.tolerances, attempt)
                verdict, reason = symptom.verdict(step), self.words.reading(symptom.metric, step)
                if verdict != "skip":
                    break
            else:
                reason = f"inconclusive: {reason}"
        except (BaselineError, CellError, InstallError) as error:
            reason = _in_brief(error)
        if verdict == "skip":
            self._why_skipped[package_set] = reason
        elif verdict == "good":
            self._last_good = package_set
        self.say(f"  {'skipped' if verdict == 'skip' else verdict}: {reason}")
        return verdict

    def _confirm_step(self, found: search.Narrowed[PackageSet], symptom: Symptom) -> Comparison:
        """With new seeds, so that a step that noise misjudged cannot name the wrong cause."""
        self.say("checking that this alone is a regression")
        for attempt in range(TRIES, 2 * TRIES):
            step = self._compared(self._side(found.good), self._side(found.bad), self.tolerances, attempt)
            if (change := step.changes.get(symptom.metric)) and change.verdict == "regressed":
                self.say(f"  it is: {self.words.reading(symptom.metric, step)}")
                return step
        raise NotTracedError(
            f"the search ended at {moves(found.good, found.bad)}, but that is no regression by itself:"
            f" {self.words.reading(symptom.metric, step)}."
            " The change may be gradual or lie outside the packages, or noise may have misled a step"
        )

    def _side(self, package_set: PackageSet) -> Side:
        """An end that was given by its path is rebuilt too, since it may differ in more than packages."""
        end = self._ends.get(package_set)
        if end and isinstance(end.plan, Plan):
            return end.plan
        try:
            return plans.plan_record(self.installed, package_set.software)
        except InstallError:
            if end is None:
                raise
            return end.plan

    def _compared(self, old: Side, new: Side, tolerances: Tolerances, attempt: int) -> Comparison:
        # An interpreter's repr holds addresses, which the next process would not have.
        sides = [each if isinstance(each, Plan) else (each.place, each.overlay) for each in (old, new)]
        key = digest(sides, tolerances, attempt)
        return self.journal.comparison(key, lambda: self.compare(old, new, tolerances, attempt))


def moves(good: PackageSet, bad: PackageSet) -> str:
    return ", ".join(f"{name} {good.software[name]} → {bad.software[name]}" for name in good.differing(bad))


def _in_brief(error: Exception) -> str:
    """What failed is on the first line, and a traceback's cause on the last."""
    lines = [line.strip() for line in str(error).strip().splitlines()] or [""]
    return " ... ".join(dict.fromkeys([lines[0], lines[-1]]))
