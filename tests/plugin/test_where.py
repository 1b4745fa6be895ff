"""What a failed gate says of where the time or the memory went."""

import shutil

import pytest

from pplbench.record import runs
from pplbench.report import markdown

HOOK = """
import hashlib, time
kept = []
def tidy():
    pass
def after_a_chain():
    tidy()
"""
BUSY = HOOK.replace("    pass", "    kept.clear()\n    sum(i * i for i in range(2_000_000))")
HASHING = HOOK.replace("pass", "hashlib.pbkdf2_hmac('sha256', b'a', b'b', 300_000)")
ONLY_SPEED = ("--ppl-launches=2", "--ppl-tolerance=off_cpu=off,compile_s=off,peak_rss_mb=off")


@pytest.fixture
def against(bench, toy):
    def run(planted, *options, **variables):
        base = toy.commit(HOOK)
        toy.commit(planted)
        return bench(f"--ppl-against=toy=git:{base}", *options, **variables)

    return run


def where(run):
    [cell] = run.cells.values()
    return cell["comparison"]["where"]


def line_of(toy, text):
    lines = (toy.folder / "toyppl/__init__.py").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def test_the_slower_function_is_named_with_its_line_wherever_a_regression_is_told(project, against, toy):
    run = against(BUSY, *ONLY_SPEED)
    first = where(run)["functions"][0]
    assert (first["name"], first["changed"], first["before"]) == ("tidy", True, pytest.approx(0, abs=0.005))
    slower = run.cell("toy")["comparison"]["changes"]["s_per_gradient"]["ratio"]
    assert first["after"] == pytest.approx(0.04 * (slower - 1), rel=0.6)
    assert "dearer gradients: 1.00× as many" in run.case("toy")[1]
    for text in (run.case("toy")[1], markdown.summary(runs.read(project.folder / "out/record.json"))):
        assert f"tidy (toyppl/__init__.py:{line_of(toy, 'sum(')}, changed): " in text


def test_a_green_run_is_not_profiled_and_may_need_one_launch(project, against):
    run = against(HOOK + "# a comment", "--ppl-tolerance=cpu_s_per_gradient=20%,off_cpu=off,run_s=off")
    assert (run.code, where(run), run.cell("toy")["comparison"]["launches"]) == (0, None, 1)
    assert len(project.notes("compilations")) == 2


@pytest.mark.slow
def test_without_profilers_the_verdict_and_the_phases_stay(project, against):
    project.write("conftest.py", "import pplbench.runner.profilers as p, types\n")
    project.write(
        "conftest.py",
        "p.shutil = types.SimpleNamespace(which=lambda name, path: {'perf': 'false'}.get(name))\n",
    )
    run = against(BUSY, *ONLY_SPEED)
    assert [each["check"] for each in run.cell("toy")["failures"]] == ["regression"]
    assert ({each["name"] for each in where(run)["phases"]}, where(run)["functions"]) == (
        {"warm-up", "sampling"},
        [],
    )
    assert all(words in run.case("toy")[1] for words in ("py-spy is not installed", "perf could not attach"))


@pytest.fixture
def seen_by_perf(against):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")

    def run(planted):
        found = where(against(planted, *ONLY_SPEED))
        if any("perf could not attach" in each for each in found["notes"]):
            pytest.skip("perf is forbidden here")
        return found

    return run


@pytest.mark.slow
def test_perf_sees_below_python(seen_by_perf):
    found = seen_by_perf(HASHING)
    assert found["operations"][0]["after"] > 3 * found["operations"][0]["before"]
    assert found["functions"][0]["name"] == "tidy"


@pytest.mark.slow
def test_no_compiled_function_is_blamed_for_a_gain_in_python(seen_by_perf):
    busier = BUSY.replace("2_000_000", "6_000_000")
    found = seen_by_perf(busier.replace("kept.clear()", "hashlib.pbkdf2_hmac('sha256', b'a', b'b', 25_000)"))
    assert (found["functions"][0]["name"], found["operations"]) == ("tidy", [])


@pytest.mark.slow
def test_a_higher_peak_of_memory_is_put_down_to_its_line(against, toy):
    held = "_ = b'x' * 80 * 2**20, time.sleep(0.5)"
    only_memory = "--ppl-tolerance=off_cpu=off,run_s=off,cpu_s_per_gradient=off,compile_s=off"
    first = where(against(HOOK.replace("pass", held), only_memory, "--ppl-launches=2"))["allocations"][0]
    assert (first["name"], first["line"], round(first["after"])) == ("tidy", line_of(toy, "2**20"), 80)


@pytest.mark.slow
def test_against_stored_times_the_candidate_alone_is_profiled(bench, toy):
    toy.commit(HOOK)
    bench("--benchmark-save=base")
    toy.commit(BUSY.replace("2_000_000", "6_000_000"))
    found = where(bench("--benchmark-compare", "--ppl-no-rebuild"))
    assert (found["functions"][0]["name"], found["functions"][0]["before"]) == ("tidy", None)
    assert "the baseline was not run" in found["notes"][0]
