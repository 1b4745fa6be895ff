"""`pplbench bisect` on real commits and wheels, with simulated timings in which noise can be planted."""

import json
import math
import os
import shlex
import sys
from pathlib import Path

import pytest

from pplbench.comparison import regression
from pplbench.comparison.bisect.steps import StepComparer
from pplbench.comparison.evidence import Evidence
from pplbench.core.comparison import Comparison
from pplbench.core.errors import CellError, InstallError
from pplbench.environments.plans import Plan
from pplbench.environments.releases import Index
from tests.bisection.conftest import CELL
from tests.faulty.index import ToyIndex, refusing
from tests.project import ROOT

SPEED = "cpu_s_per_gradient"
ENDS = ("--good=front==1.0 other==1.0", "--bad=front==6.0")


@pytest.fixture
def simulate(monkeypatch):
    """Takes a function from each package's version or commit to a cost, or to costs by metric.

    Gives the list of the software that is judged. `margin` is a function of that and the attempt.
    """

    def start(cost, margin=lambda _software, _attempt: 0.005):
        judged = []

        def compare(pairs, old, new, tolerances, attempt):
            installed = pairs.installations.find("toy").software
            sides = []
            for plan in (old, new):
                plan = plan if isinstance(plan, Plan) else Plan(pins={"(given)": "by its path"})
                needs_uv = plan.requirements  # the rest need not be installed to be known
                built = pairs.installations.baseline("toy", plan, print).software if needs_uv else installed
                present = {name: each.commit or each.version for name, each in built.items()}
                sides.append({**present, **plan.pins, **plan.commits})
            before, after = (each if isinstance(each, dict) else {SPEED: each} for each in map(cost, sides))
            judged.append(sides[1])
            found = {
                name: Evidence(math.log(after[name] / before[name]), margin(sides[1], attempt))
                for name in after
            }
            return Comparison("good", "side by side", 2, regression.judge(found, tolerances))

        monkeypatch.setattr(StepComparer, "compare", compare)
        monkeypatch.setattr(StepComparer, "locate", lambda _pairs, _old, _new, comparison: comparison)
        return judged

    return start


def slow_from(name, version):
    return lambda software: 3 if software[name] >= version else 1


def test_a_package_that_moves_alone_is_named_alone(bisect, releases, simulate):
    simulate(slow_from("other", "3.0"))
    code, result, _ = bisect(*ENDS, releases, CELL)
    assert (code, result.splitlines()[:3]) == (
        0,
        [f"{CELL} regressed with other 3.0", "  last good: other 2.0", "  first bad: other 3.0"],
    )


def test_packages_that_need_each_other_are_never_tried_apart(bisect, releases, simulate):
    judged = simulate(slow_from("back", "4.0"))
    code, result, _ = bisect(*ENDS, releases, CELL)
    assert (code, "with back 4.0 and front 4.0, which must move together" in result) == (0, True)
    assert all(each["front"] == each["back"] for each in judged)
    command = shlex.split(result.partition("to reproduce: ")[2])
    assert command[2:6] == ["--good", "back==3.0 front==3.0", "--bad", "back==4.0 front==4.0"]
    assert bisect(*command[2:])[1].splitlines()[:3] == result.splitlines()[:3]


def test_the_bad_end_may_be_the_older(bisect, releases, simulate):
    simulate(lambda software: 3 if software["other"] <= "2.0" else 1)
    assert "regressed with other 2.0\n" in bisect("--good=other==6.0", "--bad=other==1.0", releases, CELL)[1]


def test_a_small_slowdown_on_the_way_is_not_taken_for_the_large_one(bisect, releases, simulate):
    simulate(lambda software: {"1.0": 1, "5.0": 3, "6.0": 3}.get(software["other"], 1.1))
    assert "regressed with other 5.0\n" in bisect(*ENDS, releases, CELL)[1]


def test_it_follows_the_metric_that_regressed(bisect, releases, simulate):
    def costs(software):
        return {
            SPEED: 2 if software["other"] in ("2.0", "3.0", "4.0") else 1,
            "ess_per_gradient": 1 / slow_from("other", "5.0")(software),
        }

    simulate(costs)
    _, result, _ = bisect("--good=other==1.0", "--bad=other==6.0", releases, CELL)
    assert "regressed with other 5.0\n" in result
    assert "from --good to --bad: ESS per gradient 0.333×" in result


@pytest.mark.parametrize(
    ("noisy_attempts", "code", "words"),
    [(1, 0, "with other 3.0"), (2, 3, "skipped: other 3.0: inconclusive")],
)
def test_an_inconclusive_step_is_repeated_and_then_skipped(
    bisect, releases, simulate, noisy_attempts, code, words
):
    simulate(
        slow_from("other", "3.0"),
        lambda software, attempt: 5 if software["other"] == "3.0" and attempt < noisy_attempts else 0.01,
    )
    found, result, _ = bisect("--good=other==1.0", "--bad=other==6.0", releases, CELL)
    assert (found, words in result) == (code, True)


