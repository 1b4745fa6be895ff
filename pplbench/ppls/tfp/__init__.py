from pathlib import Path

from pplbench.core.settings import GRADIENT_ALGORITHMS
from pplbench.ppls.spec import PPL, PYTHON, SCIPY, GivenSetting, Recipe

SPEC = PPL(
    name="tfp",
    adapter=Path(__file__).with_name("adapter.py"),
    call=Path(__file__).with_name("call.py"),
    gradient=Path(__file__).with_name("gradient.py"),
    inspector=Path(__file__).with_name("inspector.py"),
    programs=Path(__file__).with_name("{model}.py"),
    algorithms=GRADIENT_ALGORITHMS,
    supports=("chain_method=vectorized", "device=gpu", "precision=float32"),
    why_not={
        "chain_method=parallel": "TFP runs its chains as one batch; use chain_method=vectorized",
        "metric=dense": "TFP's windowed adaptation learns only a diagonal metric",
        "gibbs": "TFP has no Gibbs sampler for discrete parameters",
        "advi_fullrank@call": "TFP's ready-made full-rank surrogate fails under jax.jit",
        GivenSetting(
            "init_radius", ("advi@call",)
        ): "TFP's surrogate chooses its own start, and has no init_radius",
    },
    packages=("tensorflow-probability", "tfp-nightly", "jax", "jaxlib", "optax", "numpy", "scipy"),
    module="tensorflow_probability",
    pinned=Recipe(
        (PYTHON,),
        (
            "tensorflow-probability==0.25.0",
            "jax==0.6.2",
            "jaxlib==0.6.2",
            "optax==0.2.9",
            "numpy==2.3.5",
            SCIPY,
        ),
    ),
    # TFP 0.25 does not import on later versions of JAX, and its simplex fails on later ones of NumPy.
    newest=Recipe((PYTHON,), ("tensorflow-probability", "jax<0.7", "numpy<2.4", "optax")),
)
