"""The gate on a user's own model, which has no reference."""

import json

import pytest

from pplbench import cli
from tests.project import COMPARE_FAKES, verdicts

MEAN = "model { mu ~ dnorm(0, %s)\n for (i in 1:length(y)) { y[i] ~ dnorm(mu, 1) } }\n"
ONE = ("benchmarks", "--ppl-program=jags=mean.bug", "--ppl-data=y.csv", "--ppl-workload=chain")
SHIFTING_JAGS = """#!/bin/sh
"{real}" "$@" || exit
grep -qs '^parameters in' "$1" || exit 0
for file in CODAchain*.txt; do
    awk -v by="$SHIFT" '{{ print $1, $2 + by }}' "$file" > shifted && mv shifted "$file"
done
"""


@pytest.fixture
def project(project, real):
    project.write("mean.bug", MEAN % 0.01)
    project.write("y.csv", "y\n1\n2\n3\n")
    project.write("jags", SHIFTING_JAGS.format(real=real("jags").executable.with_name("jags")))
    (project.folder / "jags").chmod(0o755)
    return project


def test_a_candidate_that_shifts_every_draw_fails_side_by_side(project):
    against = ("--ppl-against=jags=env:SHIFT=0", "--ppl-launches=2")
    run = project.run(*ONE, *against, faults="", JAGS=str(project.folder / "jags"), SHIFT="100")
    assert (run.code, "posterior_sds" in verdicts(run, "regressed")) == (1, True)
    assert "they disagree on mu (the mean of mu is" in run.output


def test_an_edited_program_is_compared_and_fails_only_if_its_posterior_moved(project, capsys):
    def compared(text):
        (project.folder / "mean.bug").write_text(text)
        run = project.run(*ONE, *COMPARE_FAKES, "--benchmark-autosave", "--ppl-seed=1", faults="")
        assert "the program was edited since" in run.output
        (new := project.folder / "new.json").write_text(json.dumps(run.record))
        return run, cli.main(["compare", str(old), str(new), COMPARE_FAKES[1]])

    project.run(*ONE, "--benchmark-save=base", faults="")
    [old] = project.folder.glob(".benchmarks/*/*.json")
    # This word would also be the name of the row count, which is part of the data's hash.
    commented, code = compared(f"# N rows\n{MEAN % 0.01}")
    [cell] = commented.cells.values()
    assert (commented.code, code, "run_s" in cell["comparison"]["changes"]) == (0, 0, True)
    tighter, code = compared(MEAN % 3)
    assert (tighter.code, code, verdicts(tighter, "regressed")) == (1, 1, {"posterior_sds"})
    assert capsys.readouterr().out.count("FAILED: mean.y/jags/gibbs regressed") == 1
