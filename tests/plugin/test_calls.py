"""The `call` workload, on fake PPLs: its cells, its record, its gate and its report."""

import json

import pytest

from pplbench import cli
from pplbench.workloads.call import COSTS
from tests.project import verdicts

CALLS = ("--ppl-workload=call", "--ppl-model=gp_regression")
ERRORS = {
    "replaying": "call 2 of 4 returned the draws of an earlier call",
    "spoilt_later": "call 2 of 4 returned draws of rho that are not finite",
    "one_chain": "returned 1 chains of alpha, not 4",
    "other_model": "the program is not the model",
}
PLANTS = {
    "compilations_per_call": ({"RECOMPILES": True}, "repeated calls compile again"),
    "rss_growth_mb_per_call": ({"LEAK_MB": 10}, "memory growth a call regressed: +"),
    "repeat_call_s": ({"CPU_S": 0.12}, "repeated call regressed: "),
    "first_call_s": ({"COMPILE_S": 0.4}, "first call regressed: "),
}


@pytest.fixture(scope="module")
def run(new_project):
    faults = " ".join(
        [
            "healthy",
            "sound",
            "divergent",
            "biased",
            "built",
            "cached",
            "shifted_later",
            "sticky_later",
            *ERRORS,
        ]
    )
    return new_project().run("benchmarks", *CALLS, "-k", "nuts or healthy", faults=faults)


def test_a_call_cell_has_its_own_figures_and_none_of_the_samplers(run):
    [entry] = [
        each
        for each in run.record["benchmarks"]
        if each["name"].endswith("[gp_regression-healthy-nuts-call]")
    ]
    cell, seconds = entry["extra_info"], [call["wall_s"] for call in entry["extra_info"]["calls"]]
    assert (cell["cell"], cell["workload"], cell["outcome"]) == (
        "gp_regression/healthy/nuts@call",
        "call",
        "passed",
    )
    assert (cell["first_call_s"], cell["repeat_call_s"]) == (seconds[0], sorted(seconds[1:])[1])
    assert entry["stats"]["data"] == seconds[1:]
    assert ([call["compilations"] for call in cell["calls"]], cell["compilations_per_call"]) == (
        [1, 0, 0, 0],
        0,
    )
    assert abs(cell["rss_growth_mb_per_call"]) < 1
    assert {cell[name] for name in ("run_s", "compile_s", "gradients", "s_per_gradient", "ess_per_s")} == {
        None
    }
    assert "gp_regression, call: the PPL's own entry point" in run.output


def test_a_warm_call_is_a_new_process_that_finds_the_caches(run):
    cached, healthy = (run.cell(ppl, "nuts@call") for ppl in ("cached", "healthy"))
    assert cached["warm_call_s"] < 1 < cached["first_call_s"]
    assert cached["warm_seconds_to_ess"] < 1 < cached["cold_seconds_to_ess"]
    assert healthy["warm_call_s"] == healthy["first_call_s"]  # it keeps nothing on disk


def test_with_one_chain_the_calls_together_must_have_a_good_rhat(project):
    run = project.run(
        "benchmarks", *CALLS, "--ppl-algorithm=nuts", "--ppl-setting=chains=1", faults="apart_later"
    )
    assert "in the repeated calls, taken together: rhat_max is" in run.case("apart_later", "nuts-call")[1]


def test_its_draws_are_judged_like_any_others(run):
    failed = {
        ppl: {each["check"] for each in run.cell(ppl, "nuts@call")["failures"]}
        for ppl in ("divergent", "biased")
    }
    assert failed["divergent"] == {"divergence_rate"}
    assert {"pll", "mean_z"} <= failed["biased"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("shifted_later", "calls 1 and 3 found different posteriors: they disagree on alpha"),
        ("sticky_later", "in the repeated calls, taken together: ess_bulk_min is"),
    ],
)
def test_the_calls_that_are_timed_are_judged_too(run, fault, words):
    kind, text = run.case(fault, "nuts-call")
    assert (kind, words in text) == ("failure", True)


def test_a_short_call_shows_how_much_of_a_call_is_sampling(project):
    run = project.run(
        "benchmarks", *CALLS, "--ppl-algorithm=nuts", "--ppl-setting=ess=8000", faults="slow_warmup"
    )
    cell = run.cell("slow_warmup", "nuts@call")
    short = cell["short_call"]
    short_s, last_s = (each["wall_s"] - each["queued_s"] for each in (short, cell["calls"][-1]))
    sampling_s = cell["repeat_call_s"] * min(max(1 - short_s / last_s, 0) / 0.9, 1)
    more_s = sampling_s * (8000 / min(cell["ess_bulk_min"], cell["ess_tail_min"]) - 1)
    assert (short["draws"], cell["wanted_ess"], "ess" in cell["settings"]) == (50, 8000, False)
    assert cell["seconds_to_ess"] == pytest.approx(cell["repeat_call_s"] + more_s)
    assert cell["cold_seconds_to_ess"] == pytest.approx(cell["first_call_s"] + more_s)
    assert cell["standard_errors"]["seconds_to_ess"] > 0
    assert "bulk ESS" in run.output
    assert "time to ESS is extrapolated where the ESS is under 8,000" in run.output


