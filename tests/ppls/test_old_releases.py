"""A call uses public names alone, so it runs on old releases. For NumPyro, see test_real_regression.py."""

from pathlib import Path

import numpy as np
import pytest

import pplbench
from pplbench.environments import baselines, plans
from pplbench.measure.fitting import checked_fit
from pplbench.runner.execution import Execution
from pplbench.runner.process import require_import
from tests.setups import setup_for

pytestmark = [pytest.mark.downloads, pytest.mark.slow]


@pytest.mark.parametrize(
    ("name", "releases"),
    [
        ("pymc", "pymc==5.16.2 pytensor==2.25.5 arviz==0.20.0 matplotlib<3.10 numpy<2 scipy<1.15"),
        ("stan", "cmdstan==2.35.0 cmdstanpy==1.2.4"),
    ],
)
def test_a_call_finds_the_posterior_on_an_old_release(real, tmp_path, name, releases):
    current = real(name)
    old = baselines.obtain(current, plans.plan_spec(current, releases, Path.cwd()), print, require_import)
    package, version = releases.split()[0].split("==")
    assert old.versions[package] == version

    model = pplbench.get_model("eight_schools")
    split = model.instantiate(seed=1).split()
    fit = checked_fit(
        setup_for(old.ppl, split, "nuts", "call", chains=2), Execution(old, tmp_path, timeout_s=900)
    )
    exact = model.exact_posterior(split)
    error = (fit.draws["z"].mean(axis=(0, 1)) - exact.means["z"]) / exact.sds["z"]
    np.testing.assert_allclose(error, 0, atol=0.2)
    assert len(fit.calls) == 4
