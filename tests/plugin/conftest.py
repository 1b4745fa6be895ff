from functools import partial

import pytest


@pytest.fixture
def bench(project, toy_options):
    """Runs the toy PPL's NUTS cell from its checkout."""
    return partial(project.run, "benchmarks", "--ppl-algorithm=nuts", **toy_options)
