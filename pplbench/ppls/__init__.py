"""The PPLs. Each folder's `__init__` describes one without importing it; only a child loads `adapter`."""

from pplbench.core.errors import require_known
from pplbench.ppls import numpyro, pyro, pystan, stan, tfp
from pplbench.ppls.spec import PPL

REGISTRY: dict[str, PPL] = {module.SPEC.name: module.SPEC for module in (stan, pystan, pyro, numpyro, tfp)}


def get(name: str) -> PPL:
    require_known("PPL", name, REGISTRY)
    return REGISTRY[name]
