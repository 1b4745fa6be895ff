"""The `call` workload against each real PPL. For NUTS, see test_suite.py and test_execution.py."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import pplbench
from pplbench.core.cell import Cell
from pplbench.ppls.stan import toolchain
from pplbench.registration import CATALOGUE
from pplbench.runner import launches
from pplbench.runner.execution import Execution
from tests.setups import setup_for

SCHOOLS = pplbench.get_model("eight_schools")
OTHERS = [
    (name, algorithm)
    for name, ppl in CATALOGUE.ppls.items()
    for algorithm in ppl.offered
    if algorithm not in ("nuts", "gibbs")
    and not getattr(ppl.added(algorithm), "optional", False)  # those have a file of their own
    and not CATALOGUE.why_model_unsupported(Cell("eight_schools", name, algorithm, workload="call"))
]
SHORT_HMC = {"warmup": 100, "draws": 300, "step_size": 0.3, "leapfrog_steps": 8, "init_radius": 1}
SETTINGS = {"hmc": SHORT_HMC, "nutpie": {}}


@pytest.fixture
def two_calls(real, tmp_path):
    def fit(name, algorithm, split, **settings):
        interpreter = real(name)
        setup = setup_for(interpreter.ppl, split, algorithm, "call", chains=2, **settings)
        return launches.fit(setup.task, [Execution(interpreter, tmp_path, timeout_s=900)], seeds=[1, 20])[0]

    return fit


@pytest.mark.slow
@pytest.mark.parametrize(("name", "algorithm"), OTHERS)
def test_the_other_algorithms_find_the_posterior(two_calls, name, algorithm):
    split = SCHOOLS.instantiate(seed=1).split()
    draws = two_calls(name, algorithm, split, **SETTINGS.get(algorithm, {"iterations": 1500})).draws
    exact = SCHOOLS.exact_posterior(split)
    assert len(draws["z"]) == 2
    for parameter in ("mu", "z"):
        error = (draws[parameter].mean(axis=(0, 1)) - exact.means[parameter]) / exact.sds[parameter]
        np.testing.assert_allclose(error, 0, atol=0.5)
    np.testing.assert_allclose(draws["z"].std(axis=(0, 1)), exact.sds["z"], rtol=0.3)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["numpyro", "pymc", "turing"])
def test_gibbs_finds_the_enumerated_posterior(two_calls, name):
    model = pplbench.get_model("noisy_or_topic")
    split = model.instantiate(seed=3, num_topics=8, num_words=20, avg_leak_weight=0.4).split()
    active = two_calls(name, "gibbs", split, draws=2500).draws["active"]
    np.testing.assert_allclose(
        active.mean(axis=(0, 1)), model.exact_posterior(split).means["active"], atol=0.04
    )


@pytest.mark.slow
def test_pyros_parallel_chains_run_where_processes_are_spawned(real, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # its own locks on the cores
    interpreter, split = real("pyro"), SCHOOLS.instantiate(seed=1).split()
    settings = {"chains": 2, "cores": 2, "chain_method": "parallel", "warmup": 5, "draws": 5}
    task = setup_for(interpreter.ppl, split, "nuts", "call", **settings).task
    spawning = "import multiprocessing\nmultiprocessing.set_start_method('spawn', force=True)\n"
    (program := tmp_path / "schools.py").write_text(spawning + task.program.read_text())
    [fit] = launches.fit(replace(task, program=program), [Execution(interpreter, tmp_path)], seeds=[1, 20])
    assert (len(fit.calls), fit.draws["z"].shape) == (2, (2, 5, 8))


def test_the_managed_cmdstan_builds_as_one_from_its_installer_does(real, tmp_path):
    if (stan := real("stan")).source != "managed":
        pytest.skip("pplbench leaves your own CmdStan as it is")
    (tmp_path / "model.stan").write_text("")
    command = ["make", "--dry-run", "-C", stan.cmdstan, tmp_path / "model"]
    planned = subprocess.check_output(command, env=toolchain.variables_for(stan.cmdstan), text=True)
    assert set(re.findall(r" -O\d| -march\S+", planned)) == {" -O3"}
    assert "Compiling the main object" not in planned
    assert "pre-compiled header" not in planned
    assert list(stan.cmdstan.glob("stan/src/stan/model/model_header.hpp.gch/*.gch"))
    assert "cmdstan build" in stan.toolchain
