"""One of a user's programs, once it has loaded and has said what its parameters are."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations, cycle, islice

import numpy as np

from pplbench.checks import equivalence
from pplbench.core.draws import pool, stack, unstack
from pplbench.core.errors import CellError, ProgramError
from pplbench.core.option_names import option
from pplbench.core.settings import Settings
from pplbench.core.split import Array, Arrays, is_numeric
from pplbench.ppls import jags, sources
from pplbench.problems.data.table import listed, plain
from pplbench.problems.user_programs.binding import Binding
from pplbench.runner.inspection_child import InspectionChild, ProgramOnData

NEAR_SEEDS, NEAR_RADIUS = (1000, 2000, 3000), 1.0
FAR_RADII, FAR_POINTS = (2.0, 5.0, 10.0, 10.0), 8  # the points at each radius
FAR_FACTORS = (1e-6, 1e3, -1e3, 1e6, -1e6, 1e9, -1e9)
POSTERIOR_POINTS, HAIR = 40, 1e-9
SHARES_OF_THE_RADIUS = (1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001)
MOST_GUESSES = 15  # at which arrays count from 1


class LoadedProgram:
    """Making one raises CellError if the program cannot be run on the problem's data."""

    def __init__(self, label: str, binding: Binding, child: InspectionChild) -> None:
        self.label, self._binding, self._child = label, binding, child
        self.view = child.on(binding.data_for(label))
        try:
            self.near = self._first_points()
            self._require_its_data()
        except ProgramError as error:
            about_an_index = re.search("IndexError|out of (bounds|range)", str(error))
            hint = self.index_hint(_can_draw) if about_an_index else None
            raise CellError("\n".join(filter(None, [str(error), hint, *self._about_the_data()]))) from None
        self._require_indices_within_bounds()

    def _first_points(self) -> list[Arrays]:
        """Some programs need JAX's arrays, as for `x.at[0]`, and some NumPy's, as for `int(x.max())`."""
        try:
            return self.probes_for(self, NEAR_SEEDS, NEAR_RADIUS)
        except ProgramError:
            if "jax" not in self._child.interpreter.ppl.packages or not self.view.task.data:
                raise
            with suppress(ProgramError):
                plain = self._child.on(self.view.task.data, needs_numpy=True)
                points = plain.draw(NEAR_SEEDS, NEAR_RADIUS)
                self._child.use_numpy_arrays()
                self.view = plain
                return points
            raise

    def probes_for(self, other: LoadedProgram, seeds: Sequence[int], radius: float) -> list[Arrays]:
        """Some programs have no density near zero. Their points lie as far out as a chain's usual start."""
        try:
            return self.draw_for(other, seeds, radius)
        except ProgramError:
            if radius >= Settings.init_radius:
                raise
            return self.draw_for(other, seeds, Settings.init_radius)

    def draw_for(self, other: LoadedProgram, seeds: Sequence[int], radius: float) -> list[Arrays]:
        """Random points of this program. They lie nearer zero if only there the other has a density."""
        for share in SHARES_OF_THE_RADIUS if other.rounds_probabilities else ():
            if len(points := self.view.roam(seeds, share * radius)) == len(seeds):
                probes = [probe.point for probe in equivalence.probes(points)]
                if all(math.isfinite(other.view.log_densities([each])[0]) for each in probes):
                    return points
        return self.view.draw(seeds, radius)

    @property
    def rounds_probabilities(self) -> bool:
        """Whether a large logit can leave it with no density, as in JAGS."""
        is_for_jags = self.view.task.program.suffix == jags.SPEC.programs.suffix
        return is_for_jags and any(name in self._text for name in jags.BINOMIALS)

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return _shapes(self.near[0])

    @cached_property
    def quantities(self) -> dict[str, tuple[int, ...]]:
        """The shapes of its parameters, and of what it derives from them."""
        return self.shapes | _shapes(self.view.derived(self.near[:1])[0])

    @cached_property
    def far(self) -> list[Arrays]:
        """Points near the edges of its constraints, and points at the scales where data may lie."""
        edges = [
            point
            for number, radius in enumerate(FAR_RADII, 1)
            for point in self.view.roam(range(number * FAR_POINTS, (number + 1) * FAR_POINTS), radius)
        ]
        base = self.near[0]
        # Far out, such a matrix is singular to within rounding, and each PPL may judge it differently.
        matrices = {name: value for name, value in base.items() if _is_symmetric_or_triangular(value)}
        scaled = [{name: np.asarray(each * base[name]) for name in self._untied} for each in FAR_FACTORS]
        return [*({**point, **matrices} for point in edges), *({**base, **point} for point in scaled)]

    @cached_property
    def _untied(self) -> list[str]:
        """The parameters whose elements obey no equation, unlike a simplex's or a correlation matrix's."""

        def is_tied(values: Array) -> bool:
            sums = ((values**power).sum(axis) for axis in range(1, values.ndim) for power in (1, 2))
            return _is_symmetric_or_triangular(values[0]) or any(np.allclose(each, each[0]) for each in sums)

        return [name for name, values in stack(self.near).items() if not is_tied(values)]

    def among(self, draws: Arrays, are_exact: bool = False) -> list[Arrays]:
        """Some of these draws, as points at which any PPL can be asked.

        Rounding may have put a value on its bound, so each moves inwards by a hair. A rounded simplex does
        not sum to 1, and each PPL would mend that in its own way. So it gets a random value instead.
        """
        every = pool({name: draws[name] for name in self.shapes})
        count = len(next(iter(every.values())))
        chosen = unstack({name: values[:: -(-count // POSTERIOR_POINTS)] for name, values in every.items()})
        return [
            {
                **(point if are_exact else inner),
                **{
                    name: np.asarray(point[name] + HAIR * (inner[name] - point[name]))
                    for name in self._untied
                },
            }
            for point, inner in zip(chosen, cycle(self.near))
        ]

    @property
    def has_likelihood(self) -> bool:
        return bool(self.view.log_likelihoods(self.near[:1]).size)

    def on_test_data(self) -> ProgramOnData:
        view = self._child.on(self._binding.data_for(self.label, test=True))
        radius = NEAR_RADIUS * (SHARES_OF_THE_RADIUS[-1] if self.rounds_probabilities else 1)
        try:
            [point] = view.draw(NEAR_SEEDS[:1], radius)
        except ProgramError as error:
            raise CellError(f"on the test data, {error}") from None
        if changed := [name for name, _ in _shapes(point).items() ^ self.shapes.items()]:
            raise CellError(
                f"there can be no PLL, since the test data gives {self.label}'s {changed[0]} another shape"
            )
        if view.overruns(point) and not self.view.overruns(point):
            raise CellError(f"on the test data, the {self.label} program indexes past the end of an array")
        with suppress(ProgramError):
            if self._pools_its_rows(view, point):
                raise CellError(
                    f"there can be no PLL, since in {self.label} each row's likelihood depends on the other"
                    " test rows; if the program centres or scales its data, do that beforehand instead"
                )
        return view

    def _pools_its_rows(self, view: ProgramOnData, point: Arrays) -> bool:
        """Whether most observations' likelihoods change once the last test row is a copy of the first."""
        [before], test = view.log_likelihoods([point]), self._binding.test
        assert test is not None
        columns = {
            name: np.concatenate([values[:-1], values[:1]])
            for name, values in view.task.data.items()
            if name in test.passed and is_numeric(values) and len(values) == len(before)
        }
        if not columns or len(before) < 3:
            return False
        [after] = self._child.on({**view.task.data, **columns}).log_likelihoods([point])
        return after.shape == before.shape and bool(np.isclose(after, before, 1e-9, 0)[1:-1].mean() < 0.5)

    def index_hint(self, is_right: Callable[[ProgramOnData], bool]) -> str | None:
        """Advice on which arrays count from 1, if another choice makes the program right."""
        for guess in self._guesses():
            with suppress(ProgramError):
                if is_right(self._child.on(self._binding.data_for(self.label, one_based=guess))):
                    advice = (
                        f"pass {option('one_based')} {','.join(guess)}"
                        if guess
                        else f"leave out {option('one_based')}"
                    )
                    return (
                        f"The likely cause is an index base, as Python counts from 0 and Stan from 1:"
                        f" {advice} (one_based, from Python)"
                    )
        return None

    def _guesses(self) -> Iterator[list[str]]:
        """Other choices of the arrays that count from 1, the nearest to the user's first."""
        if self.view.task.program.suffix != ".py":
            return
        train = self._binding.train.of(self.label)
        indices = [
            name
            for name, values in train.items()
            if values.ndim and values.size and values.dtype.kind == "i" and np.min(values) >= 1
        ]
        changes = (each for count in range(1, len(indices) + 1) for each in combinations(indices, count))
        for changed in dict.fromkeys([*islice(changes, MOST_GUESSES), tuple(indices)] if indices else []):
            yield [name for name in indices if (name in changed) != (name in self._binding.one_based)]

    def _require_its_data(self) -> None:
        """An observation that the data lacks would quietly turn into a parameter."""
        file, data, names = self.view.task.program, self.view.task.data, self._binding.names
        if not self.shapes:
            raise ProgramError(f"{file} has no parameters")
        inputs = self._binding.inputs[self.label]
        lacking = [name for name in (*inputs.observable, *data) if data.get(name) is None]
        if file.suffix == jags.SPEC.programs.suffix:
            if lacking == inputs.observable and self._binding.train.unread:
                raise ProgramError(
                    f"{file} observes nothing, so JAGS would sample all of {', '.join(lacking)}"
                )
            self._require_whole_columns([name for name in inputs.optional if name in data])
            return
        ignored = [name for name in self.shapes if name in names]
        if ignored and file.suffix != ".stan" and not self.has_likelihood:
            raise ProgramError(f"{file} samples {ignored[0]}, which is in the data; take it as an argument")
        for name in lacking:
            is_observed = re.search(rf"\b(obs|observed)\s*=\s*{name}\b", self._text)
            is_misspelt = plain(name) in map(plain, names)
            if name in self.shapes or (is_observed and (is_misspelt or not self.has_likelihood)):
                raise ProgramError(
                    f"{file}: the data has no {name}, so the program would sample it instead of observing it"
                )

    def _require_whole_columns(self, nodes: Sequence[str]) -> None:
        """JAGS would take the top of a column for a shorter node that may be latent, and so fix that node."""
        rows, data = self._binding.train.rows, self.view.task.data
        for name in (name for name in nodes if rows and np.ndim(data[name])):
            without = self._child.on({key: value for key, value in data.items() if key != name})
            points: list[Arrays] = []
            with suppress(ProgramError):  # it cannot be latent
                points = without.roam(NEAR_SEEDS[:1], NEAR_RADIUS)
            if points and (size := points[0][name].size) < len(data[name]):
                raise ProgramError(
                    f"{self.view.task.program}: {name} has {size:,} elements, but the column {name!r} has"
                    f" {len(data[name]):,} rows; rename the column if {name} is a parameter"
                )

    def _require_indices_within_bounds(self) -> None:
        point = self.near[0]
        is_suspect = next(self._guesses(), None) is not None and self.view.overruns(point)
        if is_suspect and (hint := self.index_hint(lambda view: not view.overruns(point))):
            raise CellError(
                f"{self.view.task.program} indexes past the end of an array, which JAX lets pass\n{hint}"
            )

    @cached_property
    def _text(self) -> str:
        return "".join(map(sources.text_of, sources.files_of(self.view.task.program)))

    def _about_the_data(self) -> list[str]:
        """What may explain an error."""
        unread = [name for name in self._binding.names if name not in self.view.task.data]
        unused = [f"The program does not read the data's {listed(unread)}"] if unread else []
        return [*self._binding.train.gaps(self.label), *unused]


def _is_symmetric_or_triangular(value: Array) -> bool:
    if value.ndim < 2 or value.shape[-1] != value.shape[-2]:
        return False
    return np.allclose(value, value.swapaxes(-1, -2)) or not np.triu(value, 1).any()


def _shapes(point: Arrays) -> dict[str, tuple[int, ...]]:
    return {name: value.shape for name, value in point.items()}


def _can_draw(view: ProgramOnData) -> bool:
    return bool(view.draw(NEAR_SEEDS[:1], NEAR_RADIUS))
