"""The scorer's time and memory, as draws and test points grow.

python -m measurements.scoring
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from threadpoolctl import threadpool_limits

import pplbench
from pplbench.core.fit import Chain, Fit
from pplbench.core.settings import Settings
from pplbench.measure import scoring
from pplbench.workloads.chain import CHAIN

MODELS = (
    "logistic_regression",
    "robust_regression",
    "n_schools",
    "crowd_sourced_annotation",
    "gp_regression",
)
LINE = """model {
  a ~ dnorm(0, 0.01) b ~ dnorm(0, 0.01) tau ~ dgamma(1, 1)
  for (i in 1:N) { y[i] ~ dnorm(a + b * x[i], tau) }
}"""


def measure(name: str, times_n: int, draws: int) -> str:
    model, rng = pplbench.get_model(name), np.random.RandomState(0)
    split = model.instantiate(seed=2, n=times_n * model.design["n"].default).split()
    chains = []
    for seed in range(4):
        points = [model.random_point(rng, split, 1.0) for _ in range(draws)]
        stacked = {key: np.stack([point[key] for point in points]) for key in points[0]}
        chains.append(Chain(seed, 1.0, None, 1, None, None, None, stacked))
    fit = Fit(tuple(chains), 0, None, 0, "kept", 0, None, {}, "running", None)
    with threadpool_limits(1):
        started = time.process_time()
        CHAIN.score(CHAIN.scoring(fit, partial(model.test_log_likelihood, split=split), Settings("nuts")))
        seconds = time.process_time() - started
    return f"{seconds:.2f} s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"


def in_jags(rows: int = 1000) -> str:
    """Here a user's own program gives the likelihood, in a child."""
    rng, moments, result_of = np.random.RandomState(0), [], scoring.result_of
    train, test = ({"N": rows, "x": (x := rng.normal(size=rows)), "y": rng.normal(x)} for _ in range(2))

    def timed(*arguments):
        moments.append(time.monotonic())
        result = result_of(*arguments)
        moments.append(time.monotonic())
        return result

    with tempfile.TemporaryDirectory() as folder, mock.patch.object(scoring, "result_of", timed):
        (program := Path(folder, "line.bug")).write_text(LINE)
        pplbench.run(
            pplbench.problem("line", {"jags": program}, train, test_data=test), "jags", "gibbs", draws=1000
        )
    return f"a program in JAGS, with {rows} test rows: {moments[1] - moments[0]:.1f} s"


def main() -> None:
    print(in_jags(), end="\n\n")
    print("| model | usual n | 10 × n | 10 × n, 2 × draws |\n|---|--:|--:|--:|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        for name in MODELS:
            figures = [
                fresh.submit(measure, name, *size).result() for size in ((1, 1000), (10, 1000), (10, 2000))
            ]
            print(f"| {name} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
