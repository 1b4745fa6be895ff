"""One launch of one side, as far as a comparison needs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from pplbench.core.cell import DEFAULT_WORKLOAD
from pplbench.core.fit import Call

LEAST_COMPILE_S = 0.05  # below this, noise can double a compile time, and nobody would notice


@dataclass(frozen=True)
class ChainFigures:
    """One chain, scored alone. A chain of a call has no times or counts of its own."""

    seed: int
    wall_s: float | None
    cpu_s: float | None = None
    off_cpu_s: float | None = None
    gradients: int | None = None
    ess_bulk_min: float | None = None
    pll: float | None = None
    accuracy_sds: float | None = None
    warmup_gradients: int | None = None
    warmup_s: float | None = None
    queued_s: float | None = None

    def ess_without_gradients(self) -> float | None:
        return None if self.gradients else self.ess_bulk_min

    def ess_per_gradient(self) -> float | None:
        return self.ess_bulk_min / self.gradients if self.ess_bulk_min and self.gradients else None


@dataclass(frozen=True)
class Launch:
    chains: Sequence[ChainFigures]
    compile_cpu_s: float | None
    metrics: Mapping[str, float | None]  # at least those that are compared as they are
    yardstick_s: float | None
    calls: Sequence[Call] = ()  # the first is the cold one
    workload: str = DEFAULT_WORKLOAD
    cpu_s_by_copy: Sequence[Sequence[float]] = ()  # as in `Fit`
    is_costly: bool = False  # whether another launch would have to compile, or start from cold, again

    @property
    def repeats(self) -> Sequence[ChainFigures | Call]:
        """What was timed several times."""
        return self.calls[1:] or self.chains

    def parts(self, most: int) -> list["Launch"]:
        """Each with a share of its repeats."""
        count = min(len(self.repeats), most)
        if self.calls:
            return [replace(self, calls=(self.calls[0], *self.calls[1 + at :: count])) for at in range(count)]
        return [replace(self, chains=self.chains[at::count]) for at in range(count)]

    def cold_call_s(self) -> float | None:
        return unshared_s(self.calls[:1]) if self.metrics.get("first_call_s") else None

    def repeated_call_s(self) -> float:
        return unshared_s(self.calls[1:])

    def cpu_s_per_gradient(self) -> float:
        """Per chain, for a sampler that takes no gradient."""
        gradients = sum(chain.gradients or 0 for chain in self.chains)
        return _cpu_s(self.chains) / (gradients or len(self.chains))

    def stretch(self) -> float | None:
        """How much longer than its CPU time a round would take on a core of its own."""
        waits = [each.off_cpu_s for each in self.repeats if each.off_cpu_s is not None]
        return 1 + sum(waits) / _cpu_s(self.repeats) if len(waits) == len(self.repeats) else None

    def stretch_alone(self) -> float:
        """Where each side runs alone, the wall clock can stand in."""
        return self.stretch() or sum(each.wall_s or 0 for each in self.repeats) / _cpu_s(self.repeats)

    def noticeable_compile_s(self) -> float | None:
        return None if self.compile_cpu_s is None else max(self.compile_cpu_s, LEAST_COMPILE_S)


def unshared_s(calls: Sequence[Call]) -> float:
    """The mean time that the calls would take on a core of their own, so waiting counts too."""
    return (_cpu_s(calls) + sum(call.off_cpu_s or 0 for call in calls)) / len(calls)


def rss_growths_mb(calls: Sequence[Call]) -> list[float]:
    """What each repeated call added to resident memory."""
    return [after.rss_mb - before.rss_mb for before, after in pairwise(calls)]


def _cpu_s(rounds: Sequence[ChainFigures | Call]) -> float:
    return sum((each.wall_s or 0) if each.cpu_s is None else each.cpu_s for each in rounds)
