"""What a dashboard makes of a history."""

import shlex
from xml.etree import ElementTree

import numpy as np
import pytest

from measurements import histories
from pplbench import cli
from pplbench.record import runs
from pplbench.report import error_causes
from pplbench.report.history import jumps
from pplbench.report.html.dashboard import Dashboard
from tests.report import nights
from tests.report.nights import CELLS, TRACEBACK
from tests.report.records import HOSTILE

A, B, STAN = CELLS


@pytest.fixture
def board(tmp_path):
    def make(change, **options):
        folder = nights.write(tmp_path / str(len(list(tmp_path.iterdir()))), change, **options)
        return Dashboard([runs.read(file, brief=True) for file in folder.iterdir()])

    return make


def names(alert):
    return [track.name for track in alert.rows]


def upgrade_at(first, factor=10, slow_from=None):
    def change(night):
        if night.number >= first:
            night.upgrade("jax")
        if night.number >= (slow_from or first):
            night.slow(A, factor)

    return change


@pytest.mark.parametrize(("mornings", "is_confirmed"), [(1, False), (3, False), (4, True), (14, True)])
def test_a_large_slowdown_has_one_alert_from_its_first_morning(board, mornings, is_confirmed):
    found = board(upgrade_at(30 - mornings))
    [alert] = found.alerts
    assert (alert.lead.run, alert.is_confirmed, found.worse) == (30 - mornings, is_confirmed, [alert])
    assert (alert.lead.before, alert.lead.after) == pytest.approx((0.002, 0.02), rel=0.06)
    assert found.bisect(alert.first) == f"pplbench bisect --good jax==1 --bad jax==2 {A}"


@pytest.mark.parametrize("length", [2, 10, 70])
def test_a_large_slowdown_of_the_second_night_stays_listed(board, length):
    assert [alert.lead.run for alert in board(upgrade_at(1), length=length).worse] == [1]


@pytest.mark.parametrize(("length", "alerts"), [(25, 1), (45, 0)])
def test_the_end_of_a_few_good_nights_is_listed_only_for_a_while(board, length, alerts):
    found = board(lambda night: night.slow(A, 0.5 if 15 <= night.number < 20 else 1), length=length)
    assert len(found.worse) == alerts


@pytest.mark.parametrize(("accepted", "is_open"), [(None, True), (20, True), (40, False)])
def test_a_slowdown_stays_listed_until_it_is_accepted(board, accepted, is_open):
    def change(night):
        night.slow(STAN, 1.3 if night.number >= 25 else 1)
        night.cells[STAN]["accepted"] = night.number == accepted

    found = board(change, length=45)
    [track] = [each for each in found.tracks if each.name == STAN]
    assert ([alert.lead.run for alert in found.worse], bool(found.worst(track))) == ([25] * is_open, is_open)


@pytest.mark.parametrize(("first", "partly"), [(10, 20), (10, 29), (26, 28), (25, 28)])
@pytest.mark.parametrize("left", [1.5, 1.2])
def test_what_is_left_of_a_slowdown_stays_open(board, first, partly, left):
    found = board(
        lambda night: night.slow(A, 1 if night.number < first else 4 if night.number < partly else left)
    )
    [alert] = found.alerts
    lead = alert.lead
    assert (found.worse, lead.run) == ([alert], first)
    assert (lead.peak / lead.before, lead.after / lead.before) == pytest.approx((4, left), rel=0.07)


@pytest.mark.parametrize("mornings", [1, 2, 3])
def test_a_change_far_beyond_a_cells_own_noise_shows_at_once(board, mornings):
    found = board(upgrade_at(30 - mornings, 1.3))
    assert [(alert.lead.run, alert.is_confirmed) for alert in found.worse] == [(30 - mornings, False)]
    assert found.new_packages == ({"numpyro": ["jax 1 → 2"]} if mornings == 1 else {})


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_on_a_machine_with_spikes_that_takes_most_cells_of_a_ppl_and_a_new_package(board, is_upgraded):
    many = [f"m{number}/numpyro/nuts" for number in range(4)]

    def change(night):
        night.slow(STAN, 2.2 if night.number == 10 else 1)
        for name in many if night.number == 29 else ():
            night.slow(name, 1.4)
            night.upgrade("jax" if is_upgraded else "nothing")

    assert [len(alert.rows) for alert in board(change, names=[*many, STAN]).worse] == [4] * is_upgraded


