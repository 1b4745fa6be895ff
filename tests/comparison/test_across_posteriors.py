"""The gate's verdict on the mean over posteriors."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from pplbench import cli
from pplbench.comparison.across_posteriors import regressions
from pplbench.core.cell import Cell
from pplbench.core.comparison import PER_GRADIENT, Change, Comparison
from tests.project import COMPARE_FAKES

FIVE = """
for number in range(4):
    CASES[f"gp_regression.n{number}"] = Case(lambda model: model.published(), quick=NUTS)
"""


def cells(ratios, metric=PER_GRADIENT, tolerance=0.02, method="side by side", name="p{}", is_accepted=False):
    return [
        SimpleNamespace(
            key=Cell.parse(f"{name.format(number)}/stan/nuts"),
            comparison=Comparison(
                "main", method, 2, {metric: Change("inconclusive", each, 0.9, 1.1, tolerance)}
            ),
            is_accepted=is_accepted,
        )
        for number, each in enumerate(ratios)
    ]


def share_that_fail(cost, noise, runs=300):
    """Four in five of 45 posteriors have the cost."""
    rng, costs = np.random.default_rng(0), np.where(np.arange(45) % 5, cost, 1)
    return np.mean([any(regressions(cells(costs * rng.lognormal(0, noise, 45)))) for _ in range(runs)])


def test_three_per_cent_on_most_posteriors_fails_and_noise_does_not():
    assert share_that_fail(1.03, noise=0.02) > 0.97
    assert share_that_fail(1.0, noise=0.02) == 0
    assert share_that_fail(1.0, noise=0.2) <= 0.01


def test_one_lax_cell_does_not_excuse_the_rest():
    assert any(regressions([*cells([1.03] * 8), *cells([1.03], tolerance=0.5, name="lax")]))


def test_fewer_effective_draws_fail_even_against_a_saved_run():
    [found] = regressions(cells([0.97] * 5, "ess_per_gradient", 0.15, "stored"))
    assert "stan/nuts regressed across 5 posteriors: its ESS per gradient is 0.970×" in found.message


@pytest.mark.parametrize(
    "given",
    [
        cells([0.9] * 9),
        cells([1.1] * 9, "ess_per_gradient", 0.15),
        cells([1.01] * 9),
        cells([1.1] * 4),
        cells([1.1] * 9, name="p~seed{}"),
        cells([1.1] * 9, method="stored"),
        cells([1.1] * 9, is_accepted=True),
        cells([1.05] * 9, tolerance=0.1),
        cells([1] * 8 + [5]),
    ],
)
def test_what_does_not_fail(given):
    assert not any(regressions(given))


def test_a_run_fails_on_it_though_no_cell_does(project, toy, toy_options, capsys):
    project.write("fixtures/instances.py", FIVE)
    nuts = ("benchmarks", "--ppl-algorithm=nuts")
    project.run(*nuts, "--benchmark-save=base", **toy_options)
    toy.edit(GRADIENTS=1.03)
    comparing = (*nuts, *COMPARE_FAKES, "--ppl-no-rebuild")
    run = project.run(*comparing, "--ppl-report=report", **toy_options)
    message = "toy/nuts regressed across 5 posteriors"
    assert (run.code, message in run.output) == (1, True)
    assert "regressed" not in {cell["comparison"]["verdict"] for cell in run.cells.values()}
    assert {cell["failures"][0]["check"] for cell in run.cells.values()} == {"scoreboard"}
    assert message in (project.folder / "report/index.html").read_text()
    capsys.readouterr()
    cli.main(["export", str(project.folder / "report/record.json")])
    assert capsys.readouterr().out.count(message) == 1

    warned = project.run(*comparing, "--ppl-warn-only", **toy_options)
    assert (warned.code, f"WARNING: {message}" in warned.output) == (0, True)

    shards = [project.folder / f"{index}.json" for index in (1, 2)]
    for index, path in enumerate(shards, 1):
        shard = project.run(*comparing, f"--ppl-shard={index}/2", **toy_options)
        assert shard.code == 0
        path.write_text(json.dumps(shard.record))
    assert cli.main(["merge", *map(str, shards)]) == 1
    assert message in capsys.readouterr().err
