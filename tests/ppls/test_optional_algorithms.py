"""The samplers that run only when they are named, against the real libraries."""

from dataclasses import replace

import pytest

from pplbench.core.cell import Cell
from pplbench.measure.cell_setup import CellSetup
from pplbench.measure.installations import Installations
from pplbench.measure.measurer import Measurer
from pplbench.measure.options import MeasureOptions
from pplbench.problems.models.eight_schools import EightSchools
from pplbench.registration import CATALOGUE

OPTIONAL = [
    (name, each.name) for name, ppl in CATALOGUE.ppls.items() for each in ppl.more_algorithms if each.optional
]
PROBLEM = CATALOGUE.problem_of(EightSchools().instantiate(seed=1).split())
WALNUTS_WITH_A_CALLBACK = """
import walnutpie
from pplbench.ppls.stan import ways

def sample(log_density, dimension, start, rng, settings):
    options = ways.walnuts_options(settings) | {"num_chains": 1, "seed": int(rng.integers(1000))}
    return walnutpie.walnuts_pyfunc(log_density, inits=start, **options)[0]
"""


@pytest.fixture(scope="module")
def measure(tmp_path_factory):
    """One run, so that Stan builds once."""
    folder = tmp_path_factory.mktemp("run")
    measurer = Measurer(Installations(CATALOGUE, folder), MeasureOptions(), folder)

    def outcome(ppl, algorithm, workload, program=None):
        cell = Cell.of(PROBLEM.name, ppl, algorithm, workload)
        setup = CellSetup.of(CATALOGUE, PROBLEM, cell, "quick", {"target_accept": 0.9})
        return measurer.measure(program(setup) if program else setup)[0]

    return outcome


@pytest.mark.parametrize("workload", ["chain", "call"])
@pytest.mark.parametrize(("ppl", "algorithm"), OPTIONAL)
def test_it_finds_the_reference_posterior(real, measure, ppl, algorithm, workload):
    real(ppl)
    outcome = measure(ppl, algorithm, workload)
    assert outcome.failures == ()
    result = outcome.result
    assert result.metrics["accuracy_sds"] < 0.25
    assert {*CATALOGUE.ppl(ppl).added(algorithm).packages} <= {*result.fit.software}
    assert result.settings.used().get("runtime") == ("stanli" if ppl == "stan" else None)
    if workload == "chain":
        assert result.metrics["gradients"] > 4000
        assert ppl != "stan" or result.fit.build_peak_rss_mb is None  # CmdStan's build is not stanli's


def test_walnuts_gradients_are_those_that_a_callback_counts(real, measure, tmp_path):
    real("stan")
    (counting := tmp_path / "counting.py").write_text(WALNUTS_WITH_A_CALLBACK)

    def with_the_callback(setup):
        algorithm = replace(setup.ppl.added("walnuts"), file=counting)
        return replace(setup, ppl=replace(setup.ppl, more_algorithms=(algorithm,)))

    ours, theirs = (measure("stan", "walnuts", "chain", each).result for each in (None, with_the_callback))
    assert ours.metrics["gradients"] == pytest.approx(theirs.metrics["gradients"], rel=0.2)
    assert all(chain.steps.min() >= 1 and chain.warmup_gradients > 500 for chain in ours.fit.chains)


def test_a_stanli_that_reads_another_density_is_refused(real, measure, tmp_path):
    real("stan")
    (faulty := tmp_path / "faulty.py").write_text(
        "import stanli\n"
        "from pplbench.ppls.stan.stanli_sampler import define\n"
        "right = stanli.Model.log_prob_grad\n"
        "stanli.Model.log_prob_grad = lambda model, q: (right(model, q)[0] + 0.01 * q[0], None)\n"
    )

    def with_the_fault(setup):
        algorithm = replace(setup.ppl.added("stanli"), call=faulty)
        return replace(setup, ppl=replace(setup.ppl, more_algorithms=(algorithm,)))

    [failure] = measure("stan", "stanli", "call", with_the_fault).failures
    assert "the program is not the model" in failure.message


@pytest.mark.parametrize(("ppl", "algorithm"), OPTIONAL)
def test_it_joins_no_suite_and_no_other_cells_software_unless_it_is_named(ppl, algorithm):
    spec = CATALOGUE.ppl(ppl)
    assert algorithm not in spec.with_added(["nuts"])
    assert algorithm in spec.with_added(["nuts"], named=[algorithm])
    assert {*spec.added(algorithm).packages}.isdisjoint(spec.all_packages)
