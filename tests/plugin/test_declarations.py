"""What a suite may declare about its cells: settings, slowness and expected failures."""

import math

import pytest

from fixtures.instances import STOCK
from pplbench.core.cell import Cell
from pplbench.core.errors import InputError
from pplbench.core.failure import QUALITY, ExpectedFailure, Failure

CASE = """
    CASES = {
        "gp_regression": Case(
            lambda model: model.published(),
            quick=["nuts"],
            settings={"nuts": {"draws": 600}},
            slow={"sleepy/*": "it sleeps"},
            expected_failures={"[uchn]*/nuts": "it cannot mix"},
        )
    }
"""


@pytest.fixture
def declared(project):
    project.write("fixtures/instances.py", CASE)
    return project


def test_declared_cells_are_shown_as_such_and_keep_the_run_green(declared):
    run = declared.run("benchmarks", faults="healthy unmixed sleepy")
    assert run.code == 0
    failed, passed = run.cell("unmixed"), run.cell("healthy")
    assert (failed["outcome"], failed["expected_failure"]) == ("failed", "it cannot mix")
    assert failed["rhat_max"] > 1.05
    assert (passed["outcome"], passed["expected_failure"], passed["settings"]["draws"]) == (
        "passed",
        None,
        600,
    )
    assert "expected failure: rhat_max" in run.row("unmixed")
    assert "too slow (see --ppl-slow): it sleeps" in run.row("sleepy")
    assert [entry["cell"] for entry in run.record["pplbench"]["slow"]] == ["gp_regression/sleepy/nuts"]


def test_a_slow_cell_runs_on_request(declared):
    assert declared.run("benchmarks", "--ppl-slow", faults="sleepy").cell("sleepy")["outcome"] == "passed"


def test_a_declaration_excuses_neither_a_crash_nor_broken_draws(declared):
    run = declared.run("benchmarks", faults="crash nan")
    assert [run.case(ppl)[0] for ppl in ("crash", "nan")] == ["failure", "failure"]
    assert run.cell("nan")["expected_failure"] is None


def test_a_declaration_that_names_its_checks_excuses_no_other(project):
    named = 'pplbench.ExpectedFailure("it diverges", ["divergence_rate"])'
    project.write("fixtures/instances.py", CASE.replace('"[uchn]*/nuts": "it cannot mix"', f'"*": {named}'))
    run = project.run("benchmarks", faults="divergent unmixed")
    assert (run.code, run.case("divergent")[0], run.case("unmixed")[0]) == (1, "skipped", "failure")
    assert [run.cell(ppl)["expected_failure"] for ppl in ("divergent", "unmixed")] == ["it diverges", None]


@pytest.mark.parametrize(
    "declaration",
    ['"it cannot mix"', f'pplbench.ExpectedFailure("it cannot mix", {QUALITY})'],
    ids=["a reason", "a list of checks"],
)
def test_no_declaration_excuses_a_sampler_that_stands_still(project, declaration):
    project.write(
        "fixtures/instances.py", CASE.replace('"[uchn]*/nuts": "it cannot mix"', f'"*": {declaration}')
    )
    run = project.run("benchmarks", faults="still still_together sticky")
    assert (run.code, run.case("sticky")[0]) == (1, "skipped")
    for ppl in ("still", "still_together"):
        assert run.cell(ppl)["expected_failure"] is None
        assert "no declaration covers a sampler that stands still" in run.case(ppl)[1]


def test_a_failure_beyond_its_bound_fails_the_run(project):
    bounded = 'pplbench.ExpectedFailure("it diverges", {"divergence_rate": %s})'
    both = f'"divergent/*": {bounded % 0.11}, "one_divergence/*": {bounded % 0.001}'
    project.write("fixtures/instances.py", CASE.replace('"[uchn]*/nuts": "it cannot mix"', both))
    run = project.run(
        "benchmarks", "--ppl-threshold=divergence_rate_max=0", faults="divergent one_divergence"
    )
    assert (run.code, run.case("divergent")[0]) == (1, "skipped")
    assert "covers divergence_rate only from its limit to 0.001" in run.case("one_divergence")[1]


def test_a_bound_holds_on_its_own_side_of_the_limit():
    declared = ExpectedFailure("it is too wide", {"pll": -30})
    failures = [(-25, -20), (-31, -20), (-5, -10)]
    assert [declared.excuses(Failure("pll", "", *each)) for each in failures] == [True, False, False]


def test_a_named_check_is_not_excused_a_value_that_is_not_finite():
    declared = ExpectedFailure("it is too wide", ["pll"])
    values = (-50.0, -math.inf, math.nan)
    assert [declared.excuses(Failure("pll", "", value)) for value in values] == [True, False, False]


@pytest.mark.parametrize(
    "checks", ["pll", [], ["rhat"], ["non_finite_draws"], ["regression"], {"pll": "low"}, {"custom": 1}]
)
def test_only_checks_of_quality_can_be_named(checks):
    with pytest.raises(InputError, match="check"):
        ExpectedFailure("a reason", checks)


def test_each_of_the_suites_expected_failures_is_held_to_something():
    declared = [
        (key, each) for case in STOCK.values() for key, each in case.expected_failures.items() if each
    ]
    assert declared
    for key, expected in declared:
        applying = {"pll", "pll_per_point"} if "advi" in key else {*QUALITY} - {"custom"}
        assert {*expected.checks} < applying
        assert None not in map(expected.bound, expected.checks)


def test_the_funnels_declarations_do_not_cover_chains_that_never_meet():
    for expected in STOCK["funnel"].expected_failures.values():
        assert not expected.excuses(Failure("rhat_max", "", 4.29, 1.05))


def test_a_cell_can_be_exempted_from_a_wider_declaration():
    stan, pyro = (
        STOCK["logistic_regression.hard"].declarations(Cell.parse(f"m/{ppl}/advi"), "advi")
        for ppl in ("stan", "pyro")
    )
    assert (stan.expected_failure, pyro.expected_failure.checks.keys()) == (None, {"pll"})
