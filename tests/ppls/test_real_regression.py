"""JAX 0.4.33 made NumPyro's small models many times slower. These releases are also two years old."""

from pathlib import Path

import pytest

from pplbench.runner import baselines
from tests.project import verdicts


@pytest.mark.downloads
@pytest.mark.slow
def test_it_is_caught_and_put_down_to_time_per_gradient_and_to_jax(real, project):
    current = real("numpyro")
    plan = baselines.plan_spec(current, "numpyro==0.15.3 jax==0.4.33 jaxlib==0.4.33", Path.cwd())
    slow = baselines.obtain(current, plan, print)
    libraries = slow.variables()["PYTHONPATH"]
    project.write(
        "python",
        f'#!/bin/sh\nPYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}{libraries}" exec "{slow.executable}" "$@"\n',
    )
    (project.folder / "python").chmod(0o755)
    cell = ["--ppl=numpyro", "--ppl-model=eight_schools", "--ppl-python=numpyro=./python"]
    run = project.run(
        "benchmarks", *cell, "--ppl-against=numpyro=jax==0.4.31 jaxlib==0.4.31", "--ppl-launches=2", faults=""
    )
    kind, message = run.case("numpyro", instance="eight_schools")
    assert (run.code, kind, verdicts(run, "regressed")) == (1, "failure", {"s_per_gradient", "run_s"})
    assert "changed: jax 0.4.31 → 0.4.33, jaxlib 0.4.31 → 0.4.33\n" in message
