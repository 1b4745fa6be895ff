from pathlib import Path

from pplbench.ppls.spec import NUMPY, PPL, PYTHON, Recipe, importable

SPEC = PPL(
    name="pyro",
    adapter=Path(__file__).with_name("adapter.py"),
    programs=Path(__file__).with_name("{model}.py"),
    algorithms=("advi", "hmc", "nuts"),
    packages=("pyro-ppl", "torch", "numpy"),
    is_here=importable("pyro"),
    pinned=Recipe((PYTHON,), ("pyro-ppl==1.9.2", "torch==2.14.1", NUMPY)),
    # Pyro 1.9.2 does not import on torch 2.16.
    newest=Recipe((PYTHON,), ("pyro-ppl", "torch<2.15")),
)
