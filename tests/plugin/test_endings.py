"""A run that is interrupted or killed keeps its finished cells, leaves no process, and can be resumed."""

import os
import random
import signal
import time
from pathlib import Path

import psutil
import pytest

from tests.project import alive, wait_until

NUTS = ("benchmarks", "--ppl-algorithm=nuts")
WAIT_FOR_THE_CHILD = """
@pytest.hookimpl(tryfirst=True)  # before xdist's own
def pytest_sessionfinish(session):
    from tests.project import alive, wait_until

    if not hasattr(session.config, "workerinput"):
        wait_until(lambda: not any(alive(int(pid)) for pid in open("pids").read().split()), seconds=20)
        open("child ended", "w")
"""
ADDED_SAMPLER = """
from pathlib import Path
from pplbench.extend import Algorithm, register

def pytest_configure(config):
    faulty.replace_registry(config)
    register(Algorithm("mine", "healthy", Path("samplers/mine.py").absolute(), "nuts"))

def pytest_runtest_teardown(item):
    item.session.shouldstop = "so that the run does not finish"
"""


def left_behind(project):
    """All that a project's runs start inherit its FAULT_NOTES."""
    processes = psutil.process_iter(["environ"])
    return [
        each for each in processes if (each.info["environ"] or {}).get("FAULT_NOTES") == str(project.folder)
    ]


def stop(project, number, *arguments, whole_group=False, faults="healthy blocked", **options):
    project.write("block", "")
    process = project.start(*NUTS, *arguments, faults=faults, **options)
    wait_until(lambda: project.notes("pids"))
    (os.killpg if whole_group else os.kill)(process.pid, number)
    run = project.finish(process)
    wait_until(lambda: not left_behind(project), seconds=30)
    (project.folder / "block").unlink()
    return run


@pytest.mark.parametrize(
    ("number", "workers", "whole_group"),
    [
        (signal.SIGINT, "0", True),
        (signal.SIGINT, "1", True),
        (signal.SIGTERM, "0", False),
        (signal.SIGTERM, "1", True),
    ],
)
def test_an_interrupted_run_records_its_finished_cells(project, number, workers, whole_group):
    run = stop(project, number, "--benchmark-save=partial", "-n", workers, whole_group=whole_group)
    assert run.code == pytest.ExitCode.INTERRUPTED
    assert run.cell("healthy")["outcome"] == "passed"
    assert run.case("healthy") == ("passed", "")
    [error] = run.record["pplbench"]["errors"]
    assert (error["ppl"], error["reason"]) == ("blocked", "interrupted before it finished")
    assert len(list(project.folder.glob(".benchmarks/*/0001_partial.json"))) == 1
    assert "finished cells are kept (1); to go on, run the command again with --ppl-resume" in run.output


@pytest.mark.parametrize("workers", ["0", "1"])
def test_a_second_interrupt_costs_nothing(project, workers):
    slow_to_end = "def pytest_keyboard_interrupt():\n    import time; open('ending', 'w'); time.sleep(1)\n"
    project.write("conftest.py", slow_to_end)
    project.write("block", "")
    process = project.start(*NUTS, "-n", workers, faults="healthy blocked")
    wait_until(lambda: project.notes("pids"))
    os.killpg(process.pid, signal.SIGINT)
    wait_until((project.folder / "ending").exists)
    os.killpg(process.pid, signal.SIGINT)
    run = project.finish(process)
    assert (run.code, run.cell("healthy")["outcome"]) == (pytest.ExitCode.INTERRUPTED, "passed")
    assert "Traceback" not in run.output
    assert len(list(project.folder.glob(".benchmarks/unfinished/*"))) == 1


def test_ending_pytest_alone_stops_its_workers_before_it_waits_for_them(project):
    project.write("conftest.py", WAIT_FOR_THE_CHILD)
    assert stop(project, signal.SIGTERM, "-n", "1").code == pytest.ExitCode.INTERRUPTED
    assert (project.folder / "child ended").exists()


@pytest.mark.parametrize("workers", ["0", pytest.param("1", marks=pytest.mark.slow)])
def test_a_killed_run_is_resumed_without_redoing_a_cell(project, workers):
    assert stop(project, signal.SIGKILL, "-n", workers).record is None
    assert "--ppl-resume reuses them" in project.run(*NUTS, "-k", "blocked", faults="healthy blocked").output
    run = project.run(
        *NUTS, "--ppl-resume", "--ppl-save-draws=draws", "-n", workers, faults="healthy blocked"
    )
    assert run.code == 0
    assert [run.cell(name)["resumed"] for name in ("healthy", "blocked")] == [True, False]
    assert project.notes("launches").count("healthy") == 1
    assert run.cell("healthy")["posterior"] == run.cell("blocked")["posterior"]
    assert len(list(project.folder.glob("draws/*.nc"))) == 2
    assert not (project.folder / ".benchmarks/unfinished").exists()


