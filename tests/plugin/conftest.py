import os
from functools import partial

import pytest

from tests.faulty.toy import Toy
from tests.project import ROOT


@pytest.fixture
def toy(project):
    return Toy(project.folder / "a checkout")


@pytest.fixture
def toy_options(project, toy):
    path = os.pathsep.join([str(ROOT), str(toy.folder)])
    home = str(project.folder / "home")
    return {"faults": "toy", "PYTHONPATH": path, "PPLBENCH_HOME": home, "PYTHONDONTWRITEBYTECODE": "1"}


@pytest.fixture
def bench(project, toy_options):
    """Runs the toy PPL's NUTS cell from its checkout."""
    return partial(project.run, "benchmarks", "--ppl-algorithm=nuts", **toy_options)
