import os
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from pplbench.core.settings import Settings
from pplbench.ppls import stan
from pplbench.ppls.spec import NUMPY, PPL, PYTHON, GivenSetting, Recipe
from pplbench.ppls.stan import toolchain


def use_cache(folder: Path) -> None:
    """Have httpstan keep its builds and fits here."""
    os.environ["XDG_CACHE_HOME"] = os.environ["HOME"] = str(folder)  # macOS derives the cache from HOME


def describe_compiler() -> dict[str, dict[str, str]]:
    """httpstan builds a model with the compiler that setuptools would choose."""
    if find_spec("httpstan") is None:
        return {}
    command = os.environ.get("CXX") or sysconfig.get_config_var("CXX")
    return {"httpstan": toolchain.compiler(command, os.environ)}


def _would_overlap(settings: Settings) -> bool:
    return settings.chain_method == "sequential" and min(settings.cores, settings.chains) > 1


SPEC = PPL(
    name="pystan",
    adapter=Path(__file__).with_name("adapter.py"),
    call=Path(__file__).with_name("call.py"),
    inspector=Path(__file__).with_name("inspector.py"),
    programs=stan.SPEC.programs,
    algorithms=("nuts",),
    supports=("chain_method=parallel",),
    why_not={
        **stan.LACKING,
        **dict.fromkeys(("advi", "advi_fullrank", "gibbs", "hmc"), "PyStan 3 offers NUTS only"),
        "gradient": "PyStan takes each gradient by an HTTP request, which its sampler does not; see stan's",
        "metric=dense": "PyStan 3 offers only a diagonal metric",
        GivenSetting("cores", ("nuts@call",), _would_overlap): (
            "on several cores, PyStan runs its chains at once; add chain_method=parallel"
        ),
    },
    packages=("pystan", "httpstan", "numpy"),
    module="stan",
    more_packages=f"{__name__}:describe_compiler",
    pinned=Recipe(
        (PYTHON,), ("pystan==3.14.0", "httpstan==4.17.0", "aiohttp==3.14.5", "setuptools==84.2.1", NUMPY)
    ),
    newest=Recipe((PYTHON,), ("pystan",)),
    needs_build=True,
)
