"""A posterior to sample."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pplbench.core.files import digest
from pplbench.core.parameter import Parameter, Random, random_point
from pplbench.core.reference import ExactPosterior, LogLikelihood, Signature
from pplbench.core.score import Band
from pplbench.core.split import Arrays, Split
from pplbench.ppls.spec import Program

SIGNATURE_RADII = (0.5, 1.0, 1.0, 2.0, 2.0)  # stored references depend on these

Draw = Callable[[Random, float], Arrays]  # a random value of each parameter, within a radius


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """Data, and a program for each of some PPLs. Each optional part adds a check or a figure."""

    name: str  # MODEL or MODEL.INSTANCE
    split: Split
    program_data: Mapping[str, Any]  # all that a program may read, which leaves out the test set
    parameters: Mapping[str, Parameter]
    programs: Mapping[str, Program]  # by label
    discrete: bool = False
    log_density: Callable[[Arrays], float] | None = None  # in NumPy; each program is checked against it
    test_likelihood: Callable[[Arrays], LogLikelihood] | None = None  # gives the PLL
    exact_posterior: Callable[[], ExactPosterior | None] = field(default=lambda: None)
    band: Callable[[Arrays], Band | None] = field(default=lambda _draws: None)
    flaw: Callable[[], str | None] = field(default=lambda: None)  # looks for a mistake in its NumPy code
    own_start: Draw | None = None  # if chains should not start just anywhere within the radius
    own_probe: Draw | None = None  # the same for the points at which densities are evaluated

    def start(self, rng: Random, radius: float) -> Arrays:
        """Where a chain starts, in every PPL."""
        return (self.own_start or self.probe)(rng, radius)

    def probe(self, rng: Random, radius: float) -> Arrays:
        return self.own_probe(rng, radius) if self.own_probe else random_point(rng, self.parameters, radius)

    @cached_property
    def hash(self) -> str:
        """Covers all that decides the posterior and the PLL: the data, the priors and the code."""
        return digest(self.split.data_hash, self.signature)

    @cached_property
    def signature(self) -> Signature:
        parameters = [
            (name, [int(size) for size in each.shape], each.support) for name, each in self.parameters.items()
        ]
        # Programs that are checked against a density cannot change the posterior.
        unchecked = {} if self.log_density else self.programs
        sources = sorted((label, program.file.read_bytes()) for label, program in unchecked.items())
        with np.errstate(all="ignore"):
            values = [value if math.isfinite(value) else None for value in map(float, self._fixed_values())]
        return Signature(digest(parameters, sources), values)

    def _fixed_values(self) -> Iterator[float]:
        rng = Random(0)
        points = [self.probe(rng, radius) for radius in SIGNATURE_RADII]
        if self.log_density:
            yield from map(self.log_density, points)
        if self.test_likelihood:
            draws = {name: np.stack([point[name] for point in points]) for name in self.parameters}
            tested = self.test_likelihood(draws)
            yield from tested.joint
            yield from tested.pointwise.sum(axis=1)
