import re
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import pytest

import pplbench
from pplbench import cli
from pplbench.catalogue import Catalogue
from pplbench.core.errors import InputError
from pplbench.core.settings import Settings
from pplbench.extend import PPL, Algorithm, Case, Program, register
from pplbench.registration import CATALOGUE

FILE = Path(__file__)
MINE = Algorithm("mine", "numpyro", FILE)


@pytest.fixture(autouse=True)
def forget_additions(monkeypatch):
    for name, fresh in vars(Catalogue()).items():
        monkeypatch.setattr(CATALOGUE, name, fresh)


@pytest.mark.parametrize(
    ("extension", "message"),
    [
        (replace(MINE, name="nuts"), "already a numpyro algorithm called 'nuts'"),
        (replace(MINE, name="my-nuts"), "lower-case letters, digits and underscores"),
        (replace(MINE, ppl="bugs"), "unknown PPL 'bugs'"),
        (replace(MINE, like="smc"), "unknown stock algorithm 'smc'"),
        (replace(MINE, name="gibbs", ppl="pyro"), "needs like='gibbs'"),
        (replace(MINE, name="pathfinder", like="advi"), "needs like='pathfinder'"),
        (replace(MINE, settings={"cores": 5}), "already a setting called 'cores'"),
        (PPL("blackjax", FILE, FILE, ("nuts",), ("x",)), "already a PPL called 'blackjax'"),
        (pplbench.get_model("funnel"), "already a model called 'funnel'"),
        (replace(MINE, requires="blackjax"), "requires is a list"),
        (replace(MINE, settings={"draws": 5}), "already a setting called 'draws'"),
        (replace(MINE, settings={"width": "wide"}), "width must be a finite number"),
        (replace(MINE, file="sampler.py"), "Path(__file__).with_name"),
        (Program("gp_regression", "stan", FILE), "give yours a name"),
        (Program("gp", "stan", FILE), "unknown model 'gp'"),
        (PPL("stan", FILE, FILE, ("nuts",), ("x",)), "already a PPL called 'stan'"),
        (PPL("mine", FILE, FILE, "nuts", ("x",)), "tuples of names"),
        (pplbench.get_model("eight_schools"), "already a model called 'eight_schools'"),
        (type(pplbench.get_model("eight_schools")), "takes a Model instance"),
    ],
)
def test_a_bad_extension_is_refused(extension, message):
    before = dict(CATALOGUE.ppls)
    with pytest.raises(InputError, match=re.escape(message)):
        register(extension)
    assert before == CATALOGUE.ppls


def test_a_stock_algorithm_may_be_added_to_another_ppl():
    register(replace(MINE, name="mclmc", like="mclmc"))
    assert [name for name, ppl in CATALOGUE.ppls.items() if "mclmc" in ppl.offered] == ["numpyro", "blackjax"]


def test_a_case_joins_a_suite_that_was_made_before():
    cases, case = pplbench.with_registered({"eight_schools": None}), Case(lambda model: model.instantiate(2))
    register(cases={"eight_schools.other": case})
    assert list(cases.items()) == [("eight_schools", None), ("eight_schools.other", case)]


def test_an_upgrade_frees_what_an_algorithm_requires():
    register(replace(MINE, requires=["blackjax==1.0"]))
    assert "blackjax==1.0" in CATALOGUE.ppl("numpyro").recipe(upgrade=False).libraries
    assert CATALOGUE.ppl("numpyro").recipe(upgrade=True).libraries == (
        "numpyro",
        "funsor",
        "nutpie",
        "blackjax",
    )


def test_an_own_setting_keeps_its_kind():
    with pytest.raises(InputError, match="particles must be a whole number"):
        Settings.of("nuts", "quick", {"particles": 2.5}, own={"particles": 10})


def test_a_broken_entry_point_is_named(monkeypatch, capsys):
    point = metadata.EntryPoint("mine", "no_such_module", "pplbench")
    monkeypatch.setattr(metadata, "entry_points", lambda group: [point])
    assert cli.main(["list"]) == 1
    assert "the extension mine (no_such_module) did not load: ModuleNotFoundError" in capsys.readouterr().err
