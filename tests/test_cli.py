import os
import subprocess

import pytest
import uv

from pplbench import cli
from tests.project import ROOT


def suite_files(root):
    return {
        path.relative_to(root): path.read_bytes()
        for name in ("benchmarks", "fixtures")
        for path in (root / name).glob("*.py")
    }


def package_files(root):
    paths = (path for path in (root / "pplbench").rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(root): path.read_bytes() for path in paths}


def test_list_shows_what_is_missing(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PPLBENCH_HOME", str(tmp_path))
    monkeypatch.setattr("pplbench.ppls.spec.find_spec", lambda _module: None)
    assert cli.main(["list"]) == 0
    output = capsys.readouterr().out
    assert "gp_regression(n=60, d=1, " in output
    assert "pyro is not installed; run `pplbench install pyro`" in output
    assert "no hmc: PyStan 3 offers NUTS only" in output


def test_list_shows_versions(real, capsys):
    version = real("stan").versions["cmdstan"]
    cli.main(["list"])
    assert f"stan: cmdstan {version}, " in capsys.readouterr().out


def test_install_refuses_an_unknown_ppl_before_it_starts(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PPLBENCH_HOME", str(tmp_path))
    assert cli.main(["install", "numpyro", "winbugs"]) == 1
    assert "unknown PPL 'winbugs'" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_cache_shows_and_clears_only_what_is_ours(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PPLBENCH_HOME", str(tmp_path))
    ours = [
        "envs/stan/0123abcd/builds/model",
        "envs/stan/0123abcd/bin/python",
        f"baselines/stan/{'a' * 16}/ready",
    ]
    ours.append(f"references/n_schools-{'b' * 16}.json")
    theirs = ["envs/mine/bin/python", "references/thesis.json"]
    for name in (*ours, *theirs):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(bytes(2**20))

    def after(*options):
        assert cli.main(["cache", *options]) == 0
        rows = [line.split()[:3] for line in capsys.readouterr().out.splitlines()[4:]]
        return {kind: (int(count), int(size)) for kind, count, size in rows}

    whole = {"builds": (1, 1), "baselines": (1, 1), "references": (1, 1), "environments": (1, 2)}
    assert after() == whole
    assert after("--clear", "builds") == {**whole, "builds": (0, 0), "environments": (1, 1)}
    assert after("--clear", "all") == dict.fromkeys(whole, (0, 0))
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()) == theirs


@pytest.mark.downloads
@pytest.mark.slow
def test_a_built_wheel_works_in_an_empty_folder(tmp_path, real, new_installation):
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "PYTHONPATH"))
    }
    folder, scripts = tmp_path / "empty", new_installation()
    folder.mkdir()

    def run(*command):
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run(scripts / "pplbench", "init", ".", "--github", "numpyro")
    assert suite_files(folder) == suite_files(ROOT)
    # From here on it is the wheel that the workflow installs, which must hold all that the built one did.
    [site], [wheel] = scripts.parent.glob("lib/*/site-packages"), folder.glob(".github/pplbench/*.whl")
    built = package_files(site)
    assert set(package_files(ROOT)) <= set(built)
    run(uv.find_uv_bin(), "pip", "install", "--python", scripts / "python", "--no-deps", "--reinstall", wheel)
    assert package_files(site) == built
    bench = [scripts / "pytest", "benchmarks/", "--ppl", "numpyro", "--ppl-model", "logistic_regression"]
    bench.append(f"--ppl-python=numpyro={real('numpyro').executable}")
    run(*bench, "--benchmark-save=base")
    compared = run(*bench, "--benchmark-compare")
    assert "(+0.00)  passed" in compared
    assert "accuracy was not checked" not in compared  # the wheel holds the references
