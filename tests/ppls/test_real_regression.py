"""Regressions that NumPyro's users really met, in releases that are two years old."""

from pathlib import Path

import pytest

from pplbench.environments import baselines, plans
from pplbench.runner.process import require_import
from tests.project import verdicts

pytestmark = [pytest.mark.downloads, pytest.mark.slow]
CELL = ("benchmarks", "--ppl=numpyro", "--ppl-model=eight_schools", "--ppl-python=numpyro=./python")


@pytest.fixture
def install(real, project):
    """Makes ./python an interpreter with these releases."""

    def run(releases):
        current = real("numpyro")
        old = baselines.obtain(current, plans.plan_spec(current, releases, Path.cwd()), print, require_import)
        libraries = old.variables()["PYTHONPATH"]
        path = f'PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}{libraries}"'
        project.write("python", f'#!/bin/sh\n{path} exec "{old.executable}" "$@"\n')
        (project.folder / "python").chmod(0o755)

    return run


def test_numpyro_0_15_1_is_caught_compiling_again_in_repeated_calls(install, project):
    install("numpyro==0.15.1 jax==0.4.28 jaxlib==0.4.28 numpy<2 scipy<1.14")
    calls = ("--ppl-workload=call", "--ppl-setting=chains=2,progress_bar=false")
    run = project.run(*CELL, *calls, "--ppl-against=numpyro=numpyro==0.15.0", faults="")
    kind, message = run.case("numpyro", "nuts-call", "eight_schools")
    assert (run.code, kind) == (1, "failure")
    assert "repeated calls compile again" in message
    assert "changed: numpyro 0.15.0 → 0.15.1\n" in message
    where = run.cell("numpyro", "nuts@call", "eight_schools")["comparison"]["where"]
    assert (where["phases"][0]["name"], where["compilations"][0]["file"]) == ("compiling", "numpyro/util.py")


def test_jax_0_4_33_is_caught_and_put_down_to_time_per_gradient(install, project):
    install("numpyro==0.15.3 jax==0.4.33 jaxlib==0.4.33")
    run = project.run(
        *CELL, "--ppl-against=numpyro=jax==0.4.31 jaxlib==0.4.31", "--ppl-launches=2", faults=""
    )
    kind, message = run.case("numpyro", instance="eight_schools")
    assert (run.code, kind, verdicts(run, "regressed")) == (1, "failure", {"s_per_gradient", "run_s"})
    assert "changed: jax 0.4.31 → 0.4.33, jaxlib 0.4.31 → 0.4.33\n" in message
    assert all(words in message for words in ("dearer gradients", "the baseline's XLA showed no operations"))
