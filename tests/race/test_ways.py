"""The stock ways, and the lines that a user would paste."""

import json
import subprocess
from dataclasses import replace
from importlib.util import find_spec

import pytest

import pplbench
from pplbench import cli
from pplbench.core.settings import Settings
from pplbench.ppls import nutpie_options
from pplbench.ppls.stan import toolchain
from pplbench.race.entrants import entrants
from pplbench.registration import CATALOGUE

# Each has a mean `a` with a standard normal prior, and one observation of 3.
MODELS = {
    "pymc": "import pymc as pm\nwith pm.Model() as model:\n    pm.Normal('y', pm.Normal('a'), observed=3)\n",
    "numpyro": (
        "import jax, numpyro, numpyro.distributions as dist\ndata = {'y': 3}\ndef model(y):\n"
        "    numpyro.sample('y', dist.Normal(numpyro.sample('a', dist.Normal())), obs=y)\n"
    ),
    "stan": "import cmdstanpy\ndata = {'y': 3}\n",
}
STAN = "data { real y; } parameters { real a; } model { a ~ std_normal(); y ~ normal(a, 1); }"
DRAWS = {
    ("pymc", "nuts"): "idata.posterior['a'].values",
    ("pymc", "nutpie"): "idata.posterior['a'].values",
    ("pymc", "numpyro"): "idata.posterior['a'].values",
    ("numpyro", "nuts"): "mcmc.get_samples()['a']",
    ("numpyro", "nutpie"): "samples['a']",
    ("stan", "nuts"): "fit.a",
    ("stan", "nutpie"): "trace.posterior['a'].values",
    ("stan", "stanli"): "fit['a']",
    ("stan", "walnuts"): "__import__('numpy').stack([chain['a'] for chain in chains])",
}


def entered(ppl, folder):
    file = folder / f"mean{CATALOGUE.ppl(ppl).programs.suffix}"
    file.write_text(STAN)
    return entrants(CATALOGUE, pplbench.problem("mean", {ppl: file}), cores=2)


@pytest.mark.parametrize("ppl", [name for name, each in CATALOGUE.ppls.items() if each.call])
def test_every_way_is_a_cell_that_its_ppl_can_run(ppl, tmp_path):
    setups = [each.setup for each in entered(ppl, tmp_path)]
    assert len(setups) >= max(len(CATALOGUE.ppl(ppl).ways), 1)
    assert {CATALOGUE.why_not_executed(each.cell, each.settings, each.overridden) for each in setups} == {
        None
    }


@pytest.mark.parametrize(
    ("ppl", "way"),
    [
        ("pymc", "nutpie, low-rank"),
        ("pymc", "PyMC's NUTS, dense"),
        ("numpyro", "NumPyro, parallel, cached, dense"),
        ("pymc", "NumPyro's NUTS"),
        ("numpyro", "nutpie, low-rank"),
        ("stan", "CmdStan, --O1, native"),
        ("stan", "nutpie on stanli, low-rank"),
        ("stan", "stanli, dense"),
        ("stan", "WALNUTS on stanli"),
    ],
)
def test_the_code_runs_as_printed(real, tmp_path, ppl, way):
    interpreter = real(ppl)
    [setup] = [each.setup for each in entered(ppl, tmp_path) if each.name == way]
    settings = replace(setup.settings, draws=300, warmup=200, target_accept=0.9, max_depth=9)
    code = setup.ppl.code(
        setup.cell.algorithm, settings, setup.problem.programs[ppl].file, {"nutpie": "0.16.11"}
    )
    (tmp_path / "pasted.py").write_text(
        f"{MODELS[ppl]}{code}\na = {DRAWS[ppl, setup.cell.algorithm]}\nprint(a.size, a.mean())"
    )
    cmdstan = interpreter.cmdstan
    variables = toolchain.variables_for(cmdstan) | {"CMDSTAN": str(cmdstan)} if cmdstan else None
    said = subprocess.check_output([interpreter.executable, "pasted.py"], cwd=tmp_path, env=variables)
    assert [float(each) for each in said.split()[-2:]] == pytest.approx([1200, 1.5], abs=0.15)


