"""From the two sides' stacks to the functions that gained, and to a flame graph."""

import linecache
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from pplbench.comparison.profile.functions import Function, Sources
from pplbench.core.where import Flame, Gain, Sampled, Stack

MOST_LISTED = 4
LEAST_SHARE = 0.1  # of the whole gain, for a function to be listed
MOST_OF = 0.75  # a function with this share of another's gain explains it as well
NOISE_SDS = 3
NARROWEST_FLAME, PASSED_ON = 0.01, 0.95
NOT_THE_USERS = ("pplbench/", "<frozen ")


class _Path(NamedTuple):
    """A stack of one side, in words that both sides share."""

    functions: tuple[Function, ...]
    frames: Stack
    before: float
    after: float


@dataclass
class _Cost:
    """Of a function, with all that it calls."""

    before: float = 0
    after: float = 0
    depths: float = 0  # summed over `after`

    @property
    def gain(self) -> float:
        return self.after - self.before

    @property
    def depth(self) -> float:
        return self.depths / self.after


class Difference:
    def __init__(self, sides: Sequence[Sampled], sources: Sequence[Sources], grain: float = 0) -> None:
        """The candidate comes last, and may be alone. `grain` is what one sample stands for."""
        self._sources, self._grain, self._is_alone = sources, grain, len(sides) == 1
        self._paths = []
        for sampled, of_side in zip(sides, sources, strict=True):
            for stack, amount in sampled:
                named = ((of_side.function(frame), frame) for frame in stack)
                kept = [each for each in named if not each[0].file.startswith(NOT_THE_USERS)]
                # A comprehension's frame has its function's name, and takes that one's place.
                kept = [[*same][-1] for _, same in groupby(kept, key=lambda each: each[0])]
                amounts = (0, amount) if of_side is sources[-1] else (amount, 0)
                self._paths.append(
                    _Path(tuple(each for each, _ in kept), tuple(at for _, at in kept), *amounts)
                )

    def gains(self) -> tuple[Gain, ...]:
        """With no baseline, the functions whose own code costs most."""
        paths = self._paths
        if self._is_alone:
            paths = [each._replace(functions=each.functions[-1:], frames=each.frames[-1:]) for each in paths]
        whole = _costs(paths)
        found: dict[Function, Gain] = {}
        callers: set[Function] = set()  # of those found, whose gains they would only repeat
        least = LEAST_SHARE * max(sum(each.after - each.before for each in paths), 0)
        while len(found) < MOST_LISTED and (deepest := self._explaining(paths, least)):
            through = [each for each in paths if deepest in each.functions]
            paths = [each for each in paths if deepest not in each.functions]
            function = self._to_blame(deepest, through)
            if function not in found and (function not in callers or self._is_changed(function)):
                found[function] = Gain(
                    function.name,
                    None if self._is_alone else whole[function].before,
                    whole[function].after,
                    function.file or None,
                    self._line(function, through) or None,
                    self._is_changed(function),
                    None if function == deepest else str(deepest),
                )
            callers.update(*(each.functions for each in through))
        return tuple(sorted(found.values(), key=lambda each: -each.size))

    def _explaining(self, paths: Sequence[_Path], least: float) -> Function | None:
        """`main` has the whole gain too, but as a small part of its cost. So that part weights a gain."""
        costs = _costs(paths)
        scores = {
            function: cost.gain**2 / cost.after
            for function, cost in costs.items()
            if cost.gain > max(least, NOISE_SDS * math.sqrt(self._grain * (cost.before + cost.after)))
        }
        enough = MOST_OF * max(scores.values(), default=0)
        best = (function for function, score in scores.items() if score >= enough)
        return max(best, key=lambda function: costs[function].depth, default=None)

    def _to_blame(self, deepest: Function, through: Sequence[_Path]) -> Function:
        """The nearest caller whose code changed. Failing that, the nearest that has a file."""
        above = [
            each._replace(functions=each.functions[: each.functions.index(deepest) + 1]) for each in through
        ]
        costs = _costs(above)
        callers = [function for function, cost in costs.items() if cost.gain >= MOST_OF * costs[deepest].gain]
        return max(callers, key=lambda each: (self._is_changed(each), bool(each.file), costs[each].depth))

    def _is_changed(self, function: Function) -> bool:
        return bool(function.file) and self._sources[-1].differs(function, self._sources[0])

    def _line(self, function: Function, through: Sequence[_Path]) -> int:
        """The candidate's line that gained most. The sides' lines are matched by their text."""
        gains: dict[str, float] = defaultdict(float)
        numbers: dict[str, int] = {}
        for path in through:
            if frame := dict(zip(path.functions, path.frames, strict=True)).get(function):
                gains[text := linecache.getline(frame.file, frame.line).strip()] += path.after - path.before
                numbers |= {text: frame.line} if path.after else {}
        return numbers[max(numbers, key=gains.__getitem__)] if numbers else 0

    def flames(self, is_named: Callable[[Function], bool]) -> tuple[Flame, ...]:
        """A function that only passes its time on to another is left out, unless it `is_named`."""
        narrowest = NARROWEST_FLAME * sum(each.after for each in self._paths)

        def boxes(paths: Sequence[_Path], level: int, depth: int, start: float) -> Iterator[Flame]:
            for function, (cost, its_paths) in _branches(paths, level).items():
                if cost.after < narrowest:
                    continue
                widest = max((each.after for each, _ in _branches(its_paths, level + 1).values()), default=0)
                if is_shown := not level or widest < PASSED_ON * cost.after or is_named(function):
                    yield Flame(
                        str(function), depth, start, None if self._is_alone else cost.before, cost.after
                    )
                yield from boxes(its_paths, level + 1, depth + is_shown, start)
                start += cost.after

        return tuple(boxes(self._paths, 0, 0, 0))


def _costs(paths: Sequence[_Path]) -> dict[Function, _Cost]:
    costs: dict[Function, _Cost] = defaultdict(_Cost)
    for path in paths:
        for depth, function in enumerate(dict.fromkeys(path.functions)):  # a recursive one counts once
            cost = costs[function]
            cost.before += path.before
            cost.after += path.after
            cost.depths += depth * path.after
    return costs


def _branches(paths: Sequence[_Path], level: int) -> dict[Function, tuple[_Cost, list[_Path]]]:
    branches: dict[Function, tuple[_Cost, list[_Path]]] = defaultdict(lambda: (_Cost(), []))
    for path in paths:
        if level < len(path.functions):
            cost, its_paths = branches[path.functions[level]]
            cost.before += path.before
            cost.after += path.after
            its_paths.append(path)
    return branches