def test_the_gate_finds_what_the_times_cannot_and_says_when_it_is_undone(board):
    def change(night):
        if 27 <= night.number < 31:
            night.upgrade("jax")
            night.judge(A, "regressed", 1.06, jax="1")
        night.cells[A]["machine"]["hardware"] = f"Runner {night.number}"

    [alert] = board(change).worse
    assert (alert.lead.run, alert.lead.size, alert.is_confirmed) == (27, "1.06×", True)
    assert alert.first.cause.changes == ["jax 1 → 2"]
    mended = board(
        lambda night: (change(night), night.number == 31 and night.judge(A, "unchanged", 1)), length=32
    )
    assert (mended.worse, [alert.lead.undone for alert in mended.resolved]) == ([], [31])


@pytest.mark.parametrize(("against", "alerts"), [({"jax": "1"}, 0), ({}, 1)])
def test_the_gate_clears_a_slow_night_only_if_it_ran_the_software_of_the_night_before(board, against, alerts):
    def change(night):
        upgrade_at(29)(night)
        if night.number == 29:
            night.judge(A, "unchanged", 1.0, **against)

    assert len(board(change).worse) == alerts


def test_spikes_raise_the_bar_for_a_first_morning(board):
    def spiky(night):
        night.slow(B, 2.2 if night.number == 10 else 1)
        upgrade_at(29, 2)(night)

    assert (len(board(upgrade_at(29, 2)).worse), board(spiky).worse) == (1, [])


def test_few_flat_series_with_spikes_end_in_a_jump():
    series = np.log(histories.noise(np.random.default_rng(0), 3000, 40))
    bar = jumps.bar_above(max(map(jumps.largest_spike, series[:150])))
    assert sum(jump.end is None for values in series for jump in jumps.find(values, bar)) <= 3


def test_one_upgrade_is_one_alert_with_the_worst_first_and_another_cause_stands_apart(board):
    many = [f"m{number:02}/numpyro/nuts" for number in range(16)]

    def change(night):
        night.upgrade("numpyro", commit=f"{night.number:07}")  # as a checkout moves every night
        if night.number >= 22:
            night.upgrade("jax")
            night.upgrade("cmdstan")
            night.slow(STAN, 2)
        for number, name in enumerate(many):
            if night.number >= 22 + (number == 3):
                night.slow(name, 13.7 if number == 7 else 1.3)

    found = board(change, names=[*many, STAN])
    jax, stan = found.alerts
    assert (names(jax)[0], sorted(names(jax)), names(stan)) == (many[7], many, [STAN])
    assert list(jax.first.cause.packages) == ["jax", "numpyro"]
    [row] = jax.to_bisect
    options = cli._parser().parse_args(shlex.split(found.bisect(row))[1:])
    assert (options.good[-7:], options.bad[-7:], options.cell) == ("21.json", "22.json", many[7])


@pytest.mark.parametrize(("upgraded", "changes"), [(20, 1), (24, 1), (19, 0), (25, 0)])
def test_the_package_is_looked_for_two_runs_either_side(board, upgraded, changes):
    [alert] = board(upgrade_at(upgraded, 1.3, slow_from=22)).alerts
    assert (len(alert.first.cause.changes), len(alert.to_bisect)) == (changes, changes)
    assert not (changes and alert.first.cause.is_exact)


def test_a_step_on_two_kinds_of_hardware_is_one_alert(board):
    def change(night):
        night.upgrade("numpyro", commit=f"{night.number:07}")
        night.slow(A, (3 if night.number >= 20 else 1) * (1 + night.number % 2))
        night.cells[A]["machine"]["hardware"] = ("Slide rule", "Abacus")[night.number % 2]

    found = board(change)
    [alert] = found.alerts
    assert (alert.first.shifts, alert.lead.hardware) == ([alert.lead], ("Slide rule", "Abacus"))
    assert found.bisect(alert.first) == f"pplbench bisect --good git:0000019 --bad git:0000020 {A}"


@pytest.mark.parametrize(("first", "back", "factor"), [(18, 24, 1.3), (5, 29, 10), (24, 27, 10)])
def test_a_step_that_was_undone_is_resolved(board, first, back, factor):
    found = board(lambda night: night.slow(A, factor if first <= night.number < back else 1))
    [alert] = found.alerts
    assert (found.resolved, alert.lead.run, alert.lead.undone) == ([alert], first, back)


def test_losing_an_old_improvement_is_an_alert(board):
    found = board(lambda night: night.slow(A, 0.25 if 8 <= night.number < 24 else 1))
    assert ([alert.lead.run for alert in found.worse], found.resolved, found.better) == ([24], [], [])


