from pathlib import Path

from pplbench.extend import Algorithm, register

SAMPLER = Path(__file__).with_name("sampler.py")
register(Algorithm("blackjax_nuts", "numpyro", SAMPLER, like="nuts", requires=["blackjax==1.7.1"]))
