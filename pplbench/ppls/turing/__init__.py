from pathlib import Path

from pplbench.core.settings import ALGORITHMS
from pplbench.ppls.spec import PPL, Choices

FORWARD_MODE_LIMIT = 20  # parameters


def own_settings(algorithm: str, parameters: int) -> Choices:
    """Forward mode's cost grows with the number of parameters, and reverse mode's does not."""
    back_ends = (
        ("forwarddiff", "mooncake") if parameters <= FORWARD_MODE_LIMIT else ("mooncake", "forwarddiff")
    )
    return {} if algorithm == "gibbs" else {"autodiff": (*back_ends, "reversediff")}


SPEC = PPL(
    name="turing",
    adapter=Path(__file__).with_name("adapter.jl"),
    programs=Path(__file__).with_name("{model}.jl"),
    algorithms=ALGORITHMS,
    packages=("Turing", "DynamicPPL", "AdvancedHMC", "AdvancedVI", "ForwardDiff", "Mooncake"),
    optional=True,
    own_settings=own_settings,
)
