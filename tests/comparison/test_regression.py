"""The gate's rules, on simulated launches."""

from dataclasses import replace

import numpy as np
import pytest

from measurements.gate import simulated
from pplbench.comparison import evidence, regression, stopping
from pplbench.comparison.evidence import Evidence
from pplbench.core.fit import Call
from pplbench.metrics.launch import ChainFigures, Launch
from pplbench.metrics.table import Tolerances

RULES = regression.Rules(Tolerances(), cells=1, launches=8)


def launch(index, stream, offset=1.0, cpu=1.0, ess=1.0, pll=0.0, error=0.0, chains=8):
    rng = np.random.default_rng([*stream, index])
    figures = []
    for seed in range(index * chains, (index + 1) * chains):
        gradients = round(5000 * rng.lognormal(0, 0.1))
        cpu_s = 4e-5 * gradients * cpu * offset
        quality = (
            300 * ess * rng.lognormal(0, 0.25),
            pll + rng.gumbel(0, 0.3),
            error + rng.lognormal(-2.3, 0.4),
        )
        figures.append(ChainFigures(seed, 2 * cpu_s, cpu_s, 0.0, gradients, *quality))
    return Launch(figures, 4.0, {"peak_rss_mb": 400.0}, 0.01)


def compare(trial, noise=0.006, same_stream=False, **planted):
    rng = np.random.default_rng(trial)

    def launch_pair(index, _doubted):
        return launch(index, (trial, 0)), launch(
            index, (trial, not same_stream), rng.lognormal(0, noise), **planted
        )

    return regression.regressed(stopping.in_pairs(launch_pair, "side by side", RULES).changes)


@pytest.mark.parametrize("noise", [0.006, 0.015])
def test_another_stream_raises_few_alarms_though_the_test_stops_early(noise):
    assert sum(bool(compare(trial, noise)) for trial in range(300)) <= 3


@pytest.mark.parametrize("noise", [0.03, 0.05])
def test_noise_far_above_the_usual_raises_few_alarms(noise):
    verdicts = [verdict for verdict, _ in simulated.comparisons(noise, slowdown=0, trials=300)]
    assert verdicts.count("regressed") + verdicts.count("improved") <= 3


def test_past_the_eighth_launch_a_regression_must_hold_to_the_last():
    def found(launches):
        def launch_pair(index, _doubted):
            return launch(index, (0,)), launch(index, (0,), [1.09, 1.01, *[1.05] * 10][index])

        count, changes = stopping.in_pairs(launch_pair, "side by side", replace(RULES, launches=launches))
        return count, changes["cpu_s_per_gradient"].verdict

    assert [*map(found, (8, 9, 12))] == [(8, "inconclusive"), (9, "regressed"), (12, "regressed")]


def test_a_large_slowdown_shows_through_much_noise():
    assert {verdict for verdict, _ in simulated.comparisons(0.05, slowdown=0.3, trials=30)} == {"regressed"}


@pytest.mark.parametrize(
    ("offsets", "launches", "verdict"),
    [
        ([1.08, 0.92, 1, 1, 1, 1, 1, 1], 2, "inconclusive"),  # six perfect launches could not settle it
        ([1.02, 0.98, 1, 1, 1, 1, 1, 1], 4, "unchanged"),
        ([1.18, 1.02, 1.1, 1.1, 1.1, 1.1, 1.1, 1.1], 8, "regressed"),  # a suspect is never given up
        ([1.05, 1.051, 1, 1, 1, 1, 1, 1], 8, "inconclusive"),  # two launches that agree by luck
    ],
)
def test_it_stops_when_more_launches_cannot_settle_the_speed(offsets, launches, verdict):
    def launch_pair(index, _doubted):
        return launch(index, (0,)), launch(index, (0,), offsets[index])

    found = stopping.in_pairs(launch_pair, "side by side", RULES)
    assert (found.launches, found.changes["cpu_s_per_gradient"].verdict) == (launches, verdict)


