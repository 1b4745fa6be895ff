"""What a user's program imports is software: for the record, SPECs, rebuilds, resuming and bisecting."""

import json
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
import uv

from pplbench import cli
from pplbench.core import software
from pplbench.core.errors import InputError
from pplbench.core.software import Package
from pplbench.environments import baselines, plans
from pplbench.ppls.spec import PYTHON, Recipe
from pplbench.registration import CATALOGUE
from pplbench.runner.process import require_import
from tests import faulty
from tests.faulty.index import ToyIndex
from tests.faulty.toy import Toy
from tests.project import ROOT, verdicts

CELL = "curve/own/nuts"
FAST, SLOW = 0.006, 0.048  # CPU seconds a chain
PROGRAM = """
import beside

def model(y):
    import kernels  # as late as can be
    return kernels.CPU_S
"""
WITHOUT_NUMPY = Recipe((PYTHON,), ("toyppl",))  # which the index lacks
ONLY_SPEED = "--ppl-tolerance=off_cpu=off,compile_s=off,run_s=off,peak_rss_mb=off"


@pytest.fixture
def index(tmp_path, monkeypatch):
    """`kernels` is slow from 3.0 on, and its 0.1 needs a name that only the old `base` has."""
    index = ToyIndex(tmp_path / "index")
    index.use(monkeypatch)
    index.release("base", "1.0", "2020-01-01", code="old_name = 1")
    index.release("base", "2.0", "2023-06-01")
    index.release("kernels", "0.1", "2020-06-01", ["base"], "from base import old_name")
    for number in range(1, 5):
        code = f"CPU_S = {SLOW if number >= 3 else FAST}"
        index.release("kernels", f"{number}.0", f"{2020 + number}-01-01", ["base"], code)
    for name in ("beside", "unused", "toyppl"):
        index.release(name, "1.0", code="BALLAST_MB = 0")
        index.release(name, "2.0", code="BALLAST_MB = 0")
    return index


@pytest.fixture
def installed(index):
    found = index.installed("kernels", "beside", "unused", "toyppl")
    return replace(found, ppl=replace(found.ppl, newest=WITHOUT_NUMPY))


def install(interpreter, *arguments):
    command = [uv.find_uv_bin(), "pip", "install", "-q", "--python", interpreter.executable]
    subprocess.run([*command, *arguments], check=True)


@pytest.fixture
def options(project, installed):
    project.write("curve.py", PROGRAM)
    project.write("curve.csv", "y\n1\n2\n")
    (project.folder / "beside").mkdir()
    project.write("beside/__init__.py", "")
    return ["--ppl-program=own=curve.py", "--ppl-data=curve.csv", f"--ppl-python=own={installed.executable}"]


@pytest.fixture
def bench(project, options):
    def run(*more):
        usual = ("benchmarks", "--ppl-workload=chain", "--ppl-launches=3", ONLY_SPEED)
        return project.run(*usual, *options, *more, faults="own")

    return run


def test_an_import_that_only_one_side_lists_is_no_change():
    old, new = ({"kernels": Package(version, imported=True)} for version in "12")
    assert (software.describe({}, new), software.describe(old, {})) == ([], [])
    assert software.describe(old, new) == ["kernels 1 → 2"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spec", "moved"),
    [
        ("kernels==1.0", {"kernels": "1.0"}),
        ("kernels==0.1", {"kernels": "0.1", "base": "1.0"}),
        ("date:2022-02-02", {"kernels": "2.0", "base": "1.0"}),
    ],
)
def test_a_spec_moves_an_imported_package(installed, spec, moved):
    installed = installed.including(["kernels"] * spec.startswith("date:"))
    plan = plans.plan_spec(installed, spec, Path.cwd())
    baseline = baselines.obtain(installed, plan, print, require_import)
    changed = software.changed_packages(baseline.software, installed.including(["kernels"]).software)
    assert {name: old for name, (old, _) in changed.items()} == moved


def test_a_spec_must_name_something_that_is_installed(tmp_path):
    with pytest.raises(InputError, match="names nothing that is installed"):
        plans.plan_spec(faulty.interpreter("healthy", tmp_path), "main", tmp_path)


@pytest.mark.slow
def test_an_editable_library_is_known_by_its_commit_and_its_own_edits(index, tmp_path):
    library = Toy(tmp_path / "library")
    ppl = faulty.spec("healthy", tmp_path)
    interpreter = replace(index.installed("--editable", library.folder), ppl=ppl)
    assert interpreter.owners(["toyppl", "pplbench", "absent"]) == ["toyppl"]
    (library.folder / "record.json").write_text("outside the package")
    old = interpreter.including(["toyppl"]).software
    assert old["toyppl"] == Package("1.0", library.git("rev-parse", "HEAD"))
    library.edit(STREAM=1)
    assert replace(interpreter).including(["toyppl"]).software["toyppl"].edits
    library.commit(STREAM=1)
    now = replace(interpreter)
    rebuilt = baselines.obtain(now, plans.plan_record(now, old), print, require_import)
    assert "STREAM = 0" in (rebuilt.overlay.folder / "libraries/toyppl/__init__.py").read_text()

    plan = plans.plan_spec(now, "git:HEAD~", library.folder / "toyppl")
    assert (plan.commits, plan.imports) == ({"toyppl": old["toyppl"].commit}, ("toyppl",))
    with pytest.raises(InputError, match="needs a git checkout"):
        plans.plan_spec(now, "git:HEAD~", tmp_path)


