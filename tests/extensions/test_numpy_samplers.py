"""A sampler that is written once, in NumPy."""

from pathlib import Path

import numpy as np
import pytest

from pplbench.catalogue import Catalogue
from pplbench.core.errors import InputError
from pplbench.core.settings import Settings
from pplbench.ppls import numpy_samplers
from pplbench.ppls.contract import Job, VectorDensity
from pplbench.ppls.spec import Algorithm
from tests.project import ROOT

HMC = ROOT / "examples/own_sampler/hmc.py"


def log_normal(_job):
    def density(x):
        return (np.nan if x[0] > 100 else -x @ x / 2), -x

    return VectorDensity(density, lambda point: np.log(point["a"]), lambda rows: {"a": np.exp(rows)})


def chain_of(sample, algorithm="nuts"):
    settings = Settings(algorithm, warmup=3, draws=4)
    here = Path()
    job = Job(program=here, data={}, example={"a": np.ones(2)}, settings=settings, build=here, scratch=here)
    return numpy_samplers.prepare(sample, log_normal, job)(0, {"a": np.exp([1.0, 2.0])})


def test_a_generator_is_counted_by_iteration_and_its_draws_are_constrained():
    def sample(log_density, dimension, start, rng, settings):
        assert (dimension, start.tolist()) == (2, [1, 2])
        for count in range(1, 100):
            for _ in range(count):
                log_density(start)
            start += 1  # in place
            yield start

    output = chain_of(sample)
    assert (output.gradients, output.warmup_gradients, output.steps.tolist()) == (28, 6, [4, 5, 6, 7])
    assert np.log(output.draws["a"]) == pytest.approx(np.array([[5, 6], [6, 7], [7, 8], [8, 9]]))


@pytest.mark.parametrize(("rows", "algorithm"), [(4, "nuts"), (9, "nuts"), (4, "approximation")])
def test_an_array_keeps_its_last_rows_and_has_only_a_total(rows, algorithm):
    def sample(log_density, dimension, start, rng, settings):
        return [[row + 0 * log_density(start)[0], 0] for row in range(rows)]

    output = chain_of(sample, algorithm)
    assert (output.gradients, output.warmup_gradients) == (rows, None)
    assert np.log(output.draws["a"][:, 0]) == pytest.approx(range(rows - 4, rows))


def test_a_point_without_a_density_can_be_rejected():
    value, gradient = numpy_samplers.CountedDensity(log_normal(None), 2)([101, 0])
    assert (value, gradient.tolist()) == (-np.inf, [0, 0])


@pytest.mark.parametrize(
    ("sample", "words"),
    [
        (lambda *_: None, "at least 4 positions of 2 numbers each"),
        (lambda *_: np.zeros((2, 4)), r"gave an array of shape \(2, 4\)"),
        (lambda *_: iter(np.zeros((3, 2))), r"gave an array of shape \(3, 2\)"),
        (lambda density, *_: density(np.zeros(3)), r"log_density takes an array of shape \(2,\)"),
        (lambda *_: 1 / 0, "the sampler raised ZeroDivisionError"),
    ],
)
def test_a_mistake_is_named(sample, words):
    with pytest.raises(SystemExit, match=words):
        chain_of(sample)


def test_it_joins_each_ppl_that_gives_a_density():
    catalogue = Catalogue()
    catalogue.add(Algorithm("mine", "*", HMC, requires=["scipy"]), cases={})
    added = {name: each for name, ppl in catalogue.ppls.items() if (each := ppl.added("mine"))}
    assert {name: (each.runtime, each.packages[0]) for name, each in added.items()} == {
        "stan": ("stanli", "scipy"),
        "numpyro": (None, "scipy"),
        "pymc": (None, "scipy"),
    }
    with pytest.raises(InputError, match="has no file for calls"):
        catalogue.add(Algorithm("other", "*", HMC, call=HMC), cases={})


@pytest.mark.parametrize("ppl", ["stan", "numpyro", "pymc"])
def test_it_finds_the_posterior_in_each_ppl(project, add_example, real, ppl):
    real(ppl)
    add_example(project, "own_sampler")
    options = (f"--ppl={ppl}", "--ppl-model=eight_schools", "--ppl-algorithm=my_hmc", "--ppl-workload=chain")
    run = project.run("benchmarks", *options, faults="")
    cell = run.cell(ppl, "my_hmc", "eight_schools")
    assert (run.code, cell["accuracy_sds"] < 0.25) == (0, True)
    assert cell["gradients"] == pytest.approx(4 * 1000 * 10.5, rel=0.03)
    assert cell["ess_per_1000_gradients"] == pytest.approx(1000 * cell["ess_bulk_min"] / cell["gradients"])


def test_stans_matrices_and_constraints_survive_the_way_there_and_back(project, add_example, real):
    real("stan")
    project.write(
        "matrix.stan",
        """
        parameters { matrix[2, 3] m; array[2] simplex[3] s; }
        model {
          for (i in 1:2) for (j in 1:3) m[i, j] ~ normal(10 * i + j, 1);
          s[1] ~ dirichlet([20, 10, 10]');
          s[2] ~ dirichlet([10, 10, 20]');
        }
        """,
    )
    add_example(project, "own_sampler")
    options = ("--ppl-program=stan=matrix.stan", "--ppl-algorithm=my_hmc", "--ppl-workload=chain")
    [cell] = project.run("benchmarks", *options, faults="").cells.values()
    means = {name: each["mean"] for name, each in cell["posterior"].items()}
    assert [means[name] for name in ("m[0,2]", "m[1,0]")] == pytest.approx([13, 21], abs=0.3)
    assert [means[name] for name in ("s[0,0]", "s[0,2]", "s[1,2]")] == pytest.approx(
        [0.5, 0.25, 0.5], abs=0.03
    )
