"""How cells, PPLs and remote workers are recognised. Every pytest run loads this file."""

import pytest

from pplbench.registration import CATALOGUE

FIXTURE = "ppl_benchmark"
SEED = "ppl_further_seed"  # the fixture that a test has for each seed but the first
REMOTE = "pplbench_remote"  # a key in a worker's input


def is_cell(item: pytest.Item) -> bool:
    return FIXTURE in getattr(item, "fixturenames", ())


def declare_ppl_markers(config: pytest.Config) -> None:
    for name in CATALOGUE.ppls:
        if (line := f"{name}: a cell that runs {name}") not in config.getini("markers"):
            config.addinivalue_line("markers", line)
