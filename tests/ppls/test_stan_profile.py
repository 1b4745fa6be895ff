"""What a failed gate says of a Stan program that was made slower."""

import json
import shutil

import pytest

PROGRAM = """
data { vector[2000] x; }
parameters { real mu; }
model { mu ~ normal(0, 1); }
"""
CELL = ("benchmarks", "--ppl-program=stan=own.stan", "--ppl-data=own.json", "--ppl-workload=chain")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")
def test_the_function_on_a_slower_line_is_among_the_first_three(real, project):
    real("stan")
    project.write("own.json", json.dumps({"x": [1 + i / 100 for i in range(2000)]}))
    project.write("own.stan", PROGRAM)
    assert project.run(*CELL, "--benchmark-save=base", faults="").code == 0

    slower = PROGRAM.replace("normal(0, 1);", "normal(0, 1); target += 0 * sum(lgamma(x + mu ^ 2));")
    (project.folder / "own.stan").write_text(slower)
    run = project.run(*CELL, "--benchmark-compare", faults="")
    assert run.code == 1
    [cell] = run.cells.values()
    where = cell["comparison"]["where"]
    if any("perf could not attach" in each for each in where["notes"]):
        pytest.skip("perf is forbidden here")
    assert any("lgamma" in each["name"] for each in where["operations"][:3])