def test_a_real_race_needs_only_a_file_and_its_data(real, tmp_path, monkeypatch):
    real("jags")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # its own locks on the cores
    (file := tmp_path / "mean.bug").write_text("model { a ~ dnorm(0, 1); y ~ dnorm(a, 1) }")
    [way] = pplbench.fastest(file, data={"y": 3})
    assert (way.dropped, way.posterior["a"]["mean"]) == (None, pytest.approx(1.5, abs=0.05))
    assert 0 < way.seconds_to_ess < 60


@pytest.mark.slow
def test_the_command_takes_the_options_that_its_messages_advise(real, tmp_path, monkeypatch, capsys):
    real("jags")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # its own locks on the cores
    monkeypatch.chdir(tmp_path)
    for file, prior in {"a.bug": "a ~ dnorm(m, 1)", "z.bug": "z ~ dnorm(0, 1); a <- m + z"}.items():
        (tmp_path / file).write_text(f"model {{ {prior}; for (i in 1:N) {{ y[i] ~ dnorm(a * x[i], 1) }} }}")
    (tmp_path / "rows.csv").write_text("y,x,site\n3,1,Köln\n4,NA,Bonn\n5,2,Bonn\n", encoding="cp1252")
    command = ["fastest", "a.bug", "z.bug", "--data=rows.csv", "--ppl-prior=m=1", "--json=out.json"]
    for advice in ("--ppl-encoding=cp1252", "--ppl-drop-missing", "--ppl-shared a"):
        assert cli.main(command) == 1
        assert advice in "".join(capsys.readouterr())
        command += advice.split()
    assert cli.main(command) == 0
    assert "Not proven to be the same posterior: these are judged only on a." in capsys.readouterr().out
    assert json.loads((tmp_path / "out.json").read_text())["shared"] == ["a"]


@pytest.mark.parametrize(
    ("call", "algorithm", "settings"),
    [
        ("nuts_sampler='numpyro'", "numpyro", {"metric": "diagonal"}),
        (
            "backend='jax', nuts={'adaptation': 'low_rank'}",
            "nutpie",
            {"metric": "low_rank", "compilation": "jax"},
        ),
    ],
)
def test_the_yardstick_is_the_scripts_own_engine(real, tmp_path, call, algorithm, settings):
    real("pymc")
    (script := tmp_path / "fit.py").write_text(f"{MODELS['pymc']}    pm.sample({call})\n")
    own, *_ = entrants(CATALOGUE, pplbench.problem("mean", script), cores=2)
    assert (own.name, own.setup.cell.algorithm) == ("fit.py as written", algorithm)
    assert settings.items() <= vars(own.setup.settings).items()


@pytest.mark.downloads
@pytest.mark.slow
def test_what_a_way_needs_is_installed_apart_from_the_users_environment(real, tmp_path, monkeypatch):
    """This Python has neither CmdStanPy nor stanli."""
    monkeypatch.setenv("CMDSTAN", str(real("stan").cmdstan))
    monkeypatch.setenv("PPLBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # its own locks on the cores
    stan = CATALOGUE.ppl("stan")
    monkeypatch.setitem(
        CATALOGUE.ppls, "stan", replace(stan, ways=[way for way in stan.ways if way.name == "stanli"])
    )
    (file := tmp_path / "mean.stan").write_text(STAN)
    [way] = pplbench.fastest(file, data={"y": 3})
    assert (way.dropped, way.packages, find_spec("stanli")) == (None, ("stanli<=0.24.0",), None)


@pytest.mark.parametrize(
    ("release", "option"), [("0.16.8", "low_rank_modified_mass_matrix"), ("0.16.11", "adaptation")]
)
def test_nutpies_low_rank_option_suits_its_release(release, option):
    assert f"{option}=" in nutpie_options.code(Settings("nuts", metric="low_rank"), {"nutpie": release})
