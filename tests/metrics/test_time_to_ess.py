from types import SimpleNamespace

import pytest

from pplbench.core.fit import Call, ShortCall
from pplbench.metrics import time_to_ess
from pplbench.metrics.score import Estimate


def chain(wall_s, warmup_s=None, gradients=None, warmup_gradients=None):
    return SimpleNamespace(**locals())


def calls(*seconds):
    return [Call(seed, wall_s, None, None, None, 0) for seed, wall_s in enumerate(seconds)]


def to_ess(times, bulk, tail=1e6, error=0.0):
    reached = time_to_ess.lesser_ess(Estimate(bulk, error), Estimate(tail, error))
    found = time_to_ess.estimates(times, reached, 1000)
    return found[time_to_ess.REPEATED], found[time_to_ess.COLD]


@pytest.mark.parametrize(
    "each", [chain(3, warmup_s=1), chain(3, gradients=900, warmup_gradients=300), chain(3)], ids=str
)
@pytest.mark.parametrize(("bulk", "tail", "seconds"), [(1000, 1000, 12), (250, 4000, 36), (8000, 4000, 6)])
def test_only_sampling_is_scaled_and_by_the_worse_ess(each, bulk, tail, seconds):
    repeated, cold = to_ess(time_to_ess.of_chains([each] * 4, 20, warmup=500, draws=1000), bulk, tail)
    assert (repeated.value, cold.value) == pytest.approx((seconds, seconds + 20))


def test_what_a_call_pays_whatever_its_length_is_not_scaled():
    times = time_to_ess.of_calls(calls(25, 15, 15, 15), ShortCall(100, 14.1), warmup=1000, draws=1000)
    assert [each.value for each in to_ess(times, 250)] == pytest.approx([18, 28])


def test_a_wait_for_the_core_in_the_short_call_does_not_hide_the_sampling():
    times = time_to_ess.of_calls(
        calls(25, 15, 15, 15), ShortCall(100, 20.1, queued_s=6), warmup=1000, draws=1000
    )
    assert to_ess(times, 250)[0].value == pytest.approx(18)


def test_a_short_call_that_noise_made_longer_gives_no_negative_time():
    times = time_to_ess.of_calls(calls(25, 15, 15, 15), ShortCall(100, 16), warmup=1000, draws=1000)
    assert to_ess(times, 100)[0].value == 15


def test_an_error_comes_from_repeats_or_there_is_none():
    def errors(seconds, ess_error):
        times = time_to_ess.of_chains([chain(each, warmup_s=0) for each in seconds], 20, 0, 1000)
        return [each.se for each in to_ess(times, 1000, error=ess_error)]

    assert errors([1, 1, 1, 1], 0) == [0, None]
    assert errors([1, 3], 0) == [pytest.approx(2), None]
    assert errors([1, 1, 1, 1], 100) == [pytest.approx(0.4), None]
    assert errors([1, 3], None) == errors([1], 0) == [None, None]


@pytest.mark.parametrize("ess", [None, float("nan"), 0])
def test_draws_without_an_ess_have_no_time(ess):
    assert to_ess(time_to_ess.of_chains([chain(3)] * 4, 20, 500, 1000), ess) == (Estimate(None),) * 2
