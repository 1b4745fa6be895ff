"""What a JAGS program says about itself. Its parameters are the stochastic nodes that are not data."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pplbench.core.errors import ProgramError
from pplbench.core.split import Array, Arrays
from pplbench.ppls.contract import Job
from pplbench.ppls.inspection import Inputs, Inspector
from pplbench.ppls.jags import BINOMIALS, density, formats, replay, supports
from pplbench.ppls.jags.executable import SCRIPT_WORDS, Jags
from pplbench.ppls.jags.source import NAME, BugsSource, Relation
from pplbench.ppls.stan import LIKELIHOOD

POINTS_A_RUN = 200
DEVIANCES = "monitor deviance, type(mean)"  # -2 times the log density of each node
MISS = "pplbench.miss."  # a prefix for the chance of a trial's failure, where one was observed
LEAST_MISS = 1e-5  # JAGS takes it as 1 - p, so one this small is right to 11 digits


class JagsInspector(Inspector):
    def __init__(self, job: Job) -> None:
        self._jags = jags = Jags(job)
        self._parameters = [name for name in jags.source.variables if name in jags.unobserved]
        if not self._parameters:
            raise ProgramError(f"{job.program} has no parameters")
        self._indexed = set(filter(jags.source.is_indexed, jags.source.variables))
        stochastic = jags.source.stochastic
        self._computed = [
            name for name in jags.source.variables if name not in {*stochastic, *jags.data, *SCRIPT_WORDS}
        ]

        def constraining(relation: Relation, text: str) -> str:
            return supports.constrained(relation) if relation.name in jags.unobserved else text

        # JAGS writes nothing for a model that has no stochastic node.
        jags.write_program("draw.bug", jags.source.changed(constraining, more="pplbench.any ~ dnorm(0, 1)"))

    def draw(self, seed: int, radius: float) -> Arrays:
        jags, rng = self._jags, np.random.RandomState(seed)
        free = {name: rng.uniform(-radius, radius, jags.unobserved[name].shape) for name in self._parameters}
        partly_observed = {name: jags.data[name] for name in free if name in jags.data}
        blanks = {name: np.full(np.shape(values), np.nan) for name, values in partly_observed.items()}
        jags.write("free.R", supports.as_data(free) | blanks)
        try:
            jags.run(
                *jags.compiling("draw.bug", "free.R"),
                "initialize",
                *jags.monitoring(free),
                "update 1",
                "coda *",
            )
        except ProgramError as error:
            if density.is_about_values(error):
                raise ValueError(str(error)) from None  # another point may do
            raise
        drawn = supports.with_whole_simplexes(formats.read_coda(jags.folder / "CODA"), jags.source)
        point = self._point_of(drawn, 0)
        return point | {
            name: np.where(np.isnan(each), point[name], each) for name, each in partly_observed.items()
        }

    def allows(self, point: Arrays) -> bool:
        try:
            [stem] = self._written_at([point], [DEVIANCES])
        except ProgramError as error:
            # Any other fault, such as an overflow in the likelihood, does not show a bound.
            outside = re.search(rf"in node ({NAME}).*\n{density.OUTSIDE}", str(error))
            return not (outside and outside[1] in self._parameters)
        return all(
            math.isfinite(value) for name, value in formats.read_table(stem) if name in self._parameters
        )

    def log_density(self, point: Arrays) -> float:
        """There is none where rounding has spoilt it, so that no proof rests on such a point."""
        value = density.log_density(self._jags, point)
        return -math.inf if math.isfinite(value) and self._loses_digits(point) else value

    def _loses_digits(self, point: Arrays) -> bool:
        jags = self._jags
        misses = {MISS + each.name for each in jags.source.relations if each.distribution in BINOMIALS}
        if not misses:
            return False
        jags.write_program("misses.bug", jags.source.changed(_with_its_miss))
        [stem] = self._written_at([point], jags.monitoring(misses), "misses.bug")
        return any(((each > 0) & (each < LEAST_MISS)).any() for each in formats.read_coda(stem).values())

    def derived(self, points: Sequence[Arrays], names: Sequence[str] | None) -> list[Arrays]:
        if not (wanted := [name for name in self._computed if names is None or name in names]):
            return [{} for _ in points]
        written = map(formats.read_coda, replay.written_at(self._jags, points, wanted))
        return [self._point_of(each, row) for each in written for row in range(len(each[replay.ROW]))]

    def log_likelihoods(self, points: Sequence[Arrays]) -> list[Array]:
        if LIKELIHOOD in self._computed:
            return [each[LIKELIHOOD] for each in self.derived(points, [LIKELIHOOD])]
        observed = [each for each in self._jags.source.relations if each.name not in self._parameters]
        if observed and all(map(replay.has_log_density, observed)):
            names = sorted({replay.LOG_DENSITY + each.name for each in observed})
            return [
                row
                for each in map(formats.read_elements, replay.written_at(self._jags, points, names))
                for row in np.transpose([each[name][place] for name in names for place in sorted(each[name])])
            ]
        tables = map(formats.read_table, self._written_at(points, [DEVIANCES]))
        return [
            np.array([value / -2 for name, value in each if name not in self._parameters]) for each in tables
        ]

    def _written_at(
        self, points: Sequence[Arrays], monitoring: Sequence[str], program: str = "model.bug"
    ) -> Iterator[Path]:
        """The stem of each point's files. A point is given as data, so each needs a graph of its own."""
        jags = self._jags
        for first in range(0, len(points), POINTS_A_RUN):
            batch, commands = points[first : first + POINTS_A_RUN], ["load dic"]
            for number, point in enumerate(batch):
                jags.write(f"point{number}.R", jags.as_data(point))
                commands += [*jags.compiling(program, f"point{number}.R"), "initialize", *monitoring]
                commands += ["update 1", f'coda *, stem("at{number}")', "model clear", "data clear"]
            jags.run(*commands)
            yield from (jags.folder / f"at{number}" for number in range(len(batch)))

    def _point_of(self, written: Arrays, row: int) -> dict[str, Array]:
        """JAGS does not tell a number from a vector of one, but the program does."""
        return {
            name: np.array(written[name][row], ndmin=name in self._indexed)
            for name in self._jags.source.variables
            if name in written
        }


def _with_its_miss(relation: Relation, text: str) -> str:
    if relation.distribution not in BINOMIALS:
        return text
    chance, trials, *_ = *relation.arguments, "1"
    return f"{text} {relation.node(MISS)} <- ifelse({relation.node()} < ({trials}), 1 - ({chance}), 1)"


def inputs(job: Job) -> Inputs:
    return BugsSource(job.program).inputs()


inspect = JagsInspector
