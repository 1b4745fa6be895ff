"""`pplbench fastest` on a PPL whose ways are as fast and as wrong as a test says."""

import json
from dataclasses import replace

import numpy as np
import pytest

import pplbench
from pplbench import cli
from pplbench.api import PrintableWays
from pplbench.core.errors import InputError
from pplbench.ppls.spec import Way
from pplbench.race.run import Race
from pplbench.race.standings import REPEATS, Standings, WayResult
from pplbench.registration import CATALOGUE
from tests import faulty

STUCK = {"repeats": 500}


@pytest.fixture
def program(tmp_path, monkeypatch):
    supports = ("metric=dense", "chain_method=vectorized")
    ppl = replace(faulty.spec("own", tmp_path), call=faulty.HERE / "racing_call.py", supports=supports)
    monkeypatch.setitem(CATALOGUE.ppls, "own", replace(ppl, detect=lambda: True))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # its own locks on the cores
    monkeypatch.chdir(tmp_path)

    def write(file="m.py", **ways):
        (tmp_path / file).write_text(
            f"def model():\n    return { {way: ways.get(way, {}) for way in WAYS} }\n"
        )
        return f"own={file}"

    return write


WAYS = ("plain", "dense", "vectorized")


@pytest.mark.slow
def test_each_wait_has_its_winner_and_a_hopeless_way_runs_once(program, tmp_path, capsys):
    cached = {"compile_s": 2, "caches": True, "call_s": 0.05}
    file = program(plain={"call_s": 0.6}, dense=cached, vectorized={"call_s": 3, "repeats": 20})
    assert cli.main(["fastest", file, "--json", "out.json", "--report", "report"]) == 0
    record = json.loads((tmp_path / "out.json").read_text())
    winners = {wait: each["winners"] for wait, each in record["waits"].items()}
    assert (winners["cold"], winners["repeat"], winners["warm"][0]) == (["own"], ["own, dense"], "own, dense")
    runs = {way["name"]: way["times"] for way in record["ways"]}
    assert (len(runs["own"]["cold"]), len(runs["own, vectorized"]["repeat"])) == (REPEATS, 1)
    # Independent draws need a quarter of the usual number.
    assert 250 <= record["ways"][0]["settings"]["draws"] <= 400
    for text in (capsys.readouterr().out, (tmp_path / "report/index.html").read_text()):
        assert "× as fast as own" in text
        assert "For warm and repeat fits: own, dense" in text


@pytest.mark.slow
def test_a_fast_way_with_another_posterior_does_not_win(program):
    ways = pplbench.fastest(program(dense={"call_s": 0.001, "shift": 0.3}))
    assert (ways[-1].name, ways[0].dropped) == ("own, dense", None)
    assert "its posterior is not that of own: they disagree on x" in ways[-1].dropped


@pytest.mark.slow
def test_a_way_that_goes_wrong_only_in_a_later_repeated_call_does_not_win(program):
    ways = pplbench.fastest(program(plain={"call_s": 0.2}, dense={"call_s": 0.001, "later_shift": 1}))
    assert ways[-1].name == "own, dense"
    assert "calls 1 and 2 found different posteriors" in ways[-1].dropped


@pytest.mark.slow
def test_ways_with_one_build_make_it_once_unless_they_may_win_from_cold(program, monkeypatch):
    listed = (Way("usual"), Way("dense", {"metric": "dense"}))
    monkeypatch.setitem(CATALOGUE.ppls, "own", replace(CATALOGUE.ppls["own"], ways=listed))
    built = {"compile_s": 0.5, "caches": True}
    usual, dense = pplbench.fastest(program(plain=built, dense={**built, "call_s": 0.3}))
    assert (len(usual.times["cold"]), len(dense.times["cold"]), len(dense.times["warm"])) == (REPEATS, 0, 1)


@pytest.mark.slow
def test_the_ways_of_several_programs_are_ranked_together(program):
    slow = {"call_s": 0.3}
    first = program(plain=slow, dense=slow, vectorized=slow)
    ways = pplbench.fastest([first, program("other.py", plain=slow, vectorized=slow)])
    assert (len(ways), ways[0].name, ways[0].dropped) == (6, "own, dense (program_2)", None)


def test_if_no_way_converges_there_is_no_winner(program, capsys):
    assert cli.main(["fastest", program(**dict.fromkeys(WAYS, STUCK))]) == 1
    text = capsys.readouterr().out
    assert "there is no winner" in text
    assert "To try: " in text
    assert "fits:" not in text


def test_an_interrupted_race_prints_what_is_known(program, monkeypatch, capsys):
    heat = Race._heat

    def interrupted(race, lane, wait):
        if not lane.result.is_yardstick:
            raise KeyboardInterrupt
        heat(race, lane, wait)

    monkeypatch.setattr(Race, "_heat", interrupted)
    assert cli.main(["fastest", program()]) == 130
    text = capsys.readouterr().out
    assert all(words in text for words in ("measured once", "not run", "The race was interrupted"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"program": "absent.stan"}, "there is no file"),
        ({"program": "rows.csv"}, "rows.csv is no program"),
        ({"program": 3}, "not a int"),
        ({"program": "own=m.py", "data": {"g": [0]}, "one_based": ["g"]}, "does not count from 1"),
        ({"program": "own=m.py", "json": "m.py"}, "is both an input and the JSON file"),
        ({"program": "own=m.py", "json": "rows.csv"}, "was not written by pplbench"),
    ],
)
def test_bad_input_is_refused_before_the_race(program, tmp_path, arguments, message):
    program()
    (tmp_path / "rows.csv").write_text("y\n1\n")
    with pytest.raises(InputError, match=message):
        pplbench.fastest(**arguments)


def timed(*seconds):
    ways = [WayResult(str(place), "", {}) for place in range(len(seconds))]
    for way, each in zip(ways, seconds, strict=True):
        way.times["repeat"] = list(each)
    return Standings(ways, "repeat")


def test_equal_ways_tie_and_an_interval_holds_the_truth_as_often_as_it_says():
    rng = np.random.default_rng(0)
    races = [timed(*np.exp(rng.normal([[0], [0], [1.5]], 0.2, (3, REPEATS)))) for _ in range(400)]
    ties = [[each.name for each in race.winners] in (["0", "1"], ["1", "0"]) for race in races]
    held = [time.low < 1 < time.high for time in (race.time(race.ways[0]) for race in races)]
    assert (np.mean(ties), np.mean(held)) == pytest.approx((0.95, 0.95), abs=0.03)


def test_a_time_that_was_measured_once_has_no_interval():
    standings = timed([1, 1.1, 1.2], [5])
    assert standings.time(standings.ways[1]) == pytest.approx((5, None, None))


def test_a_wait_has_no_winner_while_a_likely_way_has_no_time_for_it():
    slow, quick = ways = timed([3], [1]).ways
    slow.times |= {"cold": [10], "warm": [10]}
    quick.times["cold"] = [5]
    assert (Standings(ways, "cold").winners, Standings(ways, "warm").winners) == ([quick], [])


def test_only_the_leader_and_a_close_rival_run_again():
    standings = timed([1, 1.3, 0.8], [0.95], [1.1], [9])
    assert standings.ranked[0] is standings.ways[0]
    assert [standings.needs_more(each) for each in standings.ways] == [False, True, False, False]


def test_a_far_slower_yardstick_gives_a_bound_on_the_gain():
    slow, quick = timed([30], [1, 1, 1]).ways
    slow.is_yardstick, quick.times["warm"] = True, [2, 2, 2]
    assert "at least 15× as fast as 0" in repr(PrintableWays([slow, quick], "m", 2, 1000))
