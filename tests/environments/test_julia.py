"""Julia projects, with a real Julia and Pkg, and a registry of small packages made here."""

import os
import shutil
import socket
import subprocess
import uuid
from dataclasses import replace
from pathlib import Path

import pytest

from pplbench import cli
from pplbench.core.errors import CellError, InputError, InstallError
from pplbench.core.software import Package
from pplbench.environments import baselines, discovery, install, managed, plans
from pplbench.environments.julia import Julia, copy_packages, install_packages
from pplbench.ppls.spec import JULIA, PPL
from pplbench.registration import CATALOGUE

pytestmark = [pytest.mark.downloads, pytest.mark.slow]

RELEASES = {"Toy": ("0.1.0", "0.2.0", "0.3.0"), "JSON": ("1.0.0",)}
UUIDS = {name: uuid.uuid5(uuid.NAMESPACE_OID, name) for name in (*RELEASES, "Local")}


def git(folder, *arguments):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def publish(registry, repository, name):
    header = f'name = "{name}"\nuuid = "{UUIDS[name]}"\n'
    (repository / "src").mkdir(parents=True)
    (registry / name).mkdir(parents=True)
    git(repository, "init")
    versions = ""
    for version in RELEASES[name]:
        (repository / "Project.toml").write_text(f'{header}version = "{version}"\n')
        (repository / "src" / f"{name}.jl").write_text(f'module {name}\nconst RELEASE = "{version}"\nend\n')
        git(repository, "add", ".")
        git(repository, "commit", "-m", version)
        versions += f'["{version}"]\ngit-tree-sha1 = "{git(repository, "rev-parse", "HEAD^{tree}")}"\n'
    (registry / name / "Versions.toml").write_text(versions)
    (registry / name / "Package.toml").write_text(f'{header}repo = "{repository}"\n')
    return f'{UUIDS[name]} = {{ name = "{name}", path = "{name}" }}\n'


def unchecked(_interpreter):
    """The JSON of these tests cannot speak the protocol."""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("julia")
    registry = folder / "depot/registries/Local"
    listed = "".join(publish(registry, folder / name, name) for name in RELEASES)
    (registry / "Registry.toml").write_text(
        f'name = "Local"\nuuid = "{UUIDS["Local"]}"\n[packages]\n{listed}'
    )
    deps = "".join(f'{name} = "{UUIDS[name]}"\n' for name in RELEASES)
    (folder / "Project.toml").write_text(f'[deps]\n{deps}\n[compat]\nToy = "0.2"\n')
    install.programs(folder / "conda", [JULIA])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JULIA_PKG_SERVER", "")
        patch.setenv("JULIA_DEPOT_PATH", f"{folder}/depot:")
        patch.setenv("PPLBENCH_HOME", str(folder / "home"))
        patch.delenv("JULIA_PROJECT", raising=False)
        patch.delenv("JULIA_PKG_OFFLINE", raising=False)
        yield folder


def installed(folder, name, upgrade=False):
    toy = PPL("toy", folder / "adapter.jl", folder / "{model}.jl", ("nuts",), ("Toy",))
    julia = Julia(toy, folder / "conda/bin/julia", "managed", project=folder / name, depot=folder / "depot")
    install_packages(julia, upgrade, print)
    return julia


@pytest.fixture(scope="module")
def candidate(folder):
    return installed(folder, "a project")


