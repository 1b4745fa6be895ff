"""The quick tier on the real PPLs, checked by other routes than the scorer's."""

import arviz
import numpy as np
import pytest
from scipy.special import logsumexp

from pplbench.registration import CATALOGUE
from tests.independent import PUBLISHED_POSTERIOR, gp_log_likelihood
from tests.slow import slow_for

USUAL = [name for name, ppl in CATALOGUE.ppls.items() if not ppl.optional]
GP_CELLS = [
    (name, algorithm)
    for name in USUAL
    for algorithm in CATALOGUE.ppl(name).algorithms
    if algorithm in ("advi", "hmc", "nuts")
]
CELLS = slow_for(GP_CELLS, ("pyro", "hmc"))
MCMC_CELLS = slow_for([cell for cell in GP_CELLS if cell[1] != "advi"], ("pyro", "hmc"))


@pytest.fixture(scope="module")
def shared(new_project):
    return new_project()


@pytest.fixture(scope="module")
def run(shared, pytestconfig):
    (awkward := shared.folder / "tempo räry").mkdir()  # every PPL builds and runs in here
    options = ["-n", "2", "-m", " or ".join(USUAL), "--ppl-save-draws=draws", "-Werror"]
    if not pytestconfig.getoption("--slow"):
        options += ["-k", "gp_regression and not gp_regression-pyro-hmc and (not call or numpyro)"]
    elif not pytestconfig.getoption("--exhaustive"):
        longest = "(pystan or (pyro and not numpyro)) and (call or hmc or not gp_regression)"
        options += ["-k", f"not ({longest})"]
    return shared.run("benchmarks", *options, faults="", TMPDIR=str(awkward), CI="true")


@pytest.fixture
def cell(run, real, ppl, algorithm):
    real(ppl)
    assert run.case(ppl, algorithm) == ("passed", "")
    return run.cell(ppl, algorithm)


@pytest.fixture
def saved(shared, cell):
    return arviz.from_netcdf(shared.folder / "draws" / f"{cell['cell'].replace('/', '-')}.nc")


@pytest.mark.parametrize(("ppl", "algorithm"), CELLS)
def test_pll_agrees_with_scipy(cell, saved, published):
    draws = np.stack([saved.posterior[name].values.ravel() for name in PUBLISHED_POSTERIOR], axis=1)
    joint, pointwise = zip(*(gp_log_likelihood(published, *draw) for draw in draws), strict=True)
    assert len(draws) == 2000
    assert cell["pll"] == pytest.approx(logsumexp(joint, b=1 / 2000), abs=1e-9)
    assert cell["pll_per_point"] == pytest.approx(logsumexp(pointwise, axis=0, b=1 / 2000).mean(), abs=1e-9)


@pytest.mark.parametrize(("ppl", "algorithm"), MCMC_CELLS)
def test_diagnostics_agree_with_arviz(cell, saved):
    def values(by_name):
        return [float(by_name[name]) for name in PUBLISHED_POSTERIOR]

    assert cell["rhat_max"] == pytest.approx(max(values(arviz.rhat(saved))), rel=1e-9)
    assert cell["ess_bulk_min"] == pytest.approx(min(values(arviz.ess(saved, method="bulk"))), rel=1e-9)
    tail = arviz.ess(saved, method="tail", prob=(0.05, 0.95))
    assert cell["ess_tail_min"] == pytest.approx(min(values(tail)), rel=1e-9)
    assert saved.sample_stats["diverging"].dtype == bool
    assert cell["divergences"] == saved.sample_stats["diverging"].sum()


@pytest.mark.parametrize(("ppl", "algorithm"), MCMC_CELLS)
def test_the_posterior_is_the_exact_one(cell):
    for name, (mean, sd) in PUBLISHED_POSTERIOR.items():
        found = cell["posterior"][name]
        assert abs(found["mean"] - mean) < 4.5 * found["mean_se"] < 0.4 * sd
        assert abs(found["sd"] - sd) < 4.5 * found["sd_se"] < 0.4 * sd


@pytest.mark.parametrize(("ppl", "algorithm"), CELLS)
def test_every_ppl_does_the_same_work(cell, run, ppl, algorithm):
    others = [
        other
        for other in run.cells.values()
        if (other["model"], other["algorithm"], other["workload"]) == (cell["model"], algorithm, "chain")
    ]
    assert all(other["settings"] == cell["settings"] for other in others)
    expected, tolerance = {"advi": (8000, 0), "hmc": (80_000, 4), "nuts": (23_000, 4000)}[algorithm]
    at_starts = 4000 if "stan" in ppl and algorithm != "advi" else 0
    assert cell["gradients"] == pytest.approx(expected + at_starts, abs=tolerance)
    if algorithm != "advi":
        assert all(0.45 < chain["warmup_gradients"] / chain["gradients"] < 0.7 for chain in cell["chains"])
    assert all(0 < chain["cpu_s"] < 1.05 * chain["wall_s"] + 0.02 for chain in cell["chains"])  # one thread
    assert all(0 <= chain["off_cpu_s"] < chain["wall_s"] for chain in cell["chains"])


@pytest.mark.slow
@pytest.mark.parametrize("instance", ["eight_schools", "logistic_regression"])
@pytest.mark.parametrize("ppl", USUAL)
def test_the_other_quick_instances_match_their_references(run, real, ppl, instance):
    real(ppl)
    assert run.case(ppl, "nuts", instance) == ("passed", "")
    assert run.cell(ppl, "nuts", instance)["accuracy_sds"] < 0.25


@pytest.mark.parametrize("ppl", slow_for(USUAL, *(set(USUAL) - {"numpyro"})))
def test_each_ppl_has_a_call_cell(run, real, ppl):
    real(ppl)
    assert run.case(ppl, "nuts-call", "gp_regression.short") == ("passed", "")
    cell = run.cell(ppl, "nuts@call", "gp_regression.short")
    assert cell["divergences"] is not None
    assert (cell["compilations_per_call"] is not None) == (ppl in ("numpyro", "tfp"))
    if ppl == "tfp":
        assert (cell["calls"][0]["compilations"] > 0, cell["compilations_per_call"]) == (True, 0)


def test_numpyro_is_called_with_its_progress_bar_even_in_ci_and_is_guarded_without_it_too(run, real):
    real("numpyro")
    usual, bare = (run.cell("numpyro", "nuts@call", f"gp_regression.{each}") for each in ("short", "no_bar"))
    assert (usual["settings"]["progress_bar"], usual["compilations_per_call"]) == ("true", 0)
    assert (bare["settings"]["progress_bar"], bare["compilations_per_call"] > 0) == ("false", True)
    assert usual["fingerprint"] != bare["fingerprint"] == "7422db4a03297913"  # as it was before the setting
    assert [name for name in run.cells if "no_bar" in name] == [bare["cell"]]
