"""Are two of a user's programs the same posterior? Each function raises CellError if not."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median

from pplbench.checks import equivalence
from pplbench.checks.equivalence import Mismatch, Probe
from pplbench.core.errors import CellError
from pplbench.core.option_names import option
from pplbench.core.split import Arrays
from pplbench.problems.user_programs.load_program import LoadedProgram
from pplbench.runner.inspection_child import ProgramOnData

DENSITY_POINTS = 10
STUCK_NATS = 50  # beyond one for each scalar; chains that have converged lie much closer than this
OVERFLOWING = 1e100  # a log density this large may be infinite in another PPL


def prove(one: LoadedProgram, other: LoadedProgram, posterior: Callable[[str], Sequence[Arrays]]) -> None:
    """They need the same parameters, the same constraints, and log densities that differ by a constant.

    `posterior` gives, by label, points where that program's posterior lies.
    """
    _require_same_parameters(one, other)
    for wider, narrower in ((one, other), (other, one)):
        _require_allowed([*wider.near, *wider.far], wider, narrower)
    for sampled, partner in ((one, other), (other, one)):
        try:
            prove_at(posterior(sampled.label), sampled, partner)
        except CellError:
            if not _is_stuck(sampled, posterior(sampled.label), posterior(partner.label)):
                raise


def _is_stuck(program: LoadedProgram, its_points: Sequence[Arrays], others: Sequence[Arrays]) -> bool:
    """Whether its own points lie far from its posterior, where an overflow is no disagreement."""
    here, there = (median(program.view.log_densities(_few(each))) for each in (its_points, others))
    return there - here > STUCK_NATS + sum(map(math.prod, program.shapes.values()))


def prove_at(points: Sequence[Arrays], sampled: LoadedProgram, partner: LoadedProgram) -> None:
    """Compare them at points of the first one's posterior."""
    _require_allowed(points, sampled, partner)
    points = _few(points)
    for program in (sampled, partner) if partner.rounds_probabilities else (sampled,):
        pairs = zip(points, program.view.log_densities(points), strict=True)
        points = [point for point, density in pairs if math.isfinite(density)]
    if len(points) < 2:
        raise CellError(
            f"the {sampled.label} and {partner.label} programs cannot be proven to be the same posterior,"
            " since rounding leaves one with no density at the draws. To compare them all the same, pass"
            f" {option('shared')} {','.join(sampled.shapes)}"
        )
    whole = [Probe(None, point) for point in points]
    if (mismatch := _mismatch(whole, sampled.view, partner.view)) is None:
        return

    def agrees(fixed: ProgramOnData, guessed: ProgramOnData) -> bool:
        return _mismatch(whole, fixed, guessed) is None

    hint = partner.index_hint(partial(agrees, sampled.view)) or sampled.index_hint(
        partial(agrees, partner.view)
    )
    if hint is None and mismatch.is_slight:
        hint = (
            "So small a difference may come from a solver's tolerance or a rounded constant. To compare them"
            f" all the same, marked as not proven, pass {option('shared')} {','.join(sampled.shapes)}"
        )
    # Moving one parameter alone may lead far from the posterior, so that serves only to name it.
    singly = equivalence.probes([points[0], mismatch.disagreements[0].probe.point])
    named = _mismatch(singly, sampled.view, partner.view) or mismatch
    message = f"{_verdict(sampled, partner)}: {named.describe(sampled.label, partner.label)}"
    raise CellError("\n".join(filter(None, [message, hint])))


def _few(points: Sequence[Arrays]) -> Sequence[Arrays]:
    return points[:: -(-len(points) // DENSITY_POINTS)]


def _verdict(one: LoadedProgram, other: LoadedProgram) -> str:
    return f"the {' and '.join(sorted([one.label, other.label]))} programs are not the same posterior"


def _mismatch(probes: Sequence[Probe], one: ProgramOnData, other: ProgramOnData) -> Mismatch | None:
    ones, others = (view.log_densities([probe.point for probe in probes]) for view in (one, other))
    if equivalence.mismatch(probes, ones, others, "float64") is None:
        return None
    return equivalence.mismatch(probes, ones, others, "float64", equivalence.noise(probes, one.log_densities))


def _require_same_parameters(one: LoadedProgram, other: LoadedProgram) -> None:
    if one.shapes == other.shapes:
        return

    def only(program: LoadedProgram, lacking: LoadedProgram) -> str:
        extra = [each for each in program.shapes.items() if each not in lacking.shapes.items()]
        names = [f"{name}[{', '.join(map(str, shape))}]" if shape else name for name, shape in extra]
        return f"only {program.label} has {', '.join(names)}" if names else ""

    differences = "; ".join(filter(None, [only(one, other), only(other, one)]))
    shared = [name for name, shape in one.quantities.items() if other.quantities.get(name) == shape]
    way_out = (
        f"pass {option('shared')} {','.join(shared)} (shared, from Python)"
        if shared
        else f"have each compute some under the same names, and list those with {option('shared')}"
    )
    raise CellError(
        f"the {one.label} and {other.label} programs have different parameters, so they cannot be proven to"
        f" be the same posterior: {differences}\nTo compare them on the quantities that they share, marked as"
        f" not proven, {way_out}"
    )


def _require_allowed(donors: Sequence[Arrays], wider: LoadedProgram, narrower: LoadedProgram) -> None:
    """Wherever `wider` has a density at these points' values, `narrower` must allow them."""
    base = narrower.near[0]

    def refused(points: Sequence[Arrays]) -> list[Arrays]:
        return [point for point, ok in zip(points, narrower.view.allows(points), strict=True) if not ok]

    def disputed(points: Sequence[Arrays]) -> list[Arrays]:
        pairs = zip(outside := refused(points), wider.view.log_densities(outside), strict=True)
        return [point for point, density in pairs if abs(density) < OVERFLOWING]

    def with_value(name: str, points: Sequence[Arrays]) -> list[Arrays]:
        return [{**base, name: point[name]} for point in points]

    if not (suspects := refused(donors)):
        return
    names = [name for name in base if disputed(with_value(name, suspects))]
    # Where a bound depends on a parameter, some of its values are possible only with the rest of their point.
    if not names and (whole := disputed(suspects)):
        names = [name for name in base if refused(with_value(name, whole))] or ["several parameters together"]
    if names:
        raise CellError(
            f"{_verdict(wider, narrower)}: they disagree on {', '.join(names)} ({wider.label} allows values"
            f" that {narrower.label} rules out)"
        )