def test_other_hardware_or_settings_are_no_step_but_are_listed_for_a_while(board):
    def change(night):
        if night.number >= 20:
            night.cells[A]["machine"]["hardware"], night.cells[B]["fingerprint"] = "Abacus", "another"
            night.slow(A, 10)
            night.slow(B, 10)

    found = board(change)
    assert found.alerts == []
    assert {
        reason: (run, each.track.name, round(each.ratio))
        for (run, reason), [each] in found.not_compared.items()
    } == {
        "the hardware changed from Slide rule to Abacus": (20, A, 10),
        "the data, program or settings changed": (20, B, 10),
    }
    assert board(change, length=35).not_compared == {}


@pytest.mark.parametrize(
    ("broken", "keep_software", "changes"),
    [([A], False, ["jax 1 → 2"]), ([A, B], True, ["jax 1 → 2"]), ([A, B], False, None)],
)
def test_a_new_failure_names_what_changed_if_the_record_tells(board, broken, keep_software, changes):
    def change(night):
        if night.number >= 28:
            night.upgrade("jax")
            for name in broken:
                night.end(name, "errors", TRACEBACK, keep_software)

    [breakage] = board(change).breakages
    assert (breakage.run, [track.name for track in breakage.tracks]) == (28, broken)
    assert (breakage.cause.changes if breakage.cause.is_known else None) == changes


def test_a_cell_that_no_longer_runs_is_missing_for_good_and_not_failing(board):
    def change(night):
        night.fail(A)
        if night.number > 2:
            del night.cells[A]
        if night.number > 27:
            night.end(STAN, "skipped", "stan is not installed")

    found = board(change)
    listed = [(run, reason[:21], tracks[0].name) for (run, reason), tracks in found.missing.items()]
    assert listed == [(27, "stan is not installed", STAN), (2, "the run did not selec", A)]
    assert found.breakages == []


@pytest.mark.parametrize(("last_full", "failing", "missing"), [(25, 1, 0), (5, 0, 1)])
def test_a_tier_that_has_stopped_is_missing(board, last_full, failing, missing):
    def change(night):
        if night.number == last_full:
            night.tier = "full"
            night.fail(A)

    found = board(change)
    assert (len(found.breakages), len(found.missing)) == (failing, missing)


def test_the_feed_has_an_entry_for_each_piece_of_news_once(board):
    def change(night):
        upgrade_at(24)(night)
        if night.number >= 24:
            night.end(B, "errors", f"{HOSTILE}\x1b[31m")
            night.end(STAN, "skipped", "not installed")

    def entries(length):
        feed = ElementTree.fromstring(board(change, length=length).feed())
        parts = ("id", "updated", "title", "content")
        return [[entry.findtext(f"{{*}}{part}") for part in parts] for entry in feed.iterfind("{*}entry")]

    first, second, confirmed, later = map(entries, (25, 26, 29, 30))
    for old, new in ((first, second), (confirmed, later)):
        assert [entry[:2] for entry in old] == [entry[:2] for entry in new]
    assert [old[0] == new[0] for old, new in zip(first, confirmed, strict=True)] == [False, True, True]
    alert, failure, missing = first
    assert alert[2].endswith("after jax 1 → 2 (not yet confirmed)")
    assert ("pplbench bisect" in alert[3], HOSTILE in failure[3], missing[3]) == (True, True, STAN)


EXITED = "the child exited with code 1 during compilation\nIts last output:\n  "


@pytest.mark.parametrize(
    ("reason", "cause"),
    [
        (TRACEBACK, "ImportError: no jax.linear_util"),
        (
            f"{EXITED}KeyError: 'x'\n  While handling it:\n  a.b.ShapeError: bad\n  See the docs.",
            "a.b.ShapeError: bad",
        ),
        (
            f"{EXITED}m.hpp:3:9: error: no x\n  m.hpp:4:1: error: no y\n  RuntimeError: make",
            "m.hpp:3:9: error: no x",
        ),
        (f"{EXITED}ERROR: LoadError: no x\n  Stacktrace:\n  [1] top-level scope", "ERROR: LoadError: no x"),
        (f"{EXITED}some progress\n  every path failed", "every path failed"),
        ("timed out after 9 s\nIts last output:\n  ValueError: caught", "timed out after 9 s"),
        ("rhat_max is 2\nsd_z is 9", "rhat_max is 2"),
    ],
)
def test_an_errors_cause_is_picked_out(reason, cause):
    assert error_causes.cause(reason) == cause


def test_a_measurement_keeps_its_history_when_its_name_goes_to_another(board):
    moved = "a.no_bar/numpyro/nuts"

    def change(night):
        if night.number >= 20:
            night.cells[moved] = night.cells[A] | {"cell": moved}
            night.cells[A]["fingerprint"] = "with a bar"
            night.slow(moved, 10)

    made = board(change)
    assert {track.name: len(track.tried) for track in made.tracks} == {A: 10, moved: 30, B: 30, STAN: 30}
