"""Where the values of JAGS's distributions lie. JAGS has no unconstrained scale, so this gives it one."""

import numpy as np

from pplbench.core.errors import ProgramError
from pplbench.core.split import Array, Arrays
from pplbench.ppls.inspection import refuse_discrete
from pplbench.ppls.jags.source import BugsSource, Relation

REAL = ("ddexp", "dlogis", "dmnorm", "dmnorm.vcov", "dmt", "dnorm", "dnt", "dt")
POSITIVE = (
    "dchisq", "dchisqr", "dexp", "df", "dgamma", "dgen.gamma", "dlnorm", "dnchisq", "dnchisqr",
    "dscaled.gamma", "dweib", "dweibull",
)  # fmt: skip
SIMPLEX = ("ddirch", "ddirich")
POSITIVE_DEFINITE = ("dscaled.wishart", "dwish")
DISCRETE = (
    "dbern", "dbin", "dbinom", "dcat", "dhyper", "dinterval", "dmulti", "dnbinom", "dnegbin", "dpois",
    "dsample",
)  # fmt: skip
FREE, EXPONENTIAL = "pplbench.free.", "pplbench.exp."  # prefixes for a parameter's unconstrained values
LEAST_GAP = 0.001  # of a large bound, so that a value written with six digits still lies within it
ROUNDED_SUM = 1e-5  # each part of a simplex is out by at most 5e-6 of itself


def as_data(free: Arrays) -> dict[str, Array]:
    """What the relations of `constrained` read."""
    return {FREE + name: each for name, each in free.items()} | {
        EXPONENTIAL + name: np.exp(each) for name, each in free.items()
    }


def constrained(relation: Relation) -> str:
    """A relation that computes the node from unconstrained values. JAGS then works out any bounds."""
    free, positive = relation.node(FREE), relation.node(EXPONENTIAL)
    if relation.distribution in SIMPLEX:
        value = f"{positive} / sum({positive})"
    elif relation.distribution in POSITIVE_DEFINITE:
        value = f"{free} %*% t({free})"
    elif all(ends := _ends(relation)):
        value = f"({ends[0]}) + (({ends[1]}) - ({ends[0]})) * ilogit({free})"
    elif any(ends):
        end = ends[0] or ends[1]
        value = f"({end}) {'+' if ends[0] else '-'} {positive} * max(1, abs({end}) * {LEAST_GAP})"
    else:
        value = free
    return f"{relation.node()} <- {value}"


def _ends(relation: Relation) -> tuple[str, str]:
    """The lower and the upper, as JAGS's expressions. One that it lacks is empty."""
    distribution, arguments = relation.distribution, relation.arguments
    if distribution in DISCRETE:
        refuse_discrete(relation.name)
    ends = {
        **dict.fromkeys(REAL, ("", "")),
        **dict.fromkeys(POSITIVE, ("0", "")),
        "dbeta": ("0", "1"),
        "dpar": (arguments[-1], ""),
        "dunif": (arguments[0], arguments[-1]),
    }
    if distribution not in ends:
        raise ProgramError(f"{relation.name} is a parameter from {distribution}, which pplbench cannot start")
    (lower, upper), (low_cut, high_cut) = ends[distribution], relation.bounds or ("", "")
    return (
        f"max({lower}, {low_cut})" if lower and low_cut else lower or low_cut,
        f"min({upper}, {high_cut})" if upper and high_cut else upper or high_cut,
    )


def with_whole_simplexes(draws: Arrays, source: BugsSource) -> dict[str, Array]:
    """Six digits leave a simplex's sum slightly off 1, and Stan would refuse to score it."""
    whole = dict(draws)
    for relation in source.relations:
        if relation.distribution in SIMPLEX and relation.name in draws:
            ranges = [axis for axis, index in enumerate(relation.index, 1) if not index or ":" in index]
            total = whole[relation.name].sum(axis=ranges[-1] if ranges else -1, keepdims=True)
            whole[relation.name] = whole[relation.name] / np.where(abs(total - 1) < ROUNDED_SUM, total, 1)
    return whole
