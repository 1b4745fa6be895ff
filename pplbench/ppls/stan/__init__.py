import os
import re
import sys
from pathlib import Path

from pplbench.core.settings import GRADIENT_ALGORITHMS, Settings
from pplbench.ppls import nutpie_options
from pplbench.ppls.spec import NUMPY, PPL, PYTHON, Algorithm, DensitySource, GivenSetting, Recipe
from pplbench.ppls.stan import toolchain, ways

STANLI, BRIDGESTAN = "stanli==0.24.0", "bridgestan==2.9.0"
LIKELIHOOD = "log_lik"  # the usual name for each observation's log likelihood
LACKING: dict[str | GivenSetting, str] = {  # in PyStan too
    "chain_method=vectorized": "Stan cannot batch its chains",
    "device=gpu": "Stan's GPU support needs a build with OpenCL, which pplbench does not make",
    "precision=float32": "Stan computes in float64 only",
}


def find_cmdstan() -> Path | None:
    """The CmdStan that $CMDSTAN names, or else the one in this interpreter's conda environment."""
    if named := os.environ.get("CMDSTAN"):
        return Path(named).absolute()
    beside = Path(sys.prefix, "bin", "cmdstan")
    return beside if beside.is_dir() else None


def require_cmdstan() -> Path:
    home = find_cmdstan()
    if home is None or not (home / "makefile").is_file():
        raise FileNotFoundError(f"no CmdStan in {home or sys.prefix}: set CMDSTAN to its folder")
    return home


def describe_cmdstan() -> dict[str, dict[str, str]]:
    home = require_cmdstan()
    [version] = re.findall(r"CMDSTAN_VERSION\s*:=\s*(\S+)", (home / "makefile").read_text())
    variables = toolchain.variables_for(home)
    compiler = toolchain.compiler(variables.get("CXX", "g++"), variables)
    build = {"build": "its own flags, with the precompiled header"} if toolchain.has_usual_build(home) else {}
    return {"cmdstan": {"version": version, "home": str(home), **compiler, **build}}


def _on_stanli(
    name: str, file: str, requires: tuple[str, ...], supports: tuple[str, ...], call: str | None = None
) -> Algorithm:
    return Algorithm(
        name,
        "stan",
        Path(__file__).with_name(file),
        requires=(STANLI, *requires),
        call=Path(__file__).with_name(call or file),
        supports=("chain_method=parallel", *supports),
        optional=True,
        runtime="stanli",
    )


SPEC = PPL(
    name="stan",
    adapter=Path(__file__).with_name("adapter.py"),
    call=Path(__file__).with_name("call.py"),
    gradient=Path(__file__).with_name("gradient.py"),
    interception=Path(__file__).with_name("interception.py"),
    inspector=Path(__file__).with_name("inspector.py"),
    call_packages=("cmdstanpy",),
    programs=Path(__file__).with_name("{model}.stan"),
    algorithms=GRADIENT_ALGORITHMS,
    supports=("chain_method=parallel", "compilation=optimized", "metric=dense"),
    ways=ways.WAYS,
    code=ways.code,
    unconstrained=DensitySource((STANLI, BRIDGESTAN), "stanli"),
    why_not={
        **LACKING,
        "gibbs": "Stan has no sampler for discrete parameters",
        "hmc@call": "CmdStanPy offers no static HMC",
        GivenSetting(
            "init_radius", ("nutpie", "nutpie@call")
        ): "nutpie chooses its own starts in a Stan program",
        GivenSetting(
            "max_depth",
            ("walnuts", "walnuts@call"),
            lambda settings: settings.max_depth != Settings.max_depth,
        ): ("WALNUTS keeps a depth of its own"),
        GivenSetting("learning_rate", ("advi@call", "advi_fullrank@call")): (
            "CmdStanPy cannot read a fit that was given a learning_rate, so Stan searches for its own"
        ),
    },
    packages=("cmdstan", "numpy"),
    more_packages=f"{__name__}:describe_cmdstan",
    detect=lambda: find_cmdstan() is not None,
    pinned=Recipe((PYTHON, "cmdstan=2.39.0"), (NUMPY, "cmdstanpy==2.0.0")),
    newest=Recipe((PYTHON, "cmdstan"), ("numpy", "cmdstanpy")),
    oldest={"cmdstan": "2.32"},  # programs are checked by log_prob, whose column lp__ came in this one
    needs_build=True,
    more_algorithms=(
        *(
            Algorithm(name, "stan", Path(__file__).with_name(f"{name}.py"), like=name)
            for name in ("laplace", "pathfinder")
        ),
        _on_stanli(
            "nutpie", "nutpie_sampler.py", (BRIDGESTAN, nutpie_options.REQUIREMENT), ("metric=low_rank",)
        ),
        _on_stanli("stanli", "stanli_sampler.py", (), ("metric=dense",)),
        _on_stanli("walnuts", "walnuts.py", (BRIDGESTAN, "walnutpie==0.0.3"), (), "walnuts_call.py"),
    ),
)
