"""Where a regression lies, in words."""

from collections.abc import Callable, Iterator, Sequence

from pplbench.core.where import Gain, Where
from pplbench.report import style

LEAST_SHARE = 0.25  # of the largest gain, for a phase to be named
SAMPLER_PHASES = ("warm-up", "sampling")
SAME_GRADIENTS = 0.02


def sections(where: Where | None) -> Iterator[tuple[str, list[str]]]:
    """Headings, each with its lines."""
    if where is None:
        return
    phases = [each for each in where.phases if each.size > max(LEAST_SHARE * where.phases[0].size, 0)]
    found = {
        f"phases, in {where.timed}": [*_rows(phases, style.seconds), *_of_gradients(where, phases)],
        "functions": _rows(where.functions, style.seconds),
        where.operations_of: _rows(where.operations, style.seconds),
        "compilations in a repeated call": _rows(where.compilations, "{:.3g}".format, "compiling"),
        "allocations": _rows(where.allocations, "{:,.1f} MB".format),
        "limits of this profile": [*_unexplained(where, phases), *where.notes],
    }
    yield from ((heading, lines) for heading, lines in found.items() if lines)


def lines(where: Where | None) -> Iterator[str]:
    for heading, rows in sections(where):
        yield from (f"{heading}:", *(f"  {row}" for row in rows))


def _rows(gains: Sequence[Gain], show: Callable[[float], str], within: str = "mostly in") -> list[str]:
    def row(gain: Gain) -> str:
        place = f"{gain.file}:{gain.line}" if gain.line else gain.file
        about = ", ".join(filter(None, [place, "changed" if gain.changed else None]))
        figures = " → ".join(
            show(each) if each else "0" for each in (gain.before, gain.after) if each is not None
        )
        inside = f", {within} {gain.inside}" if gain.inside else ""
        return f"{gain.name}{f' ({about})' if about else ''}: {figures}{inside}"

    return [*map(row, gains)]


def _of_gradients(where: Where, phases: Sequence[Gain]) -> Iterator[str]:
    of_sampler = [each for each in where.phases if each.name in SAMPLER_PHASES]
    before_s, after_s = sum(each.before or 0 for each in of_sampler), sum(each.after for each in of_sampler)
    if not (before_s and phases and phases[0] in of_sampler):
        return
    if not (where.gradients and where.gradients.before):
        yield "gradients are not counted here, so there may be more of them or dearer ones"
        return
    more = where.gradients.after / where.gradients.before
    dearer = after_s / before_s / more
    causes = [word for word, ratio in (("more", more), ("dearer", dearer)) if ratio > 1 + SAME_GRADIENTS]
    cause = " and ".join(causes) or "the same"
    yield f"{cause} gradients: {more:.2f}× as many, at {dearer:.2f}× the time each"


def _unexplained(where: Where, phases: Sequence[Gain]) -> Iterator[str]:
    if where.phases and sum(each.size for each in where.phases) <= 0:
        yield "the profiled run was no slower than the baseline's"
    elif phases and not (where.functions or where.operations):
        yield "no profiler saw a function or an operation that explains the gain"