def test_a_step_that_noise_misjudged_names_no_cause(bisect, releases, simulate):
    flukes = iter([3])
    simulate(
        lambda software: (
            next(flukes, 1) if software["other"] == "2.0" else slow_from("other", "3.0")(software)
        )
    )
    code, result, progress = bisect("--good=other==1.0", "--bad=other==3.0", releases, CELL)
    assert (code, result) == (1, "")
    assert "ended at other 1.0 → 2.0, but that is no regression by itself" in progress


@pytest.mark.parametrize(
    ("margin", "words"), [(0.005, "--bad is not worse"), (1, "--bad could not be shown to be worse")]
)
def test_it_searches_nothing_unless_bad_is_worse(bisect, releases, simulate, margin, words):
    judged = simulate(lambda _software: 1, lambda *_: margin)
    code, result, progress = bisect(*ENDS, releases, CELL)
    assert (code, result, words in progress, {each["other"] for each in judged}) == (1, "", True, {"6.0"})


def test_a_crash_beside_the_culprit_leaves_a_range(bisect, toy, simulate):
    commits = [toy.commit(STREAM=number) for number in range(1, 7)]

    def cost(software):
        if software["toyppl"] == commits[2]:
            raise CellError("it crashed")
        return 3 if software["toyppl"] in commits[2:] else 1

    simulate(cost)
    code, result, _ = bisect("--good", f"git:{commits[0]}", "--bad", "git:HEAD", CELL)
    assert (code, result.splitlines()[:4]) == (
        3,
        [
            f"{CELL} regressed somewhere in a range of toyppl",
            f"  last good: toyppl commit {commits[1][:10]} (a change)",
            f"  skipped: toyppl commit {commits[2][:10]} (a change): it crashed",
            f"  first known bad: toyppl commit {commits[3][:10]} (a change)",
        ],
    )


def test_a_merged_branch_counts_as_its_merge_and_diverged_ends_are_refused(bisect, toy, simulate):
    start = toy.git("rev-parse", "HEAD")
    toy.git("switch", "--create", "work")
    slow = [toy.commit(STREAM=1), toy.commit(STREAM=2)]
    toy.git("switch", "main")
    toy.git("commit", "--allow-empty", "--message=meanwhile")
    simulate(lambda software: 3 if software["toyppl"] in slow else 1)
    assert "does not descend from the good one" in bisect("--good=git:main", "--bad=git:work", CELL)[2]
    toy.git("merge", "--message=the merge", "work")
    slow.append(toy.git("rev-parse", "HEAD"))
    _, result, _ = bisect(f"--good=git:{start}", "--bad=git:main", CELL)
    assert ("(meanwhile)\n" in result, f"first bad: toyppl commit {slow[-1][:10]} (the merge)" in result) == (
        True,
        True,
    )


def test_it_resumes_after_an_interruption_but_not_after_its_end(bisect, releases, simulate):
    whole = simulate(slow_from("back", "4.0"))
    expected = bisect(*ENDS, releases, CELL)[1]

    def interrupted(software):
        if len(before) == 3:
            raise KeyboardInterrupt
        return slow_from("back", "4.0")(software)

    before = simulate(interrupted)
    assert bisect(*ENDS, releases, CELL)[0] == 130
    after = simulate(slow_from("back", "4.0"))
    code, result, progress = bisect(*ENDS, releases, CELL)
    assert (code, result, before + after) == (0, expected, whole)
    assert "resuming, with the 3 comparisons" in progress


@pytest.mark.parametrize(
    ("status", "offline", "words"),
    [(401, "0", "401"), (403, "0", "403"), (404, "0", "not found"), (404, "1", "network was disabled")],
    ids=["401", "403", "404", "offline"],
)
def test_an_index_that_cannot_be_read_is_not_one_without_releases(
    bisect, releases, simulate, monkeypatch, status, offline, words
):
    ends = ("--good=other==1.0", "--bad=other==6.0", releases, CELL)
    with refusing(status) as address, monkeypatch.context() as outage:

        def cost(software):  # both ends are installed by now
            outage.setenv("UV_DEFAULT_INDEX", address)
            outage.setenv("UV_CONFIG_FILE", os.devnull)
            outage.setenv("UV_OFFLINE", offline)
            return slow_from("other", "3.0")(software)

        simulate(cost)
        code, result, progress = bisect(*ends)
        assert (code, result, words in progress) == (1, "", True)
        with pytest.raises(InstallError, match=words):
            Index(Path(sys.executable)).fitting(["front==2.0", "back"], [], {})
    simulate(slow_from("other", "3.0"))
    _, result, progress = bisect(*ends)
    assert ("regressed with other 3.0\n" in result, "resuming" in progress) == (True, True)


