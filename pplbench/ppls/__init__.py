"""The PPLs. Each folder's `__init__` describes one without importing it; only a child loads `adapter`."""

from pplbench.core.errors import require_known
from pplbench.core.settings import ALGORITHMS
from pplbench.ppls import numpyro, pymc, pyro, pystan, stan, tfp, turing
from pplbench.ppls.spec import PPL

REGISTRY: dict[str, PPL] = {
    module.SPEC.name: module.SPEC for module in (stan, pystan, pyro, numpyro, tfp, turing, pymc)
}


def get(name: str) -> PPL:
    require_known("PPL", name, REGISTRY)
    return REGISTRY[name]


def labels(model: str | None = None) -> list[str]:
    """Each PPL, and PPL.PROGRAM for each further program of a model, or of any."""
    named = ([name, *(f"{name}.{each}" for each in ppl.variants(model))] for name, ppl in REGISTRY.items())
    return list(dict.fromkeys(label for each in named for label in each))


def algorithms() -> dict[str, str]:
    """Every algorithm, with the stock one that it is like."""
    added = {name: like for ppl in REGISTRY.values() for name, like in ppl.offered.items()}
    return {name: name for name in ALGORITHMS} | added


def like(algorithm: str) -> str:
    require_known("algorithm", algorithm, algorithms())
    return algorithms()[algorithm]
