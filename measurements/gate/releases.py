"""The gate on real releases: JAX's slowdown from 0.4.31 to 0.4.33, and PPLs that are two years old.

python -m measurements.gate.releases FOLDER [jax] [PPL ...]
"""

import sys
import tempfile
from pathlib import Path

import pplbench
from measurements.gate import runs
from pplbench.core.algorithms import STOCK_ALGORITHMS
from pplbench.core.cell import Cell
from pplbench.environments import baselines, plans
from pplbench.measure.cell_setup import CellSetup
from pplbench.measure.fitting import checked_fit
from pplbench.registration import CATALOGUE
from pplbench.runner.execution import Execution
from pplbench.runner.process import require_import

GOOD, BAD = "0.4.31", "0.4.33"
OLD = {
    "stan": "cmdstan==2.35.0",
    "pystan": "pystan==3.10.0 httpstan==4.13.0 setuptools<81",
    "pyro": "pyro-ppl==1.9.1 torch==2.5.1",
    "numpyro": "numpyro==0.15.3 jax==0.4.31 jaxlib==0.4.31",
    "tfp": "tensorflow-probability==0.24.0 jax==0.4.31 jaxlib==0.4.31 optax==0.2.3 numpy<2",
    "pymc": "pymc==5.20.0 pytensor==2.26.4 arviz==0.20.0 matplotlib<3.10 numpy<2 scipy<1.15",
}
SHORT = {"warmup": 20, "iterations": 20, "draws": 10}


def jax_at(version: str) -> list[str]:
    return [f"jax=={version}", f"jaxlib=={version}"]


def jax_regression(folder: Path) -> None:
    cell = runs.cell("numpyro", "eight_schools")
    pythons = {
        each: runs.numpyro_environment(folder / f"jax-{each}", "numpyro==0.15.3", *jax_at(each))
        for each in (GOOD, BAD)
    }
    print("| JAX | compared by | exit code | found | packages |\n|---|---|--:|---|---|")
    for old, new in ((GOOD, BAD), (BAD, GOOD)):
        saved = folder / "jax" / f"{old}.json"
        runs.pytest(saved, [*cell, pythons[old]])
        ways = {
            "against": [f"--ppl-against=numpyro={' '.join(jax_at(old))}"],
            "rebuilt": [f"--benchmark-compare={saved}"],
            "stored": [f"--benchmark-compare={saved}", "--ppl-no-rebuild"],
        }
        for way, options in ways.items():
            entry = runs.pytest(saved.with_name(f"{old}-{way}.json"), [*cell, pythons[new], *options])
            packages = ", ".join(entry["comparison"]["packages"])
            print(
                f"| {old} → {new} | {way} | {entry['code']} | {runs.moved(entry)} | {packages} |", flush=True
            )


def old_release(name: str) -> None:
    """A short chain of each algorithm, after the proof."""
    candidate = runs.installed(name)
    old = baselines.obtain(
        candidate, plans.plan_spec(candidate, OLD[name], Path.cwd()), print, require_import
    )
    for algorithm in old.ppl.algorithms:
        model = pplbench.get_model("noisy_or_topic" if algorithm == "gibbs" else "eight_schools")
        problem = CATALOGUE.problem_of(model.instantiate(seed=1).split())
        short = {key: SHORT[key] for key in SHORT if key in STOCK_ALGORITHMS[algorithm].reads}
        setup = CellSetup.of(
            CATALOGUE, problem, Cell(model.name, name, algorithm), "quick", {**short, "chains": 1}
        )
        with tempfile.TemporaryDirectory() as folder:
            checked_fit(setup, Execution(old, Path(folder), timeout_s=900, keep_builds=True))
        print(f"{algorithm} runs on {old.versions}", flush=True)


if __name__ == "__main__":
    for part in sys.argv[2:] or ["jax", *OLD]:
        jax_regression(Path(sys.argv[1]).absolute()) if part == "jax" else old_release(part)
