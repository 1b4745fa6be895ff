from pathlib import Path

from pplbench.extend import Algorithm, register

HERE = Path(__file__).parent
register(
    Algorithm("my_hmc", "*", HERE / "hmc.py", settings={"most_steps": 20}),
    Algorithm("gaussian", "numpyro", HERE / "gaussian.py", like="approximation", settings={"steps": 500}),
)