def test_a_cell_is_measured_again_if_it_would_differ_or_its_checkpoint_is_damaged(project):
    stop(project, signal.SIGKILL, faults="healthy sound blocked")
    checkpoints = sorted(
        project.folder.glob(".benchmarks/unfinished/*"), key=lambda path: path.stat().st_mtime
    )
    checkpoints[0].write_bytes(checkpoints[0].read_bytes()[:1000])
    damaged = project.run(*NUTS, "--ppl-resume", faults="healthy")
    longer = project.run(*NUTS, "--ppl-resume", "--ppl-setting=nuts.draws=600", faults="sound")
    assert (damaged.code, damaged.cell("healthy")["resumed"]) == (0, False)
    assert (longer.cell("sound")["resumed"], longer.cell("sound")["settings"]["draws"]) == (False, 600)


@pytest.mark.parametrize(
    ("helper", "module"), [("samplers/tuning.py", "tuning"), ("shared/tuning.py", "shared.tuning")]
)
def test_a_cell_is_measured_again_once_a_file_that_its_sampler_imports_is_edited(project, helper, module):
    for folder in ("samplers", "shared"):
        (project.folder / folder).mkdir()
    project.write("conftest.py", ADDED_SAMPLER)
    project.write(helper, "from tests.faulty.adapter import prepare\n")
    beside = "import os, sys\nsys.path.append(os.path.dirname(__file__))\n"
    project.write("samplers/mine.py", f"{beside}from {module} import prepare\n")

    def is_resumed():
        run = project.run("benchmarks", "--ppl-algorithm=mine", "--ppl-resume")
        return run.cell("healthy", "mine")["resumed"]

    assert [is_resumed(), is_resumed()] == [False, True]
    project.write(helper, "STEP = 2\n")
    assert not is_resumed()


@pytest.mark.parametrize(
    ("options", "faults"),
    [
        (["--ppl-setting=nuts.draws=200"], "healthy blocked"),
        (["--ppl-seed=1"], "healthy blocked"),
        ([], "healthy"),
    ],
)
def test_a_side_run_leaves_an_interrupted_runs_work_alone(project, options, faults):
    stop(project, signal.SIGKILL)
    assert project.run(*NUTS, *options, faults=faults).code == 0
    assert project.run(*NUTS, "--ppl-resume", faults="healthy blocked").cell("healthy")["resumed"]
    assert not (project.folder / ".benchmarks/unfinished").exists()


def test_a_run_of_other_tests_resumes_a_cell_once(project):
    stop(project, signal.SIGKILL)
    assert [project.run(*NUTS, "--ppl-resume").cell("healthy")["resumed"] for _ in range(2)] == [True, False]


def test_tests_of_one_name_resume_their_own_cells(project):
    for name, ppl, seed in (("a", "healthy", 1), ("b", "healthy", 2), ("c", "blocked", 3)):
        split = 'pplbench.get_model("gp_regression").published().split()'
        test = f"import pplbench\ndef test_fit(ppl_benchmark): ppl_benchmark({split}, {ppl!r}, seed={seed})"
        project.write(f"benchmarks/test_{name}.py", test)
    stop(project, signal.SIGKILL, "-k", "test_fit")
    run = project.run(*NUTS, "-k", "test_fit", "--ppl-resume", faults="healthy blocked")
    assert [cell["resumed"] for cell in run.cells.values()] == [True, True, False]


@pytest.mark.slow
def test_a_finished_comparison_is_kept_with_its_verdict(project, toy, toy_options):
    toy.git("switch", "--create", "work")
    toy.commit(CPU_S=0.08)
    options, against = {**toy_options, "faults": "toy blocked"}, "--ppl-against=toy=git:main"
    first = stop(project, signal.SIGTERM, against, **options).cell("toy")
    resumed = project.run(*NUTS, against, "--ppl-resume", **options)
    assert (resumed.code, first["comparison"]["verdict"]) == (1, "regressed")
    assert resumed.cell("toy") == {**first, "resumed": True}


def test_a_killed_pytest_takes_daemons_and_scratch_folders_with_it(project):
    process = project.start("benchmarks", faults="daemon_hang")
    wait_until(lambda: project.notes("daemons"))
    [daemon] = map(int, project.notes("daemons"))
    scratch = Path(psutil.Process(daemon).cwd())
    assert scratch.is_dir()
    process.kill()
    project.finish(process)
    wait_until(lambda: not (alive(daemon) or left_behind(project) or scratch.exists()), seconds=10)


@pytest.mark.slow
def test_runs_killed_at_random_moments_lose_no_finished_cell(new_project, pytestconfig):
    faults, rng, counts = " ".join(f"sound{number}" for number in range(5)), random.Random(0), []
    started = time.monotonic()
    whole = new_project().run(*NUTS, faults=faults)
    seconds = time.monotonic() - started
    for _ in range(pytestconfig.getoption("--kills")):
        project = new_project()
        process = project.start(*NUTS, "-v", faults=faults, PYTHONUNBUFFERED="1")
        time.sleep(rng.uniform(0.2, 1) * seconds)
        process.kill()
        killed = project.finish(process)
        wait_until(lambda project=project: not left_behind(project), seconds=30)
        finished = [name for name in faults.split() if f"-{name}-nuts] PASSED" in killed.output]
        counts.append(len(finished))
        run = killed if killed.record else project.run(*NUTS, "--ppl-resume", faults=faults)
        assert [project.notes("launches").count(name) for name in finished] == [1] * len(finished)
        assert {name: cell["posterior"] for name, cell in run.cells.items()} == {
            name: cell["posterior"] for name, cell in whole.cells.items()
        }
    print("cells finished at each kill:", counts)
