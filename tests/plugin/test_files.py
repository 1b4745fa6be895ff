"""Full disks, bad folders, damaged records, and two runs that save at once."""

import json
import pickle
import subprocess
from pathlib import Path

import pytest

from pplbench import cli
from tests.project import COMPARE_FAKES, Project, read_strict_json, wait_until

NUTS = ("benchmarks", "--ppl-algorithm=nuts")


@pytest.fixture
def small_disk(project):
    """Gives the command that mounts a disk of some size at disk/, for one run alone."""
    (project.folder / "disk").mkdir()

    def within(size):
        return ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size={size} none disk && exec "$@"', "-"]

    if subprocess.run([*within("1m"), "true"], cwd=project.folder).returncode:
        pytest.skip("cannot mount a disk here")
    return within


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--benchmark-json=/proc/record.json", "cannot write in the folder /proc"),
        ("--benchmark-json=benchmarks", "needs a file"),
        ("--benchmark-storage=/proc/runs", "cannot write in the folder /proc/runs"),
    ],
)
def test_a_bad_output_is_refused_before_any_cell(project, option, message):
    run = project.run("benchmarks", option, "--benchmark-autosave")
    assert (run.code, project.notes("launches")) == (pytest.ExitCode.USAGE_ERROR, [])
    assert message in run.output


def test_a_full_disk_is_refused_before_any_cell(project, small_disk):
    run = project.run(*NUTS, "--ppl-report=disk/report", within=small_disk("1m"))
    assert (run.code, project.notes("launches")) == (pytest.ExitCode.USAGE_ERROR, [])
    assert "MB free; make room, or choose another folder" in run.output


def test_a_disk_that_fills_during_the_run_loses_no_cell(project, small_disk):
    filling = """
    def pytest_runtest_setup():
        if os.path.ismount("disk"):
            os.system("cat /dev/zero > disk/ballast")
    """
    project.write("conftest.py", filling)
    outputs = ["--benchmark-json=disk/result.json", "--ppl-report=disk", "--ppl-save-draws=disk/draws"]
    full = project.run(*NUTS, *outputs, within=small_disk("30m"))
    assert (full.code, full.case("healthy")[0]) == (1, "passed")
    for what in ("the record", "the report", "draws"):
        assert f"FAILED: {what} could not be written" in full.output
    assert "Traceback" not in full.output
    assert "--ppl-resume" in full.output
    assert project.run(*NUTS, "--ppl-resume").cell("healthy")["resumed"]


def test_a_full_temporary_folder_fails_a_cell_with_advice(project, small_disk):
    filling = 'def pytest_runtest_call():\n    os.system("cat /dev/zero > disk/ballast")\n'
    project.write("conftest.py", filling)
    run = project.run(*NUTS, "-s", within=small_disk("1m"), TMPDIR=str(project.folder / "disk"))
    assert (run.code, run.case("healthy")[0]) == (1, "failure")
    assert "No space left on device" in run.case("healthy")[1]
    assert "set TMPDIR" in run.case("healthy")[1]


def test_two_runs_that_save_at_once_keep_both_records(project):
    meeting = """
    import time
    from pathlib import Path
    from pytest_benchmark.storage.file import FileStorage

    number = FileStorage._next_num.fget
    FileStorage._next_num = property(lambda storage: (number(storage), time.sleep(0.5))[0])

    def pytest_benchmark_update_json():
        Path(f"ready-{os.getpid()}").touch()
        while not Path("go").exists():
            time.sleep(0.01)
    """
    project.write("conftest.py", meeting)
    processes = [project.start(*NUTS, "--benchmark-save=same", f"--ppl-seed={seed}") for seed in (1, 2)]
    wait_until(lambda: len(list(project.folder.glob("ready-*"))) == 2)
    project.write("go", "")
    assert [project.finish(process).code for process in processes] == [0, 0]
    saved = [read_strict_json(path) for path in project.folder.glob(".benchmarks/*/*_same.json")]
    assert sorted(each["benchmarks"][0]["extra_info"]["settings"]["seed"] for each in saved) == [1, 2]


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


RECORD = (Path(__file__).parent.parent / "formats/1.json").read_bytes()
NEWER = json.dumps({**json.loads(RECORD), "pplbench": {"schema": 99}}).encode()
DAMAGED = {
    "truncated": (RECORD[:5000], "is cut short"),
    "foreign": (b'[{"name": "a"}]', "is not a record of pplbench"),
    "newer": (NEWER, "has format 99, not 1; upgrade pplbench"),
    "pickled": (pickle.dumps(Trap()), "is not JSON"),
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_a_damaged_record_is_named_by_all_that_read_it(project, kind, monkeypatch, capsys):
    content, message = DAMAGED[kind]
    path = project.folder / ".benchmarks/0001_base.json"
    path.parent.mkdir()
    path.write_bytes(content)
    workers = ["-n1"] if kind == "truncated" else []
    run = project.run("benchmarks", *COMPARE_FAKES, "-Werror", *workers)
    assert (run.code, run.record) == (pytest.ExitCode.USAGE_ERROR, None)
    assert message in run.output
    assert "Move it away" in run.output
    monkeypatch.chdir(project.folder)
    for command in ("report", "export", "merge"):
        assert cli.main([command, str(path)]) == 1
        assert message in capsys.readouterr().err
    assert not (project.folder / "sprung").exists()


def test_odd_paths_and_warnings_as_errors(tmp_path, exact_file):
    folder = tmp_path / "Zoë's 模型 $HOME"
    (folder / "tmp ü").mkdir(parents=True)
    project = Project(folder, exact_file)
    outputs = [
        "--ppl-report=ré port",
        "--ppl-save-draws=ti rées",
        "--benchmark-autosave",
        *COMPARE_FAKES,
    ]
    outputs.append("--ppl-warn-only")  # a fake's times are all noise
    for workers, method in (("0", None), ("1", "stored")):
        run = project.run(*NUTS, *outputs, "-Werror", "-n", workers, TMPDIR=str(folder / "tmp ü"))
        assert (run.code, run.cell("healthy")["comparison"]["method"]) == (0, method)
    assert [len(list(folder.glob(pattern))) for pattern in ("ré port/*", "ti rées/*.nc")] == [3, 1]
