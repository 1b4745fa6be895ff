"""The cells of a user's own problem must find one posterior."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from pplbench import cli
from pplbench.comparison import whole_run
from pplbench.core.cell import Cell
from pplbench.core.failure import SAME_DENSITY, Failure
from pplbench.metrics import diagnostics
from pplbench.record.entry_parts import DataSource, Marginal

MEAN = "model { mu ~ dnorm(0, %s)\n for (i in 1:N) { y[i] ~ dnorm(mu, 1) } }"
TWO = ("benchmarks", "--ppl-program=jags=a.bug", "--ppl-program=jags.b=b.bug", "--ppl-data=a.csv")


def cell(label, draws, failures=(), data_hash="same", proven_against=("stan", "numpyro")):
    return SimpleNamespace(
        test=label,
        key=Cell.of("mine", label, "nuts"),
        instance=DataSource(data_hash, program="m", proven_against=proven_against),
        posterior={"mu[0]": Marginal(**diagnostics.moments(draws))},
        agreement_p=None if failures else 1e-4,
        failures=failures,
    )


def disagreements(cells):
    return {cell.test: failure for cell, failure in whole_run.disagreements(cells)}


def normal(seed):
    return np.random.RandomState(seed).normal(size=(4, 500))


@pytest.mark.parametrize("unit", [1e-3, 1e6])
@pytest.mark.parametrize(("shift", "stretch", "moment"), [(0.3, 1, "mean"), (0, 1.25, "sd")])
def test_another_mean_or_sd_fails_both_cells(unit, shift, stretch, moment):
    found = disagreements(
        [cell("stan", unit * normal(0)), cell("numpyro", unit * (shift + stretch * normal(1)))]
    )
    assert found["stan"] == found["numpyro"]
    assert f"they disagree on mu (the {moment} of mu[0] is" in found["stan"].message


@pytest.mark.parametrize(
    ("shifts", "blamed"),
    [((0, 0, 1), "c"), ((0, 0, 1, 1), "abcd"), ((0, 0.09, 0.18), "ac"), ((0, 1, 2), "abc")],
)
def test_those_that_differ_from_the_most_others_fail(shifts, blamed):
    labels = "abcd"[: len(shifts)]
    cells = [
        cell(label, normal(0) + shift, proven_against=tuple(labels))
        for label, shift in zip(labels, shifts, strict=True)
    ]
    assert "".join(sorted(disagreements(cells))) == blamed


@pytest.mark.parametrize("shape", ["normal", "standard_cauchy", "lognormal", "exponential"])
def test_two_right_samplers_agree_whatever_the_tails(shape):
    draw = getattr(np.random.RandomState(0), shape)
    pairs = ([cell(label, draw(size=(4, 100))) for label in ("stan", "numpyro")] for _ in range(100))
    assert not any(map(disagreements, pairs))


@pytest.mark.parametrize("terms", [{"data_hash": "other"}, {"failures": [Failure("rhat_max", "")]}])
def test_cells_on_other_data_or_without_convergence_are_not_compared(terms):
    assert disagreements([cell("stan", normal(0)), cell("numpyro", normal(1) + 1, **terms)]) == {}


def test_programs_that_were_never_given_together_are_not_compared():
    cells = [
        cell(label, normal(0) + shift, proven_against=()) for shift, label in enumerate(["stan", "numpyro"])
    ]
    assert disagreements(cells) == {}


def test_densities_that_differ_at_one_cells_draws_fail_the_other_too():
    failure = Failure(SAME_DENSITY, "they disagree on mu")
    assert disagreements([cell("stan", normal(0)), cell("numpyro", normal(1), [failure])]) == {
        "stan": failure
    }


@pytest.fixture
def project(project, real):
    real("jags")
    project.write("a.bug", MEAN % 0.01)
    project.write("a.csv", "y\n1\n2\n3\n")
    return project


def test_proven_is_printed_once_the_chains_have_agreed_too(project):
    project.write("b.bug", MEAN % "1 / 100")
    run = project.run(*TWO, "--ppl-workload=chain", "--ppl-report=report", faults="")
    assert run.code == 0
    for text in (run.output, (project.folder / "report/index.html").read_text()):
        assert "proven to be the same posterior: jags, jags.b" in text


def test_shared_quantities_that_differ_fail_the_run_and_a_merge_of_its_shards(project, capsys):
    project.write("b.bug", MEAN % 3)
    shared = (*TWO, "--ppl-workload=chain", "--ppl-shared=mu")
    run = project.run(*shared, faults="")
    assert (run.code, [each["outcome"] for each in run.cells.values()]) == (1, ["failed", "failed"])
    assert "jags/gibbs and jags.b/gibbs found different posteriors: they disagree on mu" in run.output
    assert [kind for kind, _ in run.junit.values()] == ["error", "error"]

    shards = [project.folder / f"{number}.json" for number in (1, 2)]
    for file in shards:
        shard = project.run(*shared, f"--ppl-shard={file.stem}/2", faults="")
        file.write_text(json.dumps(shard.record))
        assert shard.code == 0
    capsys.readouterr()
    assert cli.main(["merge", *map(str, shards)]) == 1
    merged = [each["extra_info"] for each in json.loads(capsys.readouterr().out)["benchmarks"]]
    assert [each["failures"][0]["check"] for each in merged] == 2 * ["same_posterior"]