@pytest.mark.slow
def test_the_gate_names_the_import_that_made_a_program_slower(bench):
    run = bench("--ppl-against=own=kernels==2.0 beside==1.0")
    cell = run.cells[CELL]
    assert (run.code, verdicts(run, "regressed")) == (1, {"s_per_gradient"})
    assert cell["comparison"]["packages"]["kernels"] == ["2.0", "4.0"]
    assert "the program does not import the installed beside" in run.output
    imported = {name for name, package in cell["software"].items() if "imported" in package}
    assert {"kernels", "base"} <= imported
    assert imported.isdisjoint({"beside", "unused", "numpy", "pplbench", "pytest"})


@pytest.mark.slow
def test_a_baseline_may_be_a_folder_of_sources(bench, project):
    (project.folder / "old").mkdir()
    project.write("old/kernels.py", f"CPU_S = {FAST}")
    run = bench("--ppl-against=own=env:PYTHONPATH=old")
    assert (run.code, verdicts(run, "regressed")) == (1, {"s_per_gradient"})
    assert "there is no folder" in bench("--ppl-against=own=env:PYTHONPATH=older").output


@pytest.mark.slow
def test_a_baseline_that_changes_nothing_that_the_program_runs_fails(bench):
    run = bench("--ppl-against=own=beside==1.0")
    assert run.code == 1
    assert "does not import the installed beside; if a copy lies beside the program" in run.output


@pytest.mark.slow
def test_a_saved_run_gets_its_imports_back_or_else_its_times_are_judged(bench, project, installed):
    install(installed, "kernels==2.0", "base==1.0")
    assert bench("--benchmark-save=base").code == 0
    install(installed, "kernels==4.0", "base==2.0")
    run = bench("--benchmark-compare")
    comparison = run.cells[CELL]["comparison"]
    assert (run.code, comparison["method"], [*comparison["packages"]]) == (
        1,
        "side by side",
        ["base", "kernels"],
    )

    # This record leads to a rebuild, which leaves the slow package on both sides.
    [file] = project.folder.glob(".benchmarks/*/*.json")
    record = json.loads(file.read_text())
    del record["benchmarks"][0]["extra_info"]["software"]["kernels"]
    file.write_text(json.dumps(record))
    run = bench("--benchmark-compare")
    comparison = run.cells[CELL]["comparison"]
    assert (run.code, comparison["method"], [*comparison["packages"]]) == (1, "stored", ["base"])
    assert "only one of the two runs lists kernels" in run.output


@pytest.mark.slow
def test_a_fit_is_resumed_until_an_import_changes(bench, project, installed):
    project.write("conftest.py", "\ndef pytest_pplbench_metrics():\n    raise KeyboardInterrupt\n")
    bench()
    install(installed, "unused==1.0")
    assert bench("--ppl-resume").cells[CELL]["resumed"]
    install(installed, "kernels==2.0")
    assert not bench("--ppl-resume").cells[CELL]["resumed"]


@pytest.mark.slow
def test_bisect_names_the_release_of_an_import(project, options, monkeypatch, capsys):
    monkeypatch.chdir(project.folder)
    ppl = replace(faulty.spec("own", project.folder), newest=WITHOUT_NUMPY)
    monkeypatch.setitem(CATALOGUE.ppls, "own", ppl)
    for registered in ("user_problems", "added_cases"):
        monkeypatch.setattr(CATALOGUE, registered, {})
    for name, value in {"FAULTS": "own", "PYTHONPATH": str(ROOT)}.items():
        monkeypatch.setenv(name, value)
    command = [
        "bisect",
        "--good=date:2022-02-02",
        "--bad=kernels==4.0",
        *options,
        "--ppl-drop-missing",
        ONLY_SPEED,
    ]
    assert cli.main([*command, "line/own/nuts"]) == 1
    assert "unknown instance 'line'; choose from curve" in capsys.readouterr().err
    CATALOGUE.user_problems.clear()
    assert cli.main([*command, CELL]) == 0
    result = capsys.readouterr().out
    assert result.startswith(f"{CELL} regressed with kernels 3.0\n")
    assert {*options, "--ppl-drop-missing"} <= {*shlex.split(result.partition("to reproduce: ")[2])}
