from pathlib import Path

from pplbench.core.settings import ALGORITHMS
from pplbench.ppls.spec import PPL, Choices, GivenSetting

FORWARD_MODE_LIMIT = 20  # inputs of a gradient


def own_settings(algorithm: str, parameters: int) -> Choices:
    """Forward mode's cost grows with a gradient's inputs, which for ADVI are the guide's parameters."""
    inputs = parameters * {"advi": 2, "advi_fullrank": 1 + parameters}.get(algorithm, 1)
    back_ends = ("forwarddiff", "mooncake") if inputs <= FORWARD_MODE_LIMIT else ("mooncake", "forwarddiff")
    return {} if algorithm == "gibbs" else {"autodiff": (*back_ends, "reversediff")}


SPEC = PPL(
    name="turing",
    adapter=Path(__file__).with_name("adapter.jl"),
    call=Path(__file__).with_name("call.jl"),
    gradient=Path(__file__).with_name("gradient.jl"),
    inspector=Path(__file__).with_name("inspector.jl"),
    programs=Path(__file__).with_name("{model}.jl"),
    algorithms=ALGORITHMS,
    supports=("chain_method=parallel", "metric=dense"),
    why_not={
        "chain_method=vectorized": "Turing cannot batch its chains",
        "device=gpu": "Turing's samplers run on the CPU only",
        "precision=float32": "pplbench runs Turing in float64 only",
        GivenSetting("init_radius", ("advi@call", "advi_fullrank@call")): (
            "Turing's vi chooses its own start, and has no init_radius"
        ),
    },
    packages=("Turing", "DynamicPPL", "AdvancedHMC", "AdvancedVI", "ForwardDiff", "Mooncake"),
    optional=True,
    own_settings=own_settings,
)
