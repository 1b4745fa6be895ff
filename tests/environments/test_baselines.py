"""What a baseline's environment holds, and what a record may ask for."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import uv

from pplbench.core import software
from pplbench.core.errors import InstallError
from pplbench.core.software import Package
from pplbench.environments import baselines, plans
from pplbench.environments.interpreters import Interpreter
from pplbench.runner.process import require_import
from tests import faulty
from tests.faulty.toy import PROJECT, Toy


@pytest.fixture
def toy(tmp_path, monkeypatch):
    toy = Toy(tmp_path / "checkout")
    monkeypatch.syspath_prepend(toy.folder)
    monkeypatch.setenv("PPLBENCH_HOME", str(tmp_path / "home"))
    return toy


@pytest.fixture
def candidate(toy, tmp_path):
    return faulty.interpreter("toy", tmp_path)


def test_edits_count_in_the_package_and_nowhere_else(toy, candidate):
    def state():
        return replace(candidate).software["toyppl"]

    clean = state()
    assert (clean.commit, clean.edits) == (toy.git("rev-parse", "HEAD"), None)
    (toy.folder / "notes.txt").write_text("outside")
    toy.edit()  # the same text, saved again
    assert state() == clean
    toy.edit(STREAM=1)
    edited = state()
    (toy.folder / "toyppl/new.py").write_text("")
    assert len({None, edited.edits, state().edits}) == 3


@pytest.mark.parametrize(
    ("name", "package"),
    [
        ("--find-links=elsewhere", Package("1.0")),
        ("numpy @ ./elsewhere #", Package("1.0")),
        ("numpy", Package("1.0 --pre")),
        ("numpy", Package("1.0\n")),
        ("numpy", Package("1.whl")),
        ("numpy", Package("3.12[channel=other]")),
        ("toyppl", Package("1.0", commit="--upload-pack=x")),
        ("toyppl", Package("1.0", commit="main")),
        ("toyppl", Package("1.0", commit="0" * 40)),
        ("numpy", Package("1.0", commit="0" * 40)),
    ],
)
def test_a_record_names_only_versions_and_local_commits(candidate, name, package):
    with pytest.raises(InstallError):
        plans.plan_record(candidate, {**candidate.software, name: package})


def test_a_spec_may_be_a_path_or_requirements_with_spaces(candidate):
    assert plans.plan_spec(candidate, sys.executable, Path.cwd()).source == "given"
    plan = plans.plan_spec(candidate, "NumPy >= 2, <3  python==3.12", Path.cwd())
    assert (plan.requirements, plan.programs) == (("NumPy<3,>=2",), ("python=3.12",))


@pytest.mark.downloads
@pytest.mark.parametrize("way", ["spec", "record"])
def test_a_baseline_differs_only_as_it_is_told(candidate, way):
    if way == "spec":
        plan = plans.plan_spec(candidate, "numpy==2.1.3", Path.cwd())
    else:
        plan = plans.plan_record(candidate, {**candidate.software, "numpy": Package("2.1.3")})
    baseline = baselines.obtain(candidate, plan, print, require_import)
    assert software.changes(baseline.software, candidate.software) == {
        "numpy": (Package("2.1.3"), candidate.software["numpy"])
    }
    assert replace(candidate).software == candidate.software


@pytest.mark.downloads
def test_a_checkout_does_not_pass_for_the_release_whose_version_it_has(toy, tmp_path):
    (toy.folder / "pyproject.toml").write_text(PROJECT.replace("toyppl", "six").replace("1.0", "1.16.0"))
    (toy.folder / "toyppl").rename(toy.folder / "six")
    python, tool = tmp_path / "venv/bin/python", uv.find_uv_bin()
    subprocess.run([tool, "venv", "--python", sys.executable, python.parent.parent], check=True)
    subprocess.run([tool, "pip", "install", "--python", python, "numpy", "-e", toy.folder], check=True)
    ppl = replace(faulty.spec("healthy", tmp_path), packages=("six", "numpy"), module="six")
    candidate = Interpreter(ppl, python, "given")
    baseline = baselines.obtain(
        candidate, plans.plan_spec(candidate, "six==1.16.0", Path.cwd()), print, require_import
    )
    assert candidate.software["six"].edits
    assert baseline.software["six"] == Package("1.16.0")


@pytest.mark.downloads
def test_a_record_from_another_python_is_rebuilt_on_that_python(real, tmp_path, monkeypatch):
    candidate = replace(real("stan"), ppl=faulty.spec("healthy", tmp_path))
    if not candidate.conda_prefix("python"):
        pytest.skip("needs the managed environment of stan")
    monkeypatch.setenv("PPLBENCH_HOME", str(tmp_path))
    stored = {"python": Package("3.13.5"), "numpy": Package("2.1.3")}
    baseline = baselines.obtain(candidate, plans.plan_record(candidate, stored), print, require_import)
    assert baseline.software == stored


def test_a_python_that_conda_did_not_build_is_never_compared_with_one_that_it_did(candidate, monkeypatch):
    monkeypatch.setattr(type(candidate), "conda_prefix", lambda *_: None)
    patched = Package(f"3.{sys.version_info.minor}.99")
    stored = {**candidate.software, "python": patched, "numpy": Package("2.1.3")}
    assert plans.plan_record(candidate, stored) == plans.Plan(pins={"numpy": "2.1.3"})
    with pytest.raises(InstallError, match="only conda-forge could supply"):
        plans.plan_record(candidate, {**stored, "python": Package("3.1.0")})


@pytest.mark.downloads
def test_a_failed_installation_leaves_nothing(candidate, tmp_path):
    with pytest.raises(InstallError, match="numpy"):
        baselines.obtain(
            candidate, plans.plan_spec(candidate, "numpy==0.0.0.1", Path.cwd()), print, require_import
        )
    assert not [path for path in (tmp_path / "home/baselines/toy").iterdir() if path.is_dir()]


@pytest.mark.slow
@pytest.mark.downloads
def test_a_date_gives_the_packages_of_that_day(real, tmp_path, monkeypatch):
    installed = real("numpyro")
    monkeypatch.setenv("PPLBENCH_HOME", str(tmp_path))
    then = baselines.obtain(
        installed, plans.plan_spec(installed, "date:2024-07-01", tmp_path), print, require_import
    )
    assert [then.versions[name] for name in ("numpyro", "jax", "jaxlib")] == ["0.15.0", "0.4.30", "0.4.30"]
