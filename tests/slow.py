import pytest


def slow_for(cases, *slow):
    """Parameters for a test, of which those in `slow` run only with --slow."""
    return [
        pytest.param(
            *(case if isinstance(case, tuple) else [case]), marks=pytest.mark.slow if case in slow else ()
        )
        for case in cases
    ]
