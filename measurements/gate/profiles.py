"""Does the profile name slowdowns that are planted in the sources of real libraries?

    python -m measurements.gate.profiles [NAME ...]

Each plant is the first statement of a function, in a copy of the installed release. The gate's own launches
are left out: the profile is told which metric regressed.
"""

import ast
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pplbench
from measurements.gate import runs
from pplbench.comparison.bisect.steps import StepComparer
from pplbench.core.cell import Cell
from pplbench.core.comparison import PER_GRADIENT, Change, Comparison
from pplbench.measure.cell_setup import CellSetup
from pplbench.measure.installations import Installations
from pplbench.measure.options import MeasureOptions
from pplbench.registration import CATALOGUE
from pplbench.report import where_text
from pplbench.runner.execution import silent

SAMPLER = ("warm-up", "sampling")
FIRST, REPEAT = "first_call_s", "repeat_call_s"


class Plant(NamedTuple):
    cell: str
    metric: str
    place: str  # file:function
    code: str
    phases: tuple[str, ...]
    length: int = 500  # of the warm-up, and of the draws


def work(steps):
    return f"sum(i * i for i in range({steps}))"


def sines(array, count):
    return f"{array} + 1e-300 * jnp.sin(jnp.expand_dims({array}, -1) * jnp.arange(1, {count + 1})).sum(-1)"


# fmt: off
PLANTS = {
    "numpyro-density": Plant(
        "numpyro/nuts", PER_GRADIENT, "numpyro/distributions/continuous.py:Normal.log_prob",
        "value = value + 1e-300 * jnp.log1p(value**2) * jnp.log(2 + value**2) * jnp.exp(-value)",
        SAMPLER, 5000,
    ),
    "numpyro-integrator": Plant(
        "numpyro/nuts", PER_GRADIENT, "numpyro/infer/hmc_util.py:_kinetic_grad",
        f"r = jax.tree.map(lambda x: {sines('x', 2)}, r)", SAMPLER, 5000,
    ),
    "numpyro-tracing": Plant(
        "numpyro/nuts@call", FIRST, "numpyro/infer/hmc_util.py:build_tree", work(45_000_000), ("tracing",)
    ),
    "numpyro-afterwards": Plant(
        "numpyro/nuts@call", REPEAT, "numpyro/infer/mcmc.py:MCMC.get_samples", work(5_000_000),
        ("after sampling",),
    ),
    "pymc-integrator": Plant(
        "pymc/nuts", PER_GRADIENT, "pymc/step_methods/hmc/integration.py:CpuLeapfrogIntegrator._step",
        work(300), SAMPLER,
    ),
    "pymc-import": Plant(
        "pymc/nuts@call", FIRST, "pymc/sampling/mcmc.py:sample", "import pymc.planted", ("import",)
    ),
    "pymc-afterwards": Plant(
        "pymc/nuts@call", REPEAT, "pymc/stats/convergence.py:run_convergence_checks", work(10_000_000),
        ("after sampling",),
    ),
    "pyro-density": Plant(
        "pyro/nuts@call", REPEAT, "pyro/poutine/trace_struct.py:Trace.log_prob_sum", work(8000), SAMPLER, 50
    ),
    "pyro-integrator": Plant(
        "pyro/nuts", PER_GRADIENT, "pyro/ops/integrator.py:_single_step_verlet", work(4000), SAMPLER, 100
    ),
    "pymc-extras": Plant(
        "pymc/laplace", "compile_s",
        "pymc_extras/inference/laplace_approx/scipy_interface.py:_compile_functions_for_scipy_optimize",
        work(50_000_000), ("building the model",),
    ),
}
# fmt: on


def planted(plant, ppl, folder):
    file, function = plant.place.split(":")
    package = file.partition("/")[0]
    locate = f"import importlib.util as u; print(u.find_spec({package!r}).submodule_search_locations[0])"
    command = [runs.installed(ppl).executable, "-c", locate]
    shutil.copytree(subprocess.check_output(command, text=True).strip(), folder / package)
    node = ast.parse(text := (folder / file).read_text())
    for name in function.split("."):
        node = [each for each in node.body if getattr(each, "name", "") == name][-1]
    first, lines = node.body[0], text.splitlines(keepends=True)
    lines.insert(first.lineno - 1, f"{' ' * first.col_offset}{plant.code}\n")
    (folder / file).write_text("".join(lines))
    (folder / package / "planted.py").write_text(work(60_000_000))


def profile(plant, folder):
    cell = Cell.parse(f"eight_schools/{plant.cell}")
    planted(plant, cell.ppl, folder)
    problem = CATALOGUE.problem_of(pplbench.get_model(cell.model).instantiate(seed=1).split())
    settings = (
        {"warmup": plant.length, "draws": plant.length, "chains": 2} if cell.algorithm == "nuts" else {}
    )
    setup = CellSetup.of(CATALOGUE, problem, cell, "quick", settings)
    installations = Installations(CATALOGUE, Path.cwd())
    sides = (installations.plan(cell.ppl, f"env:PYTHONPATH={each}") for each in ("", folder))
    verdict = Comparison("the release", "side by side", 0, {plant.metric: Change("regressed", 1, 1, 1, 0)})
    return (
        StepComparer(installations, setup, MeasureOptions("quick"), 0, silent).locate(*sides, verdict).where
    )


def main(names):
    rows = []
    for name in names or PLANTS:
        plant, started = PLANTS[name], time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            where = profile(plant, Path(folder))
        print(
            f"{name}, in {time.monotonic() - started:.0f} s", *where_text.lines(where), sep="\n  ", flush=True
        )
        ratio = sum(each.after for each in where.phases) / sum(each.before for each in where.phases)
        function = where.functions[0].name if where.functions else "-"
        is_right = where.phases[0].name in plant.phases or plant.place.endswith(f":{function}")
        rows.append(f"| {name} | {ratio:.2f} | {where.phases[0].name} | {function} | {is_right} |")
    print(
        "| plant | slowdown | first phase | first function | right |\n|---|--:|---|---|---|", *rows, sep="\n"
    )


if __name__ == "__main__":
    main(sys.argv[1:])
