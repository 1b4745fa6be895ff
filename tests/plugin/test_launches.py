"""What the launches of a comparison spare themselves, and what they find out beyond a verdict."""

import pytest

from tests.project import verdicts

ONLY_SPEED = "--ppl-tolerance=off_cpu=off,run_s=off"  # a chain this short is stretched by any pause


@pytest.fixture
def against(bench, toy):
    def run(old, new, *options):
        base = toy.commit("# the baseline", **old)
        toy.edit(**old | new)
        return bench(f"--ppl-against=toy=git:{base}", *options)

    return run


def compilations(project):
    return len(project.notes("compilations"))


def test_each_side_compiles_once_and_sharing_the_core_adds_nothing_to_that(project, against):
    run = against(
        {"PORTABLE": True, "COMPILE_S": 1}, {}, ONLY_SPEED, "--ppl-tolerance=cpu_s_per_gradient=20%"
    )
    cell = run.cell("toy")
    assert (run.code, cell["comparison"]["launches"], compilations(project)) == (0, 2, 2)
    assert {"compile_s", "peak_rss_mb"} <= cell["comparison"]["changes"].keys()
    assert 1 <= cell["compile_s"] < 1.8  # it took twice as long by the wall clock


def test_a_speed_in_doubt_gets_a_second_compilation_and_no_more(project, against):
    run = against({"PORTABLE": True}, {"CPU_S": 0.044}, ONLY_SPEED, "--ppl-launches=3")
    assert run.cell("toy")["comparison"]["changes"]["s_per_gradient"]["ratio"] > 1.05
    assert compilations(project) == 4 + 2 * bool(run.cell("toy")["comparison"]["where"])


def test_a_compile_time_in_doubt_is_measured_in_every_launch(project, against):
    run = against({"PORTABLE": True}, {"COMPILE_S": 0.4}, ONLY_SPEED)
    assert verdicts(run, "regressed") == {"compile_s"}
    comparison = run.cell("toy")["comparison"]
    assert compilations(project) - 2 == 2 * comparison["launches"] > 2  # the profile compiles too
    assert comparison["where"]["phases"][0]["name"] == "compiling"


@pytest.mark.parametrize("cpu_s", [0.06, 0.008])  # a brief chain is loaded again even in the first launch
def test_a_sampler_that_cannot_be_loaded_is_compiled_instead(against, cpu_s):
    run = against({"PORTABLE": "'crashes'", "CPU_S": cpu_s}, {}, ONLY_SPEED, "--ppl-launches=2")
    assert (run.code, run.cell("toy")["comparison"]["method"]) == (0, "side by side")


def test_a_brief_chain_is_timed_on_five_copies(against):
    run = against({"PORTABLE": True, "CPU_S": 0.01}, {"PORTABLE": "'unevenly'"}, "--ppl-launches=2")
    # One of them takes six times as long.
    assert run.cell("toy")["comparison"]["changes"]["s_per_gradient"]["ratio"] == pytest.approx(
        6**0.2, rel=0.1
    )


@pytest.mark.parametrize(
    ("gradient_s", "words"),
    [
        (4e-4, "the model's gradient got slower: the gradient alone takes "),
        (-1, "the gradient could not be timed alone: more gradients take no more time"),
    ],
)
def test_a_slower_sampler_has_its_gradient_timed_alone(against, gradient_s, words):
    run = against({"CPU_S": 0.03}, {"CPU_S": 0.09, "GRADIENT_S": gradient_s}, "--ppl-launches=2")
    assert [each["check"] for each in run.cell("toy")["failures"]] == ["regression"]
    assert words in run.case("toy")[1]
    assert (run.cell("toy")["comparison"]["gradient"] is None) == (gradient_s < 0)
