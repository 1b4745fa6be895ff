from dataclasses import replace
from pathlib import Path

from pplbench.ppls import numpyro
from pplbench.ppls.spec import PPL, PYTHON, Algorithm, GivenSetting, Recipe

HERE = Path(__file__).parent
SUPPORTS = ("device=gpu", "precision=float32")
# Pathfinder does the work of every iteration that it is allowed, even after its path has ended.
MOST_ITERATIONS = 100
FEWEST_STEPS = 1.1  # in an average path of MAMS
assert numpyro.SPEC.pinned is not None

SPEC: PPL = PPL(
    name="blackjax",
    adapter=HERE / "adapter.py",
    inspector=numpyro.SPEC.inspector,
    programs=numpyro.SPEC.programs,
    algorithms=("nuts",),
    supports=(*SUPPORTS, "metric=dense"),
    why_not={
        "gradient": "BlackJAX takes the gradients of NumPyro's programs; see numpyro's",
        **dict.fromkeys(
            ("nuts@call", "chain_method=parallel", "chain_method=vectorized"),
            "BlackJAX has no entry point for a whole fit; its users write their own loop",
        ),
        GivenSetting("iterations", ("pathfinder",), lambda settings: settings.iterations > MOST_ITERATIONS): (
            f"BlackJAX's Pathfinder cannot stop early, so it runs at most iterations={MOST_ITERATIONS}"
        ),
        GivenSetting(
            "mean_steps", ("mams",), lambda settings: float(settings.own["mean_steps"]) <= FEWEST_STEPS
        ): (f"mean_steps must be above {FEWEST_STEPS}, or BlackJAX's tuner shrinks its step to 0"),
    },
    packages=("blackjax", *numpyro.SPEC.packages),
    detect=lambda: replace(SPEC, detect=None).is_here() and numpyro.SPEC.is_here(),
    pinned=replace(numpyro.SPEC.pinned, libraries=("blackjax==1.7.1", *numpyro.SPEC.pinned.libraries)),
    newest=Recipe((PYTHON,), ("blackjax", "numpyro")),
    optional=True,
    is_specialist=True,
    more_algorithms=tuple(
        Algorithm(name, "blackjax", HERE / f"{name}.py", like=name, supports=SUPPORTS)
        for name in ("mams", "mclmc", "pathfinder")
    ),
)