@pytest.mark.parametrize(
    ("offsets", "verdict"),
    [((1.005, 0.995), "unchanged"), ((1.04, 0.96), "inconclusive"), ((1.05, 1.051), "inconclusive")],
)
def test_copies_can_settle_that_nothing_changed_but_not_that_something_did(offsets, verdict):
    def copied(index, offset):
        one = launch(index, (0,), offset)
        first, *rest = (chain.cpu_s for chain in one.chains)
        hiccup = 1 if offset == 1 else 3
        return replace(one, cpu_s_by_copy=[[hiccup * first, *rest]] * 5)

    sides = ([copied(index, offset) for index, offset in enumerate(side)] for side in ((1, 1), offsets))
    changes = regression.judge(evidence.of_pairs(*sides, "side by side", RULES.chance), Tolerances())
    assert changes["cpu_s_per_gradient"].verdict == verdict


@pytest.mark.parametrize(
    ("metric", "planted"),
    [
        ("cpu_s_per_gradient", {"cpu": 1.05}),
        ("ess_per_gradient", {"ess": 0.5}),
        ("pll", {"pll": -2}),
        ("accuracy_sds", {"error": 0.3}),
    ],
)
def test_a_regression_is_caught_through_another_stream(metric, planted):
    assert sum(set(compare(trial, **planted)) - {"run_s"} == {metric} for trial in range(40)) >= 38


@pytest.mark.parametrize(
    ("name", "change", "margin", "verdict"),
    [
        ("cpu_s_per_gradient", 0.05, 0.03, "regressed"),
        ("cpu_s_per_gradient", 0.05, 0.06, "inconclusive"),
        ("cpu_s_per_gradient", 0.015, 0.001, "unchanged"),
        ("cpu_s_per_gradient", 0.015, 0.03, "inconclusive"),
        ("cpu_s_per_gradient", -0.05, 0.03, "improved"),
        ("ess_per_gradient", -0.5, 0.3, "regressed"),
        ("pll", 2, 1, "improved"),
        ("pll", 2, np.inf, "inconclusive"),
    ],
)
def test_a_verdict_needs_both_size_and_certainty(name, change, margin, verdict):
    assert regression.judge({name: Evidence(change, margin)}, Tolerances())[name].verdict == verdict


def test_more_cells_widen_the_interval():
    pairs = [[launch(index, (0,), offset) for index in range(3)] for offset in (1.0, 1.03)]
    one, many = (evidence.of_pairs(*pairs, "side by side", replace(RULES, cells=n).chance) for n in (1, 100))
    assert many["cpu_s_per_gradient"].margin > 1.5 * one["cpu_s_per_gradient"].margin


@pytest.mark.parametrize(
    ("cpu", "yardstick", "verdict"),
    [(2, 1, "regressed"), (2, 2, "inconclusive"), (1.4, 1, "inconclusive"), (0.9, 0.4, "inconclusive")],
)
def test_a_stored_time_fails_only_on_what_the_machine_cannot_explain(cpu, yardstick, verdict):
    now = replace(launch(0, (0,), cpu=cpu), yardstick_s=0.01 * yardstick)
    changes = regression.judge(evidence.of_stored(launch(0, (0,)), [now], 0.5, RULES.chance), Tolerances())
    assert changes["cpu_s_per_gradient"].verdict == changes["run_s"].verdict == verdict


def test_a_sampler_without_gradients_is_judged_by_its_run_time():
    def gibbs(cpu_s):
        chains = [ChainFigures(seed, cpu_s, cpu_s, 0.0, 0, None, None, None) for seed in range(4)]
        return [Launch(chains, None, {"peak_rss_mb": 100.0}, None)] * 2

    changes = regression.judge(evidence.of_pairs(gibbs(1.0), gibbs(1.2), "side by side", 1e-4), Tolerances())
    assert regression.regressed(changes) == ["run_s"]
    assert {*changes} == {"run_s", "off_cpu", "peak_rss_mb"}


@pytest.mark.parametrize(("seconds", "regressed"), [(0.02, []), (0.2, ["compile_s"])])
def test_a_compile_time_of_milliseconds_is_not_judged_by_its_ratio(seconds, regressed):
    old, new = (replace(launch(0, (0, 0)), compile_cpu_s=each) for each in (0.005, seconds))
    found = evidence.of_stored(old, [new], RULES.tolerances["machine_noise"], RULES.chance)
    assert regression.regressed(regression.judge(found, RULES.tolerances)) == regressed


