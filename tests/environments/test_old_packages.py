"""Old releases install as they were, from an index of our own."""

import datetime
from dataclasses import replace
from pathlib import Path

import pytest

from pplbench.core import software
from pplbench.core.errors import InstallError
from pplbench.core.software import Package
from pplbench.environments import baselines, plans
from pplbench.ppls.spec import PYTHON, Recipe
from pplbench.runner.process import require_import
from tests.faulty.index import ToyIndex

WORKS = "BALLAST_MB = 0\n"


@pytest.fixture
def index(tmp_path, monkeypatch):
    index = ToyIndex(tmp_path)
    index.use(monkeypatch)
    for name in ("core", "plots"):
        index.release(name, "1.0", "2020-01-01", code="old_name = 1")
        index.release(name, "1.1", "2022-01-01", code="old_name = 1")
        index.release(name, "3.0", "2024-01-01")
    index.release("toyppl", "9.0", "2024-01-01", ["core", "plots"], WORKS)
    return index


def changes(index, spec):
    candidate = index.installed("toyppl==9.0")
    candidate = replace(candidate, ppl=replace(candidate.ppl, newest=Recipe((PYTHON,), ("toyppl",))))
    baseline = baselines.obtain(
        candidate, plans.plan_spec(candidate, spec, Path.cwd()), print, require_import
    )
    return {
        name: old
        for name, (old, _) in software.changed_packages(baseline.software, candidate.software).items()
    }


def test_what_must_move_is_as_of_the_day_of_the_release_and_the_rest_stays(index):
    index.release("toyppl", "2.0", "2021-01-01", ["core<3", "plots"], WORKS)
    assert changes(index, "toyppl==2.0") == {"toyppl": "2.0", "core": "1.0"}


@pytest.mark.parametrize(
    ("spec", "moved"),
    [("toyppl==2.0", {"jit": "1.0", "core": "1.0"}), ("toyppl==2.0 jit==2.0b1", {"jit": "2.0b1"})],
)
def test_a_beta_is_taken_only_if_it_is_asked_for(index, spec, moved):
    """As with Numba: only the beta claims to work with the installed `core`."""
    index.release("jit", "1.0", "2020-01-01", ["core<3"])
    index.release("jit", "2.0b1", "2020-06-01", ["core"])
    index.release("toyppl", "2.0", "2021-01-01", ["core", "jit", "plots"], WORKS)
    assert changes(index, spec) == {"toyppl": "2.0", **moved}


def test_a_release_that_breaks_on_todays_packages_gets_those_of_its_day(index):
    index.release("toyppl", "2.0", "2021-01-01", ["core", "plots"], f"{WORKS}from plots import old_name")
    assert changes(index, "toyppl==2.0") == {"toyppl": "2.0", "core": "1.0", "plots": "1.0"}


def test_a_release_that_works_on_neither_gives_both_reasons(index):
    index.release("toyppl", "2.0", "2021-01-01", ["plots"], "from plots import old_name\n1 / 0")
    with pytest.raises(InstallError, match=r"(?s)old_name.*as of 2021-01-01.*ZeroDivisionError"):
        changes(index, "toyppl==2.0")


def test_an_upgrade_that_breaks_is_not_hidden_by_moving_other_packages(index):
    index.release("plots", "4.0", "2025-01-01", code="new_name = 1")
    index.release("toyppl", "10.0", "2025-01-02", ["plots"], f"{WORKS}from plots import new_name")
    with pytest.raises(InstallError, match="new_name"):
        changes(index, "toyppl==10.0 plots<4")


@pytest.mark.parametrize(
    ("day", "from_conda", "programs"),
    [
        ("2019-01-01", True, ("python=3.11",)),
        ("2024-03-31", True, ("python=3.11",)),
        ("2024-04-01", True, ()),
        ("2023-10-04", False, ()),
    ],
)
def test_a_python_that_had_no_wheels_on_the_day_gives_way(index, monkeypatch, day, from_conda, programs):
    candidate = index.installed("toyppl")
    monkeypatch.setattr(type(candidate), "conda_prefix", lambda *_: from_conda)
    monkeypatch.setitem(candidate.software, "python", Package("3.12.5"))
    assert baselines._python_of(datetime.date.fromisoformat(day), candidate) == programs