@pytest.mark.parametrize("listed", ["1.0", "6.0"], ids=["out of date", "old ones dropped"])
def test_an_index_that_stops_short_of_an_end_gives_only_a_range(
    bisect, releases, simulate, monkeypatch, tmp_path, listed
):
    mirror = ToyIndex(tmp_path / "mirror")
    mirror.release("other", listed)

    def cost(software):
        monkeypatch.setenv("UV_DEFAULT_INDEX", (mirror.folder / "simple").as_uri())
        monkeypatch.setenv("UV_CONFIG_FILE", os.devnull)
        return slow_from("other", "3.0")(software)

    simulate(cost)
    code, result, _ = bisect("--good=other==1.0", "--bad=other==6.0", releases, CELL)
    assert (code, "not searched: other, whose releases in the index do not reach" in result) == (3, True)


def write_record(path, **versions):
    """A real record, whose first cell is renamed and given this software."""
    record = json.loads((ROOT / "tests/formats/1.json").read_text())
    entry = record["benchmarks"][0]["extra_info"]
    entry["cell"], entry["software"] = CELL, {name: {"version": each} for name, each in versions.items()}
    path.write_text(json.dumps(record))
    return path


def test_two_records_give_their_software(bisect, releases, simulate, tmp_path):
    simulate(slow_from("other", "3.0"))
    good, bad = (write_record(tmp_path / f"{each}.json", other=each) for each in ("1.0", "5.0"))
    code, result, progress = bisect("--good", good, "--bad", bad, releases, "--ppl-setting=draws=77", CELL)
    assert (code, "regressed with other 3.0\n" in result) == (0, True)
    assert "--good other==2.0 --bad other==3.0 --ppl-setting=draws=77" in result
    assert "a record had other settings (draws" in progress


def test_a_record_names_only_versions(bisect, toy, tmp_path):
    record = write_record(tmp_path / "old.json", numpy="1.0 --index-url=elsewhere")
    code, _, progress = bisect("--good", record, "--bad=git:HEAD", CELL)
    assert (code, "--good: '1.0 --index-url=elsewhere' is not a version of numpy" in progress) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--good=git:HEAD", CELL], "have the same version of every package"),
        (["--good=git:nowhere", CELL], "--good: the checkout"),
        (["--good=env:XLA_FLAGS=", CELL], "--good: bisect searches packages, not variables"),
        (["--good=absent.json", CELL], "absent.json"),
        ([f"--good={ROOT}/tests/formats/1.json", CELL], f"has no timing of {CELL}"),
        (["--good=git:HEAD", "gp_regression"], "is not a cell of the suite"),
        (["--good=git:HEAD", "gp_regression.huge/toy/nuts"], "unknown instance 'gp_regression.huge'"),
        (["--good=git:HEAD", "gp_regression/toy/hmc"], "toy does not offer hmc"),
        (["--good=git:HEAD", "--ppl-setting=draws", CELL], "takes NAME=VALUE"),
        (["--good=git:HEAD", "--ppl-setting=draws=10,draws=20", CELL], "draws is given twice"),
        (["--good=git:HEAD", "--ppl-launches=1", CELL], "at least 2"),
    ],
)
def test_bad_input_is_refused_before_anything_is_measured(bisect, toy, simulate, arguments, words):
    judged = simulate(lambda _software: 1)
    code, result, progress = bisect("--bad=git:HEAD", *arguments)
    assert (code, result, judged) == (1, "", [])
    assert words in progress


def test_a_release_and_a_commit_give_only_a_range(bisect, index, toy, simulate, monkeypatch):
    head = toy.git("rev-parse", "HEAD")
    index.use(monkeypatch)
    simulate(lambda software: 3 if software["toyppl"] == head else 1)
    record = write_record(toy.folder.with_name("old.json"), toyppl="1.0", front="1.0", back="1.0")
    code, result, _ = bisect("--good", record, "--bad=git:HEAD", CELL)
    assert (code, "not searched: toyppl, for which it takes two releases" in result) == (3, True)


def test_an_interpreter_that_is_slow_for_another_reason_blames_no_package(bisect, releases, simulate):
    python = releases.rpartition("=")[2]
    simulate(lambda software: 3 if "(given)" in software else 1)
    code, result, progress = bisect("--good=other==4.0", "--bad", python, releases, CELL)
    assert (code, result, "may be gradual or lie outside the packages" in progress) == (1, "", True)