def growing(*growths_mb):
    sizes = np.cumsum([450, *growths_mb])
    calls = [Call(seed, 3.0, None, None, 1, size) for seed, size in enumerate(sizes)]
    metrics = {"compilations_per_call": 1, "rss_growth_mb_per_call": np.median(growths_mb)}
    return Launch([ChainFigures(0, None)], None, metrics, None, calls, "call")


@pytest.mark.parametrize(
    ("old", "new", "regressed"),
    [
        ((9.6, 68.7, 3.6), (25.9, 51.4, 21.3), False),  # two launches of one NumPyro, with parallel chains
        ((47.7, 21.6, 17.6), (41.9, 28.9, 21.7), False),  # and on one thread, compiling in every call
        ((9.6, 9.9, 9.1), (25.9, 26.4, 25.3), True),
        ((0.1, 0.0, 0.2), (10.1, 10.0, 10.0), True),
    ],
)
@pytest.mark.parametrize("method", ["side by side", "alternating"])
def test_memory_that_grows_in_uneven_lumps_is_no_leak(old, new, regressed, method):
    stored = evidence.of_stored(growing(*old), [growing(*new)], 0.5, RULES.chance)
    paired = evidence.of_pairs([growing(*old)] * 2, [growing(*new)] * 2, method, RULES.chance)
    for found in (stored, paired):
        assert regression.regressed(regression.judge(found, Tolerances())) == (
            ["rss_growth_mb_per_call"] if regressed else []
        )


def test_a_leak_shows_through_growth_that_both_sides_share():
    found = evidence.of_pairs(
        [growing(36, 31, 26)] * 2, [growing(46, 41, 36)] * 2, "side by side", RULES.chance
    )
    assert regression.regressed(regression.judge(found, Tolerances())) == ["rss_growth_mb_per_call"]


@pytest.mark.parametrize(
    ("cpu", "yardstick", "alarm"),
    [(1.1, 0.5, False), (1.7, 0.5, True), (2, 2, False), (2, 1, True), (2 / 1.45, 1 / 1.45, True)],
)
def test_a_stored_time_regresses_only_if_a_wrong_yardstick_could_not_explain_it(cpu, yardstick, alarm):
    old, new = launch(0, (0,)), replace(launch(0, (0,), cpu=cpu), yardstick_s=0.01 * yardstick)
    changes = regression.judge(evidence.of_stored(old, [new], 0.5, RULES.chance), Tolerances())
    assert ("cpu_s_per_gradient" in regression.regressed(changes)) == alarm


@pytest.mark.parametrize(
    ("slowdown", "verdict"), [(1.005, "unchanged"), (1.05, "regressed"), (0.5, "improved")]
)
def test_one_costly_launch_can_pass_but_cannot_show_a_change(slowdown, verdict):
    def found(is_costly):
        def launch_pair(index, _doubted):
            return (replace(launch(index, (0,), each), is_costly=is_costly) for each in (1, slowdown))

        count, changes = stopping.in_pairs(launch_pair, "side by side", RULES)
        return count, changes["cpu_s_per_gradient"].verdict

    assert found(True) == ((1, verdict) if verdict == "unchanged" else found(False))
    assert found(False)[0] > 1
    assert found(False)[1] == verdict


def test_costly_launches_raise_no_more_alarms_though_each_process_has_its_offset():
    def alarms(trial):
        rng = np.random.default_rng(trial)

        def launch_pair(index, _doubted):
            offsets = 1, rng.lognormal(0, 0.03)
            return (replace(launch(index, (trial,), each), is_costly=True) for each in offsets)

        return regression.regressed(stopping.in_pairs(launch_pair, "side by side", RULES).changes)

    assert sum(bool(alarms(trial)) for trial in range(200)) <= 2


def test_a_lucky_first_process_does_not_pass_a_slowdown():
    def launch_pair(index, _doubted):
        return (replace(launch(index, (0,), each), is_costly=True) for each in (1, 1.06 if index else 1.015))

    changes = stopping.in_pairs(launch_pair, "side by side", replace(RULES, launches=12)).changes
    assert changes["cpu_s_per_gradient"].verdict == "regressed"
