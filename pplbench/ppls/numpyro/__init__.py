from pathlib import Path

from pplbench.core.settings import ALGORITHMS
from pplbench.ppls import nutpie_options
from pplbench.ppls.numpyro import ways
from pplbench.ppls.spec import NUMPY, PPL, PYTHON, SCIPY, Algorithm, DensitySource, Recipe

PINS = ("numpyro==0.22.0", "jax==0.12.1", "jaxlib==0.12.1")
FUNSOR = "funsor==0.4.8"  # with which NumPyro enumerates
NUTPIE = Path(__file__).with_name("nutpie_sampler.py")

SPEC = PPL(
    name="numpyro",
    adapter=Path(__file__).with_name("adapter.py"),
    call=Path(__file__).with_name("call.py"),
    call_settings={"progress_bar": ("true", "false")},
    gradient=Path(__file__).with_name("gradient.py"),
    interception=Path(__file__).with_name("interception.py"),
    inspector=Path(__file__).with_name("inspector.py"),
    programs=Path(__file__).with_name("{model}.py"),
    algorithms=ALGORITHMS,
    supports=(
        "chain_method=parallel",
        "chain_method=vectorized",
        "compilation=cached",
        "device=gpu",
        "metric=dense",
        "precision=float32",
    ),
    packages=("numpyro", "jax", "jaxlib", "numpy", "scipy"),
    module="numpyro",
    ways=ways.WAYS,
    code=ways.code,
    unconstrained=DensitySource(),
    pinned=Recipe((PYTHON,), (*PINS, FUNSOR, NUMPY, SCIPY)),
    newest=Recipe((PYTHON,), ("numpyro", "funsor")),
    more_algorithms=(
        Algorithm("laplace", "numpyro", Path(__file__).with_name("laplace.py"), like="laplace"),
        Algorithm(
            "nutpie",
            "numpyro",
            NUTPIE,
            requires=(nutpie_options.REQUIREMENT,),
            call=NUTPIE,
            supports=("chain_method=parallel", "metric=low_rank", "precision=float32"),
            optional=True,
        ),
    ),
)
