"""Each guide, command for command, in an empty folder and from the wheel."""

import csv
import re
import shutil
import subprocess

import pytest
import uv

from measurements.gate.planted import PROJECT, git
from tests.guides.reader import follow, guide
from tests.project import ROOT
from tests.small_posteriordb import write_clone

pytestmark = [pytest.mark.downloads, pytest.mark.slow]


@pytest.fixture
def scripts(new_installation, real):
    """A new environment with the wheel. uv stands in for pip, which would take minutes longer."""
    folder = new_installation(real("numpyro").executable)  # a Python for which old JAX has wheels
    (folder / "pip").write_text(f'#!/bin/sh\nexec "{uv.find_uv_bin()}" pip "$@"\n')
    (folder / "pip").chmod(0o755)
    return folder


def codes(steps):
    return [step.code for step in steps]


def test_finding_the_fastest_way(scripts, real, tmp_path):
    real("stan")
    [step] = follow(guide("choose-a-ppl.md"), tmp_path, scripts)
    assert step.code == 0
    assert "CmdStan, --O1, native: cold" in step.output
    assert "× as fast as CmdStan" in (tmp_path / "report/index.html").read_text()


@pytest.fixture
def github(real, tmp_path_factory):
    """Variables under which git clones the installed NumPyro in the place of GitHub's."""
    repository = tmp_path_factory.mktemp("numpyro")
    locate = [
        real("numpyro").executable,
        "-c",
        "import importlib.util as u; print(u.find_spec('numpyro').origin)",
    ]
    release = subprocess.check_output(locate, text=True).strip().removesuffix("__init__.py")
    shutil.copytree(release, repository / "numpyro", ignore=shutil.ignore_patterns("__pycache__"))
    (repository / "pyproject.toml").write_text(PROJECT)
    (repository / "conftest.py").touch()
    return standing_in(repository, "https://github.com/pyro-ppl/numpyro")


def standing_in(repository, address):
    """Commits the folder, and gives the variables under which git clones it in the place of that address."""
    for command in ("init", "add .", "commit --message=release"):
        git(repository, *command.split())
    settings = {
        f"url.{repository}.insteadOf": address,
        "user.name": "pplbench",
        "user.email": "pplbench@example.invalid",
    }
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for index, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables


def test_guarding_pull_requests(scripts, github, tmp_path):
    steps = follow(guide("guard-pull-requests.md"), tmp_path, scripts, **github)
    assert codes(steps) == [0, 0, 1, 0]
    assert "CPU time per gradient regressed" in steps[2].output
    assert ".github/workflows/pplbench.yml" in git(tmp_path / "numpyro", "ls-files")
    assert git(tmp_path / "numpyro", "diff") == ""


def test_finding_a_slowdown(scripts, tmp_path):
    [step] = follow(guide("find-a-slowdown.md"), tmp_path, scripts)
    assert step.code == 0
    assert "last good: jax 0.4.31, jaxlib 0.4.31\n  first bad: jax 0.4.33, jaxlib 0.4.33\n" in step.output


def test_a_nightly_dashboard(scripts, tmp_path):
    assert codes(follow(guide("nightly-dashboard.md"), tmp_path, scripts)) == [0, 0]
    assert "jax 0.4.31 → 0.4.33" in (tmp_path / "site/alerts.xml").read_text()
    assert "pplbench bisect" in (tmp_path / "site/index.html").read_text()


def test_evaluating_an_algorithm(scripts, real, tmp_path, tmp_path_factory):
    """A small database stands in for GitHub's. Its posteriors have the guide's names, and share a program."""
    real("stan")
    text = guide("evaluate-an-algorithm.md")
    names = re.search(r"--ppl-model (\S+)", text)[1].split(",")
    entries = dict.fromkeys(names, ("plain", "schools", "right"))
    repository = write_clone(tmp_path_factory.mktemp("posteriordb"), entries)
    variables = standing_in(repository, "https://github.com/stan-dev/posteriordb")
    assert codes(follow(text, tmp_path, scripts, **variables)) == [0, 0]
    assert (tmp_path / "hmc.py").read_text() == (ROOT / "examples/own_sampler/hmc.py").read_text()
    named = re.findall(r"`((?:paper|report)/[^`]+)`", text)
    assert named
    assert [name for name in named if not (tmp_path / name).stat().st_size] == []
    with (tmp_path / "report/scoreboard/means.csv").open() as file:
        first = next(csv.DictReader(file))
    assert [first[key] for key in ("baseline", "algorithm", "right")] == ["stan/nuts", "stan/my_hmc", "5"]
    assert 0.2 < float(first["ratio"]) < 5