def run(julia, code):
    command = [julia.executable, "--startup-file=no", "-e", code]
    return subprocess.run(
        command, env=julia.variables(), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def release(julia):
    return run(julia, "import Toy; print(Toy.RELEASE)")


def test_an_installation_keeps_to_the_bounds_and_an_upgrade_does_not(folder, candidate):
    assert candidate.versions["toy"] == release(candidate) == "0.2.0"
    assert candidate.versions["julia"].startswith(JULIA.partition("=")[2])
    assert installed(folder, "upgraded", upgrade=True).versions["toy"] == "0.3.0"


def test_a_baseline_is_a_release_from_a_spec_or_a_record(candidate):
    plan = plans.plan_spec(candidate, "Toy@0.1.0", Path.cwd())
    assert plan == plans.plan_record(candidate, {**candidate.software, "toy": Package("0.1.0")})
    baseline = baselines.obtain(candidate, plan, print, unchecked)
    assert (release(baseline), release(candidate)) == ("0.1.0", "0.2.0")
    assert baseline.software == {**candidate.software, "toy": Package("0.1.0")}
    assert release(plans.plan_spec(candidate, str(baseline.project), Path.cwd())) == "0.1.0"


def test_a_checkout_is_compared_with_its_commits_and_its_releases(folder, candidate):
    checkout, developer = (
        folder / "checkout",
        replace(candidate, source="given", project=folder / "developer"),
    )
    git(folder, "clone", "Toy", checkout)
    copy_packages(candidate, developer, {}, {"toy": checkout})
    (checkout / "src/Toy.jl").write_text('module Toy\nconst RELEASE = "edited"\nend\n')
    assert developer.software["toy"].edits
    old = baselines.obtain(developer, plans.plan_spec(developer, "git:HEAD~2", folder), print, unchecked)
    assert old.software["toy"].commit == git(checkout, "rev-parse", "HEAD~2")
    released = baselines.obtain(developer, plans.plan_spec(developer, "Toy==0.2", folder), print, unchecked)
    assert [release(each) for each in (old, released, developer)] == ["0.1.0", "0.2.0", "edited"]


@pytest.mark.parametrize(
    ("spec", "error", "message"),
    [
        ("Toy>=0.1", InputError, "is not NAME@VERSION"),
        ("Other@1", InputError, "toy does not use Other"),
        ("Toy@0.9", InstallError, "Unsatisfiable requirements"),
    ],
)
def test_a_bad_baseline_is_named(candidate, spec, error, message):
    with pytest.raises(error, match=message):
        baselines.obtain(candidate, plans.plan_spec(candidate, spec, Path.cwd()), print, unchecked)


def test_a_project_is_given_or_active(folder, candidate, monkeypatch):
    assert discovery.find(candidate.ppl) is None
    given = discovery.Given.read(CATALOGUE.ppl, folder, [], "conda/bin/julia", "a project")
    assert discovery.find(candidate.ppl, given).versions == candidate.versions
    with pytest.raises(CellError, match="lacks Turing; add that with Pkg"):
        discovery.find(CATALOGUE.ppl("turing"), given).versions  # noqa: B018
    monkeypatch.setenv("PATH", str(candidate.executable.parent), prepend=os.pathsep)
    monkeypatch.setenv("JULIA_PROJECT", str(candidate.project))
    assert discovery.find(candidate.ppl).source == "running"
    assert discovery.find(CATALOGUE.ppl("turing")) is None


def test_a_project_without_a_manifest_and_a_false_julia_are_named(folder, candidate):
    with pytest.raises(CellError, match=r"run Pkg.instantiate"):
        replace(candidate, project=folder).versions  # noqa: B018
    with pytest.raises(CellError, match="does not answer as Julia would"):
        replace(candidate, executable=Path(shutil.which("true"))).versions  # noqa: B018


def test_without_a_package_server_installing_fails_at_once(folder, monkeypatch, capsys):
    monkeypatch.setattr(install, "programs", lambda prefix, _specs: shutil.copytree(folder / "link", prefix))
    (folder / "link/bin").mkdir(parents=True)
    (folder / "link/bin/julia").write_text(f'#!/bin/sh\nexec "{folder}/conda/bin/julia" "$@"\n')
    (folder / "link/bin/julia").chmod(0o755)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("JULIA_PKG_SERVER", "http://{}:{}".format(*deaf.getsockname()))
        assert cli.main(["install", "turing"]) == 1
    assert "no route to Julia's package server, http://127.0.0.1" in capsys.readouterr().err
    assert [path.name for path in managed.folder("turing").iterdir() if path.is_dir()] == []
