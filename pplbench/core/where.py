"""Where a regression lies, as a profile of each side shows it."""

from dataclasses import dataclass
from typing import NamedTuple


class Frame(NamedTuple):
    """Of a stack, as a profiler gives it. An operation below Python has only a name."""

    name: str
    file: str = ""
    line: int = 0


Stack = tuple[Frame, ...]  # the outermost frame first
Sampled = list[tuple[Stack, float]]  # each with its seconds, megabytes or count


@dataclass(frozen=True)
class Gain:
    """What a phase, a function or an operation costs on each side."""

    name: str
    before: float | None  # None if there was no baseline to run
    after: float
    file: str | None = None  # from the top of its package
    line: int | None = None  # the candidate's line that leads to the gain
    changed: bool = False  # whether its code differs between the sides
    inside: str | None = None  # what it calls, if the gain lies in that

    @property
    def size(self) -> float:
        return self.after - (self.before or 0)


@dataclass(frozen=True)
class Flame:
    """A box of a flame graph. It reaches from `start` over the candidate's seconds."""

    name: str
    depth: int
    start: float
    before: float | None
    after: float


@dataclass(frozen=True)
class Where:
    """Each list has the largest gain first."""

    timed: str = ""  # what the seconds are of, such as "a chain"
    phases: tuple[Gain, ...] = ()
    gradients: Gain | None = None  # of a round, where they are counted
    functions: tuple[Gain, ...] = ()
    operations: tuple[Gain, ...] = ()  # below Python
    operations_of: str = ""  # what they are, and what their seconds are of
    allocations: tuple[Gain, ...] = ()  # in MB
    compilations: tuple[Gain, ...] = ()  # of a repeated call
    flames: tuple[Flame, ...] = ()
    notes: tuple[str, ...] = ()  # on what could not be seen
