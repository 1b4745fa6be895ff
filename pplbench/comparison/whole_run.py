"""The failures that no single cell shows. A run finds them at its end, and a merge among all its shards."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from pplbench.checks import posteriors
from pplbench.comparison import across_posteriors
from pplbench.core.comparison import Comparison, NotCompared
from pplbench.core.failure import NOTHING_COMPARED, SAME_DENSITY, SAME_POSTERIOR, SCOREBOARD, Failure
from pplbench.core.option_names import option
from pplbench.record.entry import Entry


def failures(cells: Sequence[Entry], is_shard: bool = False) -> dict[str, Failure]:
    """By test. A shard has only a part of the comparisons, so a merge judges those."""
    of_comparisons = {} if is_shard else _nothing_compared(cells) | _across_posteriors(cells)
    return of_comparisons | {cell.test: failure for cell, failure in reversed(disagreements(cells))}


def _across_posteriors(cells: Sequence[Entry]) -> dict[str, Failure]:
    """Each cell of the mean fails, so that none becomes a baseline."""
    return {
        cell.test: Failure(SCOREBOARD, each.message)
        for each in across_posteriors.regressions(cells)
        for cell in each.cells
        if isinstance(cell.comparison, Comparison) and not cell.comparison.warn_only
    }


def _nothing_compared(cells: Sequence[Entry]) -> dict[str, Failure]:
    """The cells themselves fail, so that saving the run does not make them baselines."""
    if any(isinstance(cell.comparison, Comparison) for cell in cells):
        return {}
    return {
        cell.test: Failure(
            NOTHING_COMPARED,
            f"no cell could be compared with a saved run ({cell.name}: {missed.reason}); to make this result"
            f" the baseline, save a run with {option('accept')}='{cell.name}'",
        )
        for cell in cells
        if isinstance(missed := cell.comparison, NotCompared)
        and missed.had_saved_runs
        and not missed.accepted
    }


def disagreements(cells: Sequence[Entry]) -> list[tuple[Entry, Failure]]:
    """The failures that cells get from the others. The pairs share one chance of a false alarm.

    Of two cells with different posteriors, the one that differs from more cells fails. In a tie, both do.
    """
    by_instance: dict[str, list[Entry]] = {}
    for cell in cells:
        by_instance.setdefault(cell.key.instance, []).append(cell)
    pairs = [
        pair for each in by_instance.values() for pair in combinations(each, 2) if _are_one_problem(*pair)
    ]
    differing, of_density = [], []
    for one, other in pairs:
        for cell, partner in ((one, other), (other, one)):
            for each in (each for each in cell.failures if each.check == SAME_DENSITY):
                if each.check not in (own.check for own in partner.failures):
                    of_density.append((partner, each))
        if one.agreement_p and other.agreement_p:
            chance = min(one.agreement_p, other.agreement_p) / len(pairs)
            if failure := _different_moments(one, other, chance):
                differing += [(one, other, failure), (other, one, failure)]
    counts = Counter(id(cell) for cell, _, _ in differing)
    blamed = [(cell, each) for cell, other, each in differing if counts[id(cell)] >= counts[id(other)]]
    return of_density + blamed


def _are_one_problem(one: Entry, other: Entry) -> bool:
    first, second = one.instance, other.instance
    if not first.program or first.data_hash != second.data_hash:
        return False
    is_one_program = (one.key.label, first.program) == (other.key.label, second.program)
    are_proven = one.key.label in second.proven_against or other.key.label in first.proven_against
    return is_one_program or are_proven or bool(first.shared)


def _different_moments(one: Entry, other: Entry, chance: float) -> Failure | None:
    if not (
        real := [each for each in posteriors.gaps(one.posterior, other.posterior, chance) if each.is_real]
    ):
        return None
    worst = posteriors.worst(real)
    message = (
        f"{one.key.method} and {other.key.method} found different posteriors: {posteriors.in_words(real)}"
    )
    return Failure(SAME_POSTERIOR, message, worst.z, worst.limit)
