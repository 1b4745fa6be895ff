"""`pplbench bisect` with real comparisons of the toy PPL. Every planted change is large."""

import pytest

from tests.bisection.conftest import CELL, FAST, SLOW

pytestmark = pytest.mark.slow
ONLY_SPEED = "--ppl-tolerance=off_cpu=off"  # a chain this short is stretched by any pause


def test_it_passes_over_a_crashing_commit_to_the_slow_one(bisect, toy):
    good = toy.commit(CPU_S=FAST, COMPILE_S=0)
    culprit = toy.commit(CPU_S=SLOW, COMPILE_S=0)
    toy.commit(SLEEP_S=-1)
    toy.commit(CPU_S=SLOW, COMPILE_S=0)
    code, result, progress = bisect("--good", f"git:{good}", "--bad", "git:HEAD", ONLY_SPEED, CELL)
    assert (code, result.splitlines()[0]) == (0, f"{CELL} regressed with toyppl commit {culprit[:10]}")
    assert (
        f"to reproduce: pplbench bisect --good git:{good} --bad git:{culprit} {ONLY_SPEED} {CELL}" in result
    )
    assert "sleep length must be non-negative" in progress.partition("skipped: ")[2]


def test_it_names_the_release_of_packages_that_move_together(bisect, releases):
    code, result, _ = bisect("--good=front==3.0 other==5.0", "--bad=front==4.0", releases, ONLY_SPEED, CELL)
    assert code == 0
    assert "regressed with back 4.0 and front 4.0, which must move together\n" in result
    assert "across this step: CPU time per gradient " in result
    assert "\n  phases, in a chain:\n" in result
