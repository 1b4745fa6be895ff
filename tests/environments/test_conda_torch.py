from pathlib import Path

import pytest

from pplbench.core import software
from pplbench.environments import baselines, conda_torch, plans
from pplbench.runner.process import require_import

pytestmark = pytest.mark.downloads


@pytest.fixture
def pyro(real):
    if not conda_torch.is_used_by(interpreter := real("pyro")):
        pytest.skip("Pyro has PyPI's torch here")
    return interpreter


def test_it_counts_as_a_release_whose_build_is_recorded_and_it_has_no_cuda(pyro):
    assert [name for name, each in pyro.software.items() if each.edits or "nvidia" in name] == []
    assert pyro.toolchain["torch build"] == "conda"


@pytest.mark.slow
def test_a_baseline_with_another_torch_differs_in_nothing_else(pyro, tmp_path, monkeypatch):
    monkeypatch.setenv("PPLBENCH_HOME", str(tmp_path))
    baseline = baselines.obtain(
        pyro, plans.plan_spec(pyro, "torch==2.9.1", Path.cwd()), print, require_import
    )
    assert software.changed_packages(baseline.software, pyro.software) == {"torch": ("2.9.1", "2.14.1")}
    assert baseline.toolchain == pyro.toolchain