def test_each_call_of_an_approximation_is_one_of_its_fits(run):
    cell = run.cell("healthy", "advi@call")
    assert cell["outcome"] == "passed"
    assert [chain["seed"] for chain in cell["chains"]] == [call["seed"] for call in cell["calls"]]


@pytest.mark.parametrize("fault", ERRORS)
def test_a_call_that_cheats_has_no_timing(run, fault):
    kind, text = run.case(fault, "nuts-call")
    assert (kind, f"gp_regression/{fault}/nuts@call" in run.cells) == ("failure", False)
    assert ERRORS[fault] in text


def test_a_ppl_without_a_file_for_it_is_listed_as_unsupported(run):
    assert "unsupported: sound's nuts has no file for the call workload" in run.row("sound")


def test_no_build_is_made_beforehand(project):
    assert project.run("benchmarks", *CALLS, "--ppl-algorithm=nuts", faults="built").code == 0
    assert project.notes("builds") == []


def test_a_case_or_a_marker_asks_for_calls(project):
    assert "no cell ran" in project.run("benchmarks", "--ppl-workload=call").output
    project.write(
        "fixtures/instances.py",
        'CASES["gp_regression"] = Case(lambda m: m.published(), ["nuts", "advi@call"])',
    )
    own = """
        import pplbench, pytest

        @pytest.mark.ppl_workload("call")
        def test_own(ppl_benchmark):
            ppl_benchmark(pplbench.get_model("gp_regression").published().split(), "healthy")
    """
    project.write("benchmarks/test_own.py", own)
    names = [
        "gp_regression/healthy/nuts",
        "gp_regression/healthy/advi@call",
        "gp_regression.test_own/healthy/nuts@call",
    ]
    assert list(project.run("benchmarks").cells) == names
    assert list(project.run("benchmarks", "--ppl-workload=chain").cells) == names[:1]
    assert list(project.run("benchmarks", "--ppl-workload=call").cells) == names[1:]
    named = project.run("benchmarks/test_inference.py", *CALLS)
    assert list(named.cells) == ["gp_regression/healthy/nuts@call", names[1]]


@pytest.mark.parametrize("metric", PLANTS)
def test_a_planted_regression_is_named_side_by_side(bench, toy, metric):
    constants, words = PLANTS[metric]
    toy.git("switch", "--create", "work")
    toy.commit(**constants)
    run = bench(*CALLS, "--ppl-against=toy=git:main", "--ppl-tolerance=peak_rss_mb=off")
    assert (run.code, verdicts(run, "regressed")) == (1, {metric})
    assert words in run.case("toy", "nuts-call")[1]
    if metric == "compilations_per_call":
        assert run.cell("toy", "nuts@call")["comparison"]["launches"] == 1


@pytest.mark.slow
def test_a_later_launch_of_calls_finds_the_caches_of_the_first(project, bench, toy):
    toy.commit("CACHES = True", CPU_S=0.1)
    # One launch cannot settle so fine a tolerance.
    fine = "repeat_call_s=4%,first_call_s=100%,off_cpu=off,rss_growth_mb_per_call=off"
    run = bench(*CALLS, "--ppl-against=toy=git:main", f"--ppl-tolerance={fine}", "--ppl-launches=2")
    assert (run.code, run.cell("toy", "nuts@call")["comparison"]["launches"]) == (0, 2)
    assert len(project.notes("cold")) == 3  # the cell's own run, and each side of the first launch


def test_a_saved_run_shows_a_recompilation_and_a_leak_but_passes_the_same_code(bench, toy):
    stored = (*CALLS, "--benchmark-compare", "--ppl-no-rebuild", "--ppl-tolerance=peak_rss_mb=off")
    bench(*CALLS, "--benchmark-save=base")
    assert bench(*stored, "--ppl-require-baseline").code == 0
    toy.edit(RECOMPILES=True, LEAK_MB=10)
    run = bench(*stored)
    assert run.code == 1
    assert verdicts(run, "regressed") >= {"compilations_per_call", "rss_growth_mb_per_call"}


def test_only_a_report_with_calls_gives_a_time_for_a_fit(project, capsys):
    def page(workloads):
        chosen = ("--ppl-model=gp_regression", f"--ppl-workload={workloads}", "--ppl-algorithm=nuts")
        project.run("benchmarks", *chosen, "--ppl-report=report")
        return (project.folder / "report/index.html").read_text()

    chains, both = page("chain"), page("chain,call")
    for words in ("What a user waits for", "Each further fit", "Time for a fit", "the sampler alone: "):
        assert (words in chains, words in both) == (False, True)
    assert "does not say how long a fit takes" in chains
    capsys.readouterr()
    assert cli.main(["export", str(project.folder / "report/record.json"), "--format=bencher"]) == 0
    assert {*COSTS} < {*json.loads(capsys.readouterr().out)["gp_regression/healthy/nuts@call"]}


def test_a_run_without_a_baseline_records_what_was_accepted(project):
    run = project.run("benchmarks", *CALLS, "--ppl-accept=*/nuts@call", faults="healthy")
    assert [run.cell("healthy", each)["accepted"] for each in ("nuts@call", "advi@call")] == [True, False]
