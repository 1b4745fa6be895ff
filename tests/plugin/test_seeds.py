"""Several seeds in one run, and what a long run needs."""

import pytest

from pplbench.core.cell import Cell, told_apart
from pplbench.plugin import progress

NUTS = ("benchmarks", "--ppl-algorithm=nuts")
OWN_TEST = """
import pplbench, pytest

@pytest.mark.parametrize("size", ["small"])
def test_mine(ppl_benchmark, size):
    ppl_benchmark(pplbench.get_model("gp_regression").published().split(), ppl="built")
"""


def test_each_seed_is_a_cell_and_one_build_serves_them(project):
    project.write("benchmarks/test_mine.py", OWN_TEST)
    alone = project.run(*NUTS, "--ppl-seed=7", faults="built")
    run = project.run(*NUTS, "--ppl-seed=2, 7,2", "--ppl-save-draws=draws", faults="built")
    assert {name: cell["settings"]["seed"] for name, cell in run.cells.items()} == {
        "gp_regression/built/nuts": 2,
        "gp_regression~seed7/built/nuts": 7,
        "gp_regression.test_mine[small]/built/nuts": 2,
        "gp_regression.test_mine[small]~seed7/built/nuts": 7,
    }
    assert alone.junit.keys() < run.junit.keys()
    further = run.cell("built", instance="gp_regression~seed7")
    assert further["posterior"] == alone.cell("built")["posterior"] != run.cell("built")["posterior"]
    assert further["fingerprint"] == alone.cell("built")["fingerprint"]
    assert [cell["build"] for cell in run.cells.values()].count("cold") == 1
    assert len(list(project.folder.glob("draws/*.nc"))) == 4


@pytest.mark.parametrize("seeds", ["", "0,x", "-1", "1.5"])
def test_a_bad_seed_is_refused(project, seeds):
    run = project.run(*NUTS, f"--ppl-seed={seeds}")
    assert (run.code, "--ppl-seed must be" in run.output) == (pytest.ExitCode.USAGE_ERROR, True)


def test_namesakes_keep_their_seeds():
    cell = Cell.parse("m~seed3/p/nuts")
    names = told_apart(dict.fromkeys(("a.py::test_a[x]", "b.py::test_b[x]", "b.py::test_b[y]"), cell))
    assert [each.owner for each in names.values()] == ["seed3", "b.test_b.seed3", "b.test_b.2.seed3"]
    assert {each.further_seed for each in names.values()} == {3}


def test_a_cell_that_ran_out_of_time_is_resumed_only_with_more(project):
    def run(limit, *more):
        arguments = (*NUTS, f"--ppl-timeout={limit}", "--ppl-resume", *more)
        output = project.run(*arguments, faults="hang").output
        assert "timed out after" in output
        return project.notes("launches").count("hang")

    assert [run(4, "-x"), run(4, "-x"), run(5)] == [1, 1, 2]


def test_the_time_left_follows_the_cells_that_were_really_run(monkeypatch):
    clock = iter([0, 1, 2, 32, 92, 93, 200])
    monkeypatch.setattr(progress.time, "monotonic", lambda: next(clock))
    left = progress.TimeLeft()
    lines = [left.after(str(test), 104, is_resumed=test < 2) for test in range(5)]
    assert lines == [None, None, None, "pplbench: 4 of 104 cells done, about 1 h 15 min left", None]


def test_a_run_says_how_far_it_has_come(project):
    project.write("conftest.py", "from pplbench.plugin import progress\nprogress.TIME_LEFT_EVERY_S = 0\n")
    assert "pplbench: 2 of 3 cells done, about 1 min left" in project.run(*NUTS, "--ppl-seed=0,1,2").output
