from pathlib import Path

from pplbench.core.settings import ALGORITHMS
from pplbench.ppls import nutpie_options
from pplbench.ppls.numpyro import PINS
from pplbench.ppls.pymc import ways
from pplbench.ppls.spec import NUMPY, PPL, PYTHON, SCIPY, Algorithm, DensitySource, GivenSetting, Recipe

# Later releases refuse this PyMC. Up to 0.15.1, they fit in the same way.
EXTRAS = "pymc-extras==0.12.1"

SPEC = PPL(
    name="pymc",
    adapter=Path(__file__).with_name("adapter.py"),
    call=Path(__file__).with_name("call.py"),
    gradient=Path(__file__).with_name("gradient.py"),
    interception=Path(__file__).with_name("interception.py"),
    inspector=Path(__file__).with_name("inspector.py"),
    programs=Path(__file__).with_name("{model}.py"),
    algorithms=ALGORITHMS,
    supports=("chain_method=parallel", "metric=dense", "precision=float32"),
    why_not={
        "chain_method=vectorized": "PyMC's own samplers cannot batch their chains",
        "compilation=jax": "of PyMC's samplers, only nutpie has compilation=jax",
        "metric=low_rank": "of PyMC's samplers, only nutpie has metric=low_rank",
        "device=gpu": "PyMC's own samplers run on the CPU only",
        GivenSetting(
            "init_radius",
            ("advi@call", "advi_fullrank@call", "hmc@call", "numpyro@call", "nutpie@call", "nuts@call"),
        ): ("pm.sample and pm.fit choose their own starts, and have no init_radius"),
    },
    packages=("pymc", "pytensor", "numba", "numpy", "scipy"),
    module="pymc",
    pinned=Recipe((PYTHON,), ("pymc==6.5.0", "pytensor==3.4.1", "numba==0.68.1", NUMPY, SCIPY)),
    newest=Recipe((PYTHON,), ("pymc",)),
    optional=True,
    ways=ways.WAYS,
    code=ways.code,
    unconstrained=DensitySource(),
    more_algorithms=(
        Algorithm(
            "nutpie",
            "pymc",
            Path(__file__).with_name("nutpie_sampler.py"),
            requires=(nutpie_options.REQUIREMENT,),
            call=Path(__file__).with_name("nutpie_call.py"),
            supports=("chain_method=parallel", "compilation=jax", "metric=low_rank"),
        ),
        Algorithm(
            "numpyro",
            "pymc",
            Path(__file__).with_name("numpyro_sampler.py"),
            requires=PINS,
            call=Path(__file__).with_name("numpyro_call.py"),
            supports=("chain_method=parallel", "metric=dense"),
            optional=True,
        ),
        *(
            Algorithm(name, "pymc", Path(__file__).with_name(f"{name}.py"), like=name, requires=(EXTRAS,))
            for name in ("laplace", "pathfinder")
        ),
    ),
)
