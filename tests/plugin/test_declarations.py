"""What a suite may declare about its cells: settings, slowness and expected failures."""

import pytest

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
