"""Tests of the same name, and tests that run twice."""

import json

import h5netcdf
import pytest

from pplbench import cli
from tests.project import COMPARE_FAKES

OWN = """
    import pplbench

    def test_fit(ppl_benchmark):
        ppl_benchmark(pplbench.get_model("gp_regression").published().split(), {!r}, draws={})
"""
FIRST, SECOND = "gp_regression.test_fit", "gp_regression.test_fit~test_b.test_fit"
FAILS_AT_FIRST = """
    from pathlib import Path

    def pytest_pplbench_check():
        if len(Path("launches").read_text().split()) == 1:
            return "the first try fails"
"""
FAILS_AND_BREAKS_THE_PROGRAM = """
    from pathlib import Path

    def pytest_pplbench_check():
        Path("gp_regression.healthy").write_text("crash")
        return "the first try fails"
"""


@pytest.fixture
def namesakes(project):
    project.write("test_a.py", OWN.format("healthy", 500))
    project.write("test_b.py", OWN.format("healthy", 600))
    return project


def saved_draws(project):
    def length(path):
        with h5netcdf.File(path) as file:
            return file["posterior/rho"].shape[1]

    return {path.name.removesuffix("-nuts.nc"): length(path) for path in (project.folder / "draws").iterdir()}


@pytest.mark.parametrize("workers", ["0", "2"])
def test_tests_of_one_name_have_their_own_cells_and_draws(namesakes, workers):
    run = namesakes.run("test_b.py", "test_a.py", "--ppl-save-draws=draws", "-n", workers)
    lengths = {name: cell["settings"]["draws"] for name, cell in run.cells.items()}
    assert (run.code, lengths) == (0, {f"{FIRST}/healthy/nuts": 500, f"{SECOND}/healthy/nuts": 600})
    assert saved_draws(namesakes) == {f"{FIRST}-healthy": 500, f"{SECOND}-healthy": 600}
    assert SECOND in run.output.splitlines()


def test_tests_of_one_name_keep_their_cells_names_if_those_differ(project):
    project.write("test_a.py", OWN.format("healthy", 500))
    project.write("test_b.py", OWN.format("sound", 600))
    run = project.run("test_a.py", "test_b.py", "--ppl-save-draws=draws", faults="healthy sound")
    assert list(run.cells) == [f"{FIRST}/healthy/nuts", f"{FIRST}/sound/nuts"]
    assert saved_draws(project) == {f"{FIRST}-healthy": 500, f"{FIRST}-sound": 600}


def test_each_finds_its_baseline_with_or_without_the_other(namesakes):
    namesakes.run("test_a.py", "test_b.py", "--benchmark-save=both")
    for files in (["test_a.py", "test_b.py"], ["test_b.py"]):
        run = namesakes.run(*files, *COMPARE_FAKES, "--ppl-warn-only", "--ppl-require-baseline")
        assert (run.code, len(run.cells), run.record["pplbench"]["gone"]) == (0, len(files), [])
        for cell in run.cells.values():
            assert cell["comparison"]["stored"]["metrics"]["gradients"] == cell["gradients"]


def test_shards_that_each_had_one_are_told_apart_by_the_merge(namesakes, capsys):
    paths = [namesakes.folder / f"{index}.json" for index in (1, 2)]
    for index, path in enumerate(paths, 1):
        namesakes.run("test_a.py", "test_b.py", f"--ppl-shard={index}/2", f"--benchmark-json={path}")
    capsys.readouterr()
    assert cli.main(["merge", *map(str, paths)]) == 0
    names = [each["extra_info"]["cell"] for each in json.loads(capsys.readouterr().out)["benchmarks"]]
    assert names == [f"{FIRST}/healthy/nuts", f"{SECOND}/healthy/nuts"]


@pytest.mark.parametrize("workers", ["0", "1"])
def test_a_rerun_cell_is_measured_again_and_recorded_once(project, workers):
    project.write("conftest.py", FAILS_AT_FIRST)
    run = project.run("benchmarks", "--ppl-algorithm=nuts", "--reruns=1", "--ppl-resume", "-n", workers)
    assert (run.code, len(run.record["benchmarks"]), len(project.notes("launches"))) == (0, 1, 2)
    assert (run.cell("healthy")["outcome"], run.cell("healthy")["resumed"]) == ("passed", False)


def test_a_rerun_that_crashes_leaves_no_timing_from_the_first_try(project):
    project.write("conftest.py", FAILS_AND_BREAKS_THE_PROGRAM)
    run = project.run("benchmarks", "--ppl-algorithm=nuts", "--reruns=1")
    assert (run.code, run.record["benchmarks"], len(run.record["pplbench"]["errors"])) == (1, [], 1)
