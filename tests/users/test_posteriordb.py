"""The posteriors of a clone of posteriordb."""

import numpy as np
import pytest

from pplbench import cli
from pplbench.core.errors import InputError
from pplbench.problems import posteriordb
from pplbench.registration import CATALOGUE
from tests.small_posteriordb import write, write_clone

SCHOOLS = "schools-eight_schools_noncentered"
PYMC = """
import pymc as pm

def make_model(data: dict, prior_only: bool = False) -> pm.Model:
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        theta = mu + tau * pm.Normal("theta_trans", shape=data["J"])
        if not prior_only:
            pm.Normal("y", theta, data["sigma"], observed=data["y"])
    return model
"""


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    entries = {
        SCHOOLS: ("eight_schools_noncentered", "schools", "right"),
        "schools-plain": ("plain", "schools", "shifted"),
        "lost-plain": ("plain", "lost", None),
        "undrawn-plain": ("plain", "schools", "absent"),
    }
    return write_clone(tmp_path_factory.mktemp("clone"), entries)


def test_its_posteriors_are_judged_by_its_draws(project, clone, real):
    real("stan"), real("numpyro")
    run = project.run("benchmarks", f"--ppl-posteriordb={clone}", "--ppl=stan,numpyro", faults="")
    assert list(run.cells) == [f"{SCHOOLS}/stan/nuts", f"{SCHOOLS}/numpyro/nuts", "schools-plain/stan/nuts"]
    for ppl, partners in (("stan", []), ("numpyro", ["stan"])):
        cell = run.cell(ppl, instance=SCHOOLS)
        assert (cell["failures"], cell["instance"]["proven_against"]) == ([], partners)
        assert cell["reference"]["method"] == "the reference draws of posteriordb"
        assert cell["accuracy_sds"] < 0.25
        assert {"theta[4]", "theta_trans[4]"} <= cell["posterior"].keys()
    kind, message = run.case("stan", instance="schools-plain")
    assert (run.code, kind) == (1, "failure")
    assert "the mean of theta[" in message


def test_its_own_pymc_programs_run_beside_ours(project, real, tmp_path):
    real("stan"), real("pymc")
    write_clone(
        tmp_path,
        {SCHOOLS: ("eight_schools_noncentered", "schools", "right"), "s-p": ("plain", "schools", None)},
    )
    for model in ("eight_schools_noncentered", "plain"):
        write(tmp_path / f"posterior_database/models/pymc/{model}.py", PYMC)
    found = posteriordb.posteriors(tmp_path, CATALOGUE.ppls)
    assert [label for label in found["s-p"].programs if "pymc" in label] == ["pymc"]
    assert not found[SCHOOLS].programs["pymc"].file.is_relative_to(tmp_path)
    options = (f"--ppl-posteriordb={tmp_path}", "--ppl=pymc.posteriordb", "--ppl-algorithm=nuts")
    run = project.run("benchmarks", *options, "--ppl-setting=target_accept=0.9", faults="")
    [(name, cell)] = run.cells.items()
    assert (name, cell["failures"]) == (f"{SCHOOLS}/pymc.posteriordb/nuts", [])
    assert cell["instance"]["proven_against"] == ["stan"]


def test_they_are_chosen_by_name_or_wildcard(project, clone):
    def chosen(names):
        options = (f"--ppl-posteriordb={clone}", f"--ppl-model={names}", "--ppl=stan", "--collect-only", "-q")
        return project.run("benchmarks", *options, faults="").output

    assert chosen("*-plain").count("-plain-stan-nuts]") == 3
    assert chosen(f"{SCHOOLS},lost-plain").count("-stan-nuts]") == 2
    assert "no posterior of posteriordb matches 'radon*'" in chosen("radon*")


def test_list_shows_them(clone, capsys):
    assert cli.main(["list", "--ppl-posteriordb", str(clone / "posterior_database")]) == 0
    rows = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert f"{SCHOOLS} stan, pystan, numpyro, pymc, blackjax yes" in rows
    assert {"lost-plain stan, pystan no", "undrawn-plain stan, pystan missing"} <= set(rows)


def test_a_damaged_clone_is_named(clone, tmp_path):
    with pytest.raises(InputError, match="is not a clone of posteriordb"):
        posteriordb.posteriors(tmp_path, CATALOGUE.ppls)
    with pytest.raises(InputError, match=r"lacks .*lost\.json\.zip"):
        posteriordb.posteriors(clone, CATALOGUE.ppls)["lost-plain"].problem()


def test_a_matrix_of_reference_draws_keeps_its_orientation(tmp_path):
    write(
        tmp_path / "posteriors/a-b.json",
        {"model_name": "b", "data_name": "a", "reference_posterior_name": "r"},
    )
    write(tmp_path / "data/data/a.json.zip", {})
    chain = {f"m[{i},{j}]": [10 * i + j] for j in (1, 2, 3) for i in (1, 2)}
    write(file := tmp_path / "reference_posteriors/draws/draws/r.json.zip", [chain])
    [posterior] = posteriordb.posteriors(tmp_path, CATALOGUE.ppls).values()
    assert np.array_equal(posterior.problem().reference_draws["m"], [[[[11, 12, 13], [21, 22, 23]]]])
    write(file, [{"m[2]": [1.0]}])
    with pytest.raises(InputError, match="does not hold whole chains of whole variables"):
        posterior.problem()
