"""A program's log density. With the parameters given as data, JAGS's deviance is -2 times that.

JAGS writes six digits, in which a large likelihood would hide a wrong prior. So the deviance is read again,
with a further node that takes away what is known of it. Each reading gives the next six digits.
"""

import math

from pplbench.core.errors import ProgramError
from pplbench.core.split import Arrays
from pplbench.ppls.jags import formats
from pplbench.ppls.jags.executable import Jags

READINGS = 3  # 18 digits, which is more than a float64 has
OFFSET = "pplbench.offset[1:2] ~ ddirch(pplbench.alpha[1:2])"
OUTSIDE = "Node inconsistent with parents"
NO_DENSITY = (OUTSIDE, "Invalid parent values")


def log_density(jags: Jags, point: Arrays) -> float:
    try:
        known = 0.0
        for _ in range(READINGS):
            known += _reading(jags, point, less=known)
            if not math.isfinite(known):
                break
    except ProgramError as error:
        if is_about_values(error):
            return -math.inf
        raise
    return known


def is_about_values(error: ProgramError) -> bool:
    """Whether JAGS refused the point, and not the program."""
    return any(words in str(error) for words in NO_DENSITY)


def _reading(jags: Jags, point: Arrays, less: float) -> float:
    """Six digits of the log density less a number."""
    jags.write_program("offset.bug", jags.source.changed(more=OFFSET))
    jags.write("point.R", jags.as_data(point) | _offset(-less))
    compiling = jags.compiling("offset.bug", "point.R")
    jags.run("load dic", *compiling, "initialize", "monitor deviance", "update 1", "coda *")
    return float(formats.read_coda(jags.folder / "CODA")["deviance"][0]) / -2


def _offset(wanted: float) -> dict[str, list[float]]:
    """Data that give the further node this log density.

    No proper density reaches a large one. But JAGS does not check that a Dirichlet's values sum to 1, and
    gives (x, 1) under (alpha, 1) the log density (alpha - 1) log x + log alpha.
    """
    alpha = 2 + abs(wanted) / 100
    x = math.exp((wanted - math.log(alpha)) / (alpha - 1))
    return {"pplbench.offset": [x, 1], "pplbench.alpha": [alpha, 1]}
