"""How often the harness looks at a child."""

import pytest

from pplbench.runner.process import next_pause


@pytest.mark.parametrize(("look_s", "cores", "pause_s"), [(0.06, 1, 0.5), (0.001, 2, 0.5), (0.06, 2, 3.0)])
def test_slow_looks_come_less_often_where_they_would_take_the_cells_own_cores(look_s, cores, pause_s):
    assert next_pause(0.5, look_s, cores) == pytest.approx(pause_s)
