"""Did the cells of a user's own problem find one posterior? Where two differ, neither is the right one."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from pplbench.core.failure import SAME_DENSITY, SAME_POSTERIOR, Failure
from pplbench.record.cells import DetailedCell, Marginal

ROUNDING = 1e-5  # of a value; JAGS writes six digits


def disagreements(cells: Sequence[DetailedCell]) -> dict[str, Failure]:
    """By test, the failure that a cell gets from the others. The pairs share one chance of a false alarm."""
    pairs = [pair for pair in combinations(cells, 2) if _are_one_problem(*pair)]
    found: dict[str, Failure] = {}
    for one, other in pairs:
        for cell, partner in ((one, other), (other, one)):
            for each in (each for each in cell.failures if each.check == SAME_DENSITY):
                if each.check not in (own.check for own in partner.failures):
                    found.setdefault(partner.test, each)
        if one.agreement_p and other.agreement_p:
            chance = min(one.agreement_p, other.agreement_p) / len(pairs)
            if failure := _different_moments(one, other, chance):
                found = {one.test: failure, other.test: failure} | found
    return found


def _are_one_problem(one: DetailedCell, other: DetailedCell) -> bool:
    first, second = one.instance, other.instance
    if not first.program or (one.key.instance, first.data_hash) != (other.key.instance, second.data_hash):
        return False
    is_one_program = (one.key.label, first.program) == (other.key.label, second.program)
    are_proven = one.key.label in second.proven_against or other.key.label in first.proven_against
    return is_one_program or are_proven or bool(first.shared)


def _different_moments(one: DetailedCell, other: DetailedCell, chance: float) -> Failure | None:
    from pplbench.gates.accuracy import z_limit

    names, strays = [name for name in one.posterior if name in other.posterior], []
    for name in names:
        for moment, values, z, ess in _gaps(one.posterior[name], other.posterior[name]):
            if z > (limit := z_limit(ess, chance / (2 * len(names)))):
                strays.append((z, limit, name, moment, values))
    if not strays:
        return None
    z, limit, name, moment, values = max(strays, key=lambda each: each[0] / each[1])
    parameters = ", ".join(dict.fromkeys(each[2].partition("[")[0] for each in strays))
    message = (
        f"{one.key.method} and {other.key.method} found different posteriors: they disagree on {parameters}"
        f" (the {moment} of {name} is {values[0]:.6g} and {values[1]:.6g}, which is {z:,.1f} Monte Carlo"
        f" errors apart, and the limit is {limit:.1f})"
    )
    return Failure(SAME_POSTERIOR, message, z, limit)


def _gaps(one: Marginal, other: Marginal) -> Iterator[tuple[str, tuple[float, float], float, float]]:
    """For the mean and the sd: both values, their gap in standard errors, and the smaller ESS.

    A chain that has missed a tail underestimates its own error, so the larger error counts for both.
    """
    ess = min(
        (each.sd / each.mean_se) ** 2 if each.sd and each.mean_se else math.inf for each in (one, other)
    )
    for moment in ("mean", "sd"):
        values = getattr(one, moment), getattr(other, moment)
        error = math.sqrt(2) * max(getattr(each, f"{moment}_se") or 0 for each in (one, other))
        if error and None not in values:
            gap = abs(values[0] - values[1]) - ROUNDING * abs(one.mean or 0)
            yield moment, values, gap / error, ess
