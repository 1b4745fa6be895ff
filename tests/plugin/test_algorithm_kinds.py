"""Added approximations and biased samplers, and which cells the newer algorithms and PPLs get."""

import re
import subprocess
import sys

import arviz
import pytest

from tests.project import ROOT

SAMPLER = """
import os
import numpy as np
from pplbench.ppls.contract import Output

def prepare(job):
    exact, settings = dict(np.load(os.environ["FAULT_POSTERIOR"])), job.settings

    def sample(seed, start):
        picks = np.random.default_rng(seed).choice(len(exact["weights"]), settings.draws, p=exact["weights"])
        draws = {{name: exact[name][picks] for name in job.shapes}}
        wide = draws | {{"sigma": 1.6 * draws["sigma"]}}
        stuck = {{name: np.repeat(values, 500)[: settings.draws] for name, values in draws.items()}}
        steps = np.arange(settings.warmup + settings.draws) % 5 + 1
        return {returns}

    return sample
"""
# By name: what it is like, and what a chain returns.
ADDED = {
    "counted": ("approximation", "Output.of_approximation(job, draws, 37)"),
    "uncounted": ("approximation", "Output.of_approximation(job, draws)"),
    "poor": ("approximation", "Output.of_approximation(job, draws | {'sigma': 3 * draws['sigma']})"),
    "pretender": ("advi", "Output.of_advi(job, draws)"),
    "unadjusted": ("mclmc", "Output.of_mcmc(job, wide, steps, None)"),
    "stuck": ("mclmc", "Output.of_mcmc(job, stuck, steps, None)"),
    "adjusted": ("mams", "Output.of_mcmc(job, wide, steps, None)"),
}
REGISTER = """
from pathlib import Path
from pplbench.extend import Algorithm, register

def pytest_configure(config):
    faulty.replace_registry(config)
    for name, (like, _) in {added}.items():
        register(Algorithm(name, "healthy", Path(name + ".py").absolute(), like))
"""


@pytest.fixture(scope="module")
def shared(new_project):
    return new_project()


@pytest.fixture(scope="module")
def run(shared):
    shared.write("conftest.py", REGISTER.format(added=ADDED))
    for name, (_, returns) in ADDED.items():
        shared.write(f"{name}.py", SAMPLER.format(returns=returns))
    return shared.run("benchmarks", "--ppl-save-draws=draws")


def test_an_approximation_has_its_true_count_of_gradients_or_none(run):
    cells = [run.cell("healthy", name) for name in ("counted", "uncounted", "pretender", "advi")]
    assert [cell["gradients"] for cell in cells] == [4 * 37, None, None, 4 * 2000]
    assert [cell["gradients_to_accuracy"] for cell in cells] == [37, None, None, 2000]
    assert all(cell["approximation"] and cell["outcome"] == "passed" for cell in cells)
    assert cells[0]["settings"].keys() == {"seed", "chains", "draws", "init_radius"}


def test_a_record_tells_one_algorithms_file_from_another(run):
    hashes = [
        run.cell("healthy", name)["sampler_hash"] for name in ("unadjusted", "adjusted", "stuck", "nuts")
    ]
    assert (hashes[0] == hashes[1] != hashes[2], hashes[3]) == (True, None)


def test_an_added_approximation_is_judged(run):
    assert "pll" in {failure["check"] for failure in run.cell("healthy", "poor")["failures"]}


def test_an_approximation_that_no_check_judged_is_not_recorded_as_passed(project):
    run = project.run("benchmarks", "--ppl-algorithm=advi", "--ppl-threshold=pll_z_max=off")
    assert (run.code, run.cell("healthy", "advi")["outcome"]) == (0, "not judged")


def test_only_a_sampler_that_is_biased_by_design_is_excused_its_error(run):
    unadjusted, adjusted = run.cell("healthy", "unadjusted"), run.cell("healthy", "adjusted")
    assert (unadjusted["outcome"], unadjusted["biased"]) == ("biased", True)
    assert "mean_z" in {failure["check"] for failure in adjusted["failures"]}
    assert "ess_bulk_min" in {failure["check"] for failure in run.cell("healthy", "stuck")["failures"]}


def test_not_reached_is_told_from_not_counted(run):
    costs = [run.cell("healthy", name)["to_accuracy"] for name in ("unadjusted", "uncounted")]
    assert costs[0]["gradients_to_accuracy"] == {
        "reached": False,
        **dict.fromkeys(("value", "low", "high")),
        "spent": 3 * 5000,
    }
    assert (costs[1]["gradients_to_accuracy"], costs[1]["seconds_to_accuracy"]["reached"]) == (None, True)


def test_saved_draws_have_each_draws_steps(run, shared):
    steps = arviz.from_netcdf(shared.folder / "draws/gp_regression-healthy-adjusted.nc").sample_stats[
        "n_steps"
    ]
    assert steps.values.tolist() == [[1, 2, 3, 4, 5] * 200] * 4
    assert run.cell("healthy", "adjusted")["gradients"] == 2 * steps.sum()


def collected(*options):
    command = [sys.executable, "-m", "pytest", "benchmarks", "--collect-only", "-q", *options]
    return set(re.findall(r"\[[\w.]+-(\w+)-(\w+)", subprocess.check_output(command, cwd=ROOT, text=True)))


def test_newer_cells_are_in_the_full_tier_and_only_where_they_exist():
    quick, full = collected(), collected("--ppl-tier=full")
    assert {algorithm for _, algorithm in quick} == {"advi", "hmc", "nuts", "nutpie"}
    assert not {ppl for ppl, _ in quick} & {"blackjax", "jags"}
    assert {algorithm for ppl, algorithm in full if ppl == "blackjax"} == {
        "nuts",
        "mams",
        "mclmc",
        "pathfinder",
    }
    assert {algorithm for ppl, algorithm in full if ppl == "jags"} == {"gibbs"}
    assert {ppl for ppl, algorithm in full if algorithm == "mclmc"} == {"blackjax"}
    assert collected("--ppl=blackjax,stan", "--ppl-algorithm=mclmc") == {
        ("blackjax", "mclmc"),
        ("stan", "mclmc"),
    }
