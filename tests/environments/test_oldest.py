"""A release that is too old to work is refused before anything is installed or built."""

from dataclasses import replace
from pathlib import Path

import pytest

from pplbench import cli
from pplbench.core.errors import CellError, InputError, InstallError
from pplbench.core.software import Package
from pplbench.environments import plans
from pplbench.environments.interpreters import Interpreter
from pplbench.ppls.terms import PLAIN
from pplbench.registration import CATALOGUE
from tests import faulty

REFUSAL = "is too old; the oldest release that pplbench can run is"


def stan(**cmdstan):
    interpreter = Interpreter(CATALOGUE.ppl("stan"), Path("never-run"), "given")
    found = {"version": "2.39.0", "home": "/nowhere", **cmdstan}
    vars(interpreter)["described"] = {"cmdstan": found, "python": {"version": "3.12.1"}}
    return interpreter


@pytest.mark.parametrize(
    "versions", ["==2.26", "==2.26.1", "==2.31.*", "<2.32", "<=2.31", "~=2.30.0", ">2,<2.30"]
)
def test_a_spec_that_allows_only_old_releases_is_refused(versions):
    with pytest.raises(InputError, match=f"{REFUSAL} 2.32"):
        plans.plan_spec(stan(), f"cmdstan{versions}", Path.cwd())


@pytest.mark.parametrize(
    "versions", ["", "==2.32", "==2.32.1", "==2.*", "<2.33", ">=2.26", "~=2.26", "!=2.32"]
)
def test_a_spec_that_allows_a_working_release_is_not(versions):
    assert plans.plan_spec(stan(), f"cmdstan{versions}", Path.cwd()).programs


def test_every_ppl_needs_a_python_that_can_run_a_child():
    with pytest.raises(InputError, match=f"{REFUSAL} 3.11"):
        plans.plan_spec(stan(), "python==3.10", Path.cwd())


def test_a_record_and_an_installed_copy_are_held_to_it_but_a_checkout_is_not(monkeypatch):
    monkeypatch.setattr(Interpreter, "conda_prefix", lambda *_: True)
    with pytest.raises(InstallError, match=REFUSAL):
        plans.plan_record(stan(), {"cmdstan": Package("2.26.1")})
    with pytest.raises(CellError, match=REFUSAL):
        stan(version="2.26.1").require_packages(PLAIN)
    stan(version="0", folder="/nowhere").require_packages(PLAIN)


def test_bisect_refuses_an_old_end(monkeypatch, tmp_path, capsys):
    ppl = replace(faulty.spec("healthy", tmp_path), oldest={"NumPy": "1.5"})
    monkeypatch.setitem(CATALOGUE.ppls, "healthy", ppl)
    monkeypatch.chdir(tmp_path)
    assert cli.main(["bisect", "--good=numpy==1.4", "--bad=numpy", "gp_regression/healthy/nuts"]) == 1
    assert f"--good: numpy==1.4 {REFUSAL} 1.5" in capsys.readouterr().err
