"""The `ppl_benchmark` fixture in a user's own tests."""

import pytest

TESTS = """
    import sys
    import numpy as np, pplbench, pytest

    MODEL = pplbench.get_model("gp_regression")
    SPLIT = MODEL.published().split()

    @pytest.mark.benchmark(group="mine")
    def test_draws(ppl_benchmark, benchmark):
        benchmark.extra_info["note"] = np.float32(0.5)
        result = ppl_benchmark(SPLIT, ppl="healthy", algorithm="nuts", chains=3, warmup=10, draws=700)
        assert result.draws["rho"].shape == (3, 700)
        assert benchmark.stats["mean"] == pytest.approx(result.metrics["run_s"])

    @pytest.mark.parametrize(("ppl", "size"), [("healthy", "a/b")])
    def test_named(ppl_benchmark, ppl, size):
        ppl_benchmark(SPLIT, ppl=ppl)

    def test_no_test_set(ppl_benchmark):
        assert ppl_benchmark(MODEL.split_from(SPLIT.train), ppl="healthy").metrics["pll"] is None

    def test_own_assertion(ppl_benchmark):
        assert ppl_benchmark(SPLIT, ppl="healthy").metrics["pll"] > 1000

    def test_twice(ppl_benchmark):
        ppl_benchmark(SPLIT, ppl="healthy")
        ppl_benchmark(SPLIT, ppl="healthy")

    def test_one_chain(ppl_benchmark):
        ppl_benchmark(SPLIT, ppl="healthy", chains=1)

    def test_bad_setting(ppl_benchmark):
        ppl_benchmark(SPLIT, ppl="healthy", leapfrog_steps=3)

    def test_not_split(ppl_benchmark):
        ppl_benchmark(MODEL.published(), ppl="healthy")
"""


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    project.write("test_own.py", TESTS)
    return project.run("test_own.py", "--benchmark-cprofile=tottime")


def test_settings_reach_the_child_and_the_record(run):
    [entry] = [entry for entry in run.record["benchmarks"] if entry["name"] == "test_draws"]
    assert run.junit["test_draws"] == ("passed", "")
    assert (entry["group"], entry["stats"]["rounds"], entry["extra_info"]["note"]) == ("mine", 3, 0.5)
    assert entry["extra_info"]["gradients"] == 3 * 710 * 3


def test_an_instance_is_named_after_its_test(run):
    assert {"gp_regression.test_draws/healthy/nuts", "gp_regression.test_named[a_b]/healthy/nuts"} <= {
        *run.cells
    }


def test_a_split_without_a_test_set_has_no_pll(run):
    assert run.junit["test_no_test_set"] == ("passed", "")


def test_the_tests_own_failure_is_the_cells(run):
    cell = run.cells["gp_regression.test_own_assertion/healthy/nuts"]
    assert (cell["outcome"], cell["failures"][0]["check"]) == ("failed", "test")


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("test_twice", "one cell a test"),
        ("test_one_chain", "rhat_max is nan, which fails its limit of 1.05 (r-hat needs two chains"),
        ("test_bad_setting", "unknown nuts setting 'leapfrog_steps'"),
        ("test_not_split", "takes an instance's .split()"),
    ],
)
def test_misuse_names_its_cause(run, test, message):
    assert run.junit[test][0] == "failure"
    assert message in run.junit[test][1]
