"""A program's computed nodes at many points, from one compilation.

A script cannot change a value of a compiled model. So each parameter is read from a table, in the row that a
counter names, and the counter is two nodes whose Gibbs steps each move them on by a half.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pplbench.core.errors import ProgramError
from pplbench.core.split import Arrays
from pplbench.ppls.jags.executable import Jags
from pplbench.ppls.jags.source import Relation

TABLE, LOG_DENSITY, ROW = "pplbench.table.", "pplbench.logdensity.", "pplbench.row"
COUNTER = f"""pplbench.u ~ dnorm(0, 1.0E-20) pplbench.v ~ dnorm(pplbench.u, 1.0E8)
pplbench.pull ~ dnorm(pplbench.v, 5.0E-5) {ROW} <- max(1, min(pplbench.rows, round(pplbench.u)))"""
PULL = 2e12  # times 5e-5, over 1e8, is one row. The noise after 1,000 rows is 0.005
ONE_NODE_AT_A_TIME = 'set factory "glm::Generic" off, type(sampler)'
MOST_ROWS, MOST_VALUES = 1000, 500_000  # of a table
WITHOUT_A_FUNCTION = ("dinterval", "dround", "dsum", "sum")


def has_log_density(relation: Relation) -> bool:
    return not (relation.bounds or relation.distribution in WITHOUT_A_FUNCTION)


def written_at(jags: Jags, points: Sequence[Arrays], names: Sequence[str]) -> Iterator[Path]:
    """For each share of the points, the stem of files with an iteration a point.

    The names may be those of observed nodes after `LOG_DENSITY`.
    """

    def replaced(relation: Relation, _text: str) -> str:
        if (mask := jags.unobserved.get(relation.name)) is not None:
            index = ",".join(relation.index or [""] * mask.ndim)
            return f"{relation.node()} <- {TABLE}{relation.name}[{ROW}, {index}]"
        if LOG_DENSITY + relation.name not in names:
            return f"{_one_entry(relation)} <- 0"  # a loop may not be empty
        arguments = ", ".join([relation.node(), *relation.arguments])
        return f"{_one_entry(relation)} <- logdensity.{relation.distribution[1:]}({arguments})"

    jags.write_program("replay.bug", jags.source.changed(replaced, more=COUNTER.replace("\n", " ")))
    jags.write("counter.R", {"pplbench.u": 0, "pplbench.v": 0})
    blanks = {
        name: np.full(np.shape(jags.data[name]), np.nan) for name in jags.unobserved if name in jags.data
    }
    most = min(max(MOST_VALUES // sum(each.size for each in jags.unobserved.values()), 1), MOST_ROWS)
    for first in range(0, len(points), most):
        rows = [*map(jags.as_data, points[first : first + most])]
        tables = {TABLE + name: np.stack([each[name] for each in (*rows, rows[0])]) for name in rows[0]}
        jags.write("tables.R", {**tables, **blanks, "pplbench.rows": len(rows) + 1, "pplbench.pull": PULL})
        starting = *jags.compiling("replay.bug", "tables.R"), 'parameters in "counter.R"', "initialize"
        ending = f"update {len(rows)}", "coda *", f'coda {ROW}, stem("rows")'
        jags.run(ONE_NODE_AT_A_TIME, *starting, *jags.monitoring([*names, ROW]), *ending)
        counted = np.loadtxt(jags.folder / "rowschain1.txt", ndmin=2)
        if not np.array_equal(counted[:, 0], counted[:, 1]):
            raise ProgramError("this JAGS does not go through the draws in order, so it cannot score them")
        yield jags.folder / "CODA"


def _one_entry(relation: Relation) -> str:
    """A node that is an array has one density. It goes where the array begins."""
    index = [f"min({each})" if ":" in each else each or "1" for each in relation.index]
    return LOG_DENSITY + relation.name + (f"[{','.join(index)}]" if index else "")
