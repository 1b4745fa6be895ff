import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest
import uv
from hypothesis import settings

import pplbench
from pplbench.environments import discovery
from pplbench.registration import CATALOGUE
from tests.faulty.toy import Toy
from tests.project import ROOT, Project

SLOW_FIXTURES = {"browser", "new_project", "real"}  # a test with one of these runs only with --slow

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")
# A background job ignores SIGINT, and would pass that on to the runs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_xdist_setupnodes():
    # The day's first import of ArviZ 0.23 writes a file, and fails if two workers do so at once.
    import arviz  # noqa: F401


def pytest_collection_modifyitems(config, items):
    lines = (ROOT / "tests/exhaustive.txt").read_text().splitlines()
    exhaustive = re.compile("|".join(line for line in lines if not line.startswith("#")))

    def is_wanted(item):
        if exhaustive.search(item.nodeid):
            return config.getoption("--exhaustive")
        is_slow = SLOW_FIXTURES & {*item.fixturenames} or any(
            map(item.get_closest_marker, ("slow", "downloads"))
        )
        return config.getoption("--slow") or item.get_closest_marker("smoke") or not is_slow

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


def pytest_runtest_setup(item):
    if item.get_closest_marker("downloads") and not item.config.getoption("--no-skips"):
        pytest.skip("installs packages; pass --no-skips")


@pytest.fixture(scope="session")
def real(pytestconfig):
    """Gives the interpreter of a real PPL."""

    def find(name):
        interpreter = discovery.find(CATALOGUE.ppl(name))
        if interpreter is None:
            asked_for = pytestconfig.getoption("--with-turing" if name == "turing" else "--no-skips")
            (pytest.fail if asked_for else pytest.skip)(discovery.missing(name))
        return interpreter

    return find


@pytest.fixture(scope="session")
def new_installation(tmp_path_factory):
    """Installs the built wheel in a new virtual environment, and gives its `bin` folder."""

    def run_uv(*arguments):
        subprocess.run([uv.find_uv_bin(), *arguments], check=True)

    built = tmp_path_factory.mktemp("wheel")
    run_uv("build", "--python", sys.executable, "--out-dir", built, ROOT)

    def install(python=sys.executable):
        scripts = tmp_path_factory.mktemp("venv") / "bin"
        run_uv("venv", "--python", python, scripts.parent)
        run_uv("pip", "install", "--python", scripts / "python", *built.glob("*.whl"))
        return scripts

    return install


@pytest.fixture(scope="session")
def gp():
    return pplbench.get_model("gp_regression")


@pytest.fixture(scope="session")
def published(gp):
    return gp.published().split()


@pytest.fixture(scope="session")
def exact(gp, published):
    return gp.exact_posterior(published)


@pytest.fixture(scope="session")
def exact_file(exact, tmp_path_factory):
    path = tmp_path_factory.mktemp("exact") / "posterior.npz"
    np.savez(path, weights=exact.weights, **exact.points)
    return path


@pytest.fixture(scope="session")
def new_project(tmp_path_factory, exact_file):
    return lambda: Project(tmp_path_factory.mktemp("project"), exact_file)


@pytest.fixture
def project(new_project):
    return new_project()


@pytest.fixture
def toy(project):
    return Toy(project.folder / "a checkout")


@pytest.fixture
def toy_options(project, toy):
    path = os.pathsep.join([str(ROOT), str(toy.folder)])
    home = str(project.folder / "home")
    return {"faults": "toy", "PYTHONPATH": path, "PPLBENCH_HOME": home, "PYTHONDONTWRITEBYTECODE": "1"}
