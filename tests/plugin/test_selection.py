"""Which cells run, and that nothing is green by omission."""

import sys

import pytest


def collected(project, *options):
    run = project.run("benchmarks", "--collect-only", "-q", *options, faults="")
    return [line.partition("::")[2] for line in run.output.splitlines() if "::" in line]


def test_ids_markers_and_options(project):
    everything = collected(project)
    # Three GP cells, a call and two others for each PPL, then nutpie's, and NumPyro's call without a bar.
    assert len(everything) == 7 * (3 + 1 + 2) + 4 + 1
    assert "test_inference[gp_regression-numpyro-nuts]" in everything
    pyro = [f"test_inference[gp_regression-pyro-{name}]" for name in ("advi", "hmc", "nuts")]
    others = [f"test_inference[{name}-pyro-nuts]" for name in ("eight_schools", "logistic_regression")]
    call = ["test_inference[gp_regression.short-pyro-nuts-call]"]
    assert collected(project, "-m", "pyro") == collected(project, "--ppl=pyro") == pyro + call + others
    assert (
        collected(project, "--ppl=pyro", "--ppl-algorithm=advi,nuts", "--ppl-model=gp_regression")
        == pyro[::2] + call
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--ppl-model=logistic_regression"], ["logistic_regression-tfp-nuts"]),
        (["--ppl-model=logistic_regression.small"], ["logistic_regression.small-tfp-nuts"]),
        (["--ppl-model=eight_schools", "--ppl-algorithm=hmc"], ["eight_schools-tfp-hmc"]),
        (["--ppl-model=eight_schools", "--ppl-algorithm=nuts"], ["eight_schools-tfp-nuts"]),
        (["--ppl-model=eight_schools", "--ppl-workload=call"], ["eight_schools-tfp-nuts-call"]),
        (["--ppl-model=gp_regression.parallel"], ["gp_regression.parallel-tfp-nuts-call"]),
        (["--ppl-tier=full", "--ppl-algorithm=gibbs"], ["noisy_or_topic-tfp-gibbs"]),
    ],
)
def test_what_is_asked_for_by_name_runs_in_either_tier(project, options, expected):
    assert collected(project, "--ppl=tfp", *options) == [f"test_inference[{name}]" for name in expected]


def test_a_further_instance_has_its_own_name_and_table(project):
    project.write("fixtures/instances.py", 'CASES["gp_regression.again"] = CASES["gp_regression"]')
    run = project.run("benchmarks", "--ppl-model=gp_regression.again", "--ppl-algorithm=nuts")
    assert list(run.junit) == ["test_inference[gp_regression.again-healthy-nuts]"]
    assert list(run.cells) == ["gp_regression.again/healthy/nuts"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--ppl=winbugs", "unknown PPL 'winbugs'; choose from stan, pystan"),
        ("--ppl=", "unknown PPL ''"),
        ("--ppl-model=gp", "unknown model 'gp'"),
        ("--ppl-algorithm=smc", "unknown algorithm 'smc'"),
        ("--ppl-seed=-1", "--ppl-seed must be a whole number"),
        ("--ppl-timeout=0", "--ppl-timeout must be positive"),
        ("--ppl-python=pyro", "takes PPL=PATH"),
        ("--ppl-python=turing=julia", "use --ppl-julia"),
        ("--ppl-julia-project=nowhere", "nowhere is not a folder with a Project.toml"),
        ("--ppl-python=pyro=./nowhere", "./nowhere is not a program"),
        ("--ppl-threshold=rhat_max=high", "NAME=NUMBER or NAME=off"),
        ("--ppl-threshold=rhat_max=nan", "rhat_max must be a finite number"),
        ("--ppl-save-draws=conftest.py/draws", "cannot write in the folder"),
    ],
)
def test_a_bad_option_is_refused_at_the_start(project, option, message):
    run = project.run("benchmarks", option, faults="")
    assert run.code == pytest.ExitCode.USAGE_ERROR
    assert message in run.output


def test_a_missing_ppl_is_skipped_unless_it_is_named(project):
    run = project.run("benchmarks", "--ppl-algorithm=nuts", faults="healthy absent")
    assert run.code == 0
    assert "skipped: absent is not installed; run `pplbench install absent`" in run.row("absent")
    named = project.run("benchmarks", "--ppl=healthy,absent", "--ppl-algorithm=nuts", faults="healthy absent")
    assert (named.code, named.case("absent")[0]) == (1, "failure")


def test_a_named_ppl_must_be_there_even_with_no_cell_of_its_own(project):
    run = project.run("benchmarks", "--ppl=healthy,absent", "-k", "healthy-nuts", faults="healthy absent")
    assert run.code == 1
    assert "FAILED: absent is not installed" in run.output


@pytest.mark.parametrize("options", [[], ["-n", "2"]])
def test_a_run_in_which_no_cell_ran_fails(project, options):
    run = project.run("benchmarks", *options, faults="absent")
    assert run.code == 1
    assert "FAILED: no cell ran" in run.output


def test_an_unsupported_pair_is_listed_with_its_reason(project):
    run = project.run("benchmarks", "--ppl-algorithm=hmc,advi")
    assert run.code == 0
    assert "unsupported: healthy does not offer hmc" in run.row("healthy", "hmc")
    assert [entry["cell"] for entry in run.record["pplbench"]["unsupported"]] == ["gp_regression/healthy/hmc"]


def test_a_given_interpreter_wins_and_is_named(project):
    run = project.run(
        "benchmarks", "--ppl-algorithm=nuts", f"--ppl-python=absent={sys.executable}", faults="absent"
    )
    assert run.cell("absent")["environment"] == "given"
    assert f"python {run.cell('absent')['versions']['python']} (given: {sys.executable})" in run.output


def test_an_unrelated_run_is_left_alone(project):
    project.write(
        "test_other.py",
        """
        import sys

        def test_nothing_heavy_is_loaded(benchmark):
            benchmark.pedantic(int)
            assert not {"numpy", "scipy", "arviz_stats", "pplbench.plugin.context"} & set(sys.modules)
        """,
    )
    (project.folder / "out").mkdir()
    run = project.finish(project.start("test_other.py", "--noconftest", "-p", "no:hypothesispytest"))
    assert run.code == 0
    assert "pplbench" not in run.record
    assert "pplbench:" not in run.output
