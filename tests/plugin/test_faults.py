"""A child that misbehaves fails its own cell, and costs nothing else."""

import os
import signal

import pytest

from tests.project import alive, wait_until

MESSAGES = {
    "crash": ["exited with code 1 during chain 1 of 4", "last words"],
    "segfault": ["was killed (Segmentation fault)", "in misbehave"],
    "unimportable": ["during import", "libfaulty.so"],
    "built_badly": ["during compilation", "syntax error in the program"],
    "hang": ["timed out after 12 s", "about to hang"],
    "greedy": ["over --ppl-memory=200"],
    "wrong_shape": ["rho with shape (499,), not (500,)"],
    "other_model": ["the program is not the model: they disagree on alpha, rho, sigma"],
    "float32": ["rho as float32"],
}


@pytest.fixture(scope="module")
def faulty_project(new_project):
    return new_project()


@pytest.fixture(scope="module")
def run(faulty_project):
    options = ["--ppl-algorithm=nuts", "--ppl-timeout=12", "--ppl-memory=200", "-Werror"]
    return faulty_project.run("benchmarks", *options, faults=" ".join([*MESSAGES, "flood", "healthy"]))


@pytest.mark.parametrize("fault", MESSAGES)
def test_the_cell_fails_with_its_cause(run, fault):
    kind, text = run.case(fault)
    [error] = [error for error in run.record["pplbench"]["errors"] if error["ppl"] == fault]
    assert kind == "failure"
    assert error["cell"] == f"gp_regression/{fault}/nuts"
    for part in MESSAGES[fault]:
        assert part in text
        assert part in error["reason"]
    assert "ERROR" in run.row(fault)


def test_the_other_cells_are_recorded(run):
    assert run.code == 1
    assert {cell["ppl"]: cell["outcome"] for cell in run.cells.values()} == {
        "flood": "passed",
        "healthy": "passed",
    }


def test_a_long_cell_shows_progress(run):
    assert "gp_regression/hang/nuts: chain 1 of 4 (1" in run.output


@pytest.mark.usefixtures("run")
def test_a_time_out_kills_all_that_the_child_started(faulty_project):
    pids = faulty_project.notes("pids")
    assert len(pids) == 3
    assert not any(alive(int(pid)) for pid in pids)


def test_a_run_of_errors_alone_still_writes_its_record(project):
    run = project.run("benchmarks", "--ppl-algorithm=nuts", faults="crash")
    assert (run.code, run.record["benchmarks"]) == (1, [])
    assert [error["cell"] for error in run.record["pplbench"]["errors"]] == ["gp_regression/crash/nuts"]


@pytest.mark.parametrize("workers", ["0", "1"])
def test_finished_cells_survive_ctrl_c(project, workers):
    arguments = ["benchmarks", "--ppl-algorithm=nuts", "--benchmark-save=partial", "-n", workers]
    process = project.start(*arguments, faults="healthy hang")
    wait_until(lambda: project.notes("pids"))
    os.killpg(process.pid, signal.SIGINT)
    run = project.finish(process)
    assert run.code == pytest.ExitCode.INTERRUPTED
    assert run.cell("healthy")["outcome"] == "passed"
    assert run.case("healthy") == ("passed", "")
    [error] = run.record["pplbench"]["errors"]
    assert (error["ppl"], error["reason"]) == ("hang", "interrupted before it finished")
    assert len(list(project.folder.glob(".benchmarks/*/0001_partial.json"))) == 1
    wait_until(lambda: not any(alive(int(pid)) for pid in project.notes("pids")))


def test_the_child_dies_with_a_killed_pytest(project):
    process = project.start("benchmarks", faults="hang")
    wait_until(lambda: project.notes("pids"))
    pids = [int(pid) for pid in project.notes("pids")]
    assert all(map(alive, pids))
    process.kill()
    project.finish(process)
    wait_until(lambda: not any(map(alive, pids)), seconds=10)
