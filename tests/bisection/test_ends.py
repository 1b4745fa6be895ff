"""What can be searched for the PPLs that do not come from PyPI, and between unlike ends."""

from pathlib import Path

import pytest

from pplbench.comparison.bisect import ends
from pplbench.comparison.bisect.package_sets import PackageSet, Paths
from pplbench.core.errors import InputError
from pplbench.core.software import Package
from pplbench.environments.interpreters import Interpreter
from pplbench.environments.plans import Plan
from pplbench.registration import CATALOGUE


def installed(ppl):
    return Interpreter(CATALOGUE.ppl(ppl), Path("never-run"), "given")


def test_releases_of_julias_packages_are_refused_with_the_way_out():
    with pytest.raises(InputError, match="give two commits"):
        ends.require_searchable_plan(installed("turing"), Plan(pins={"turing": "0.45.0"}))
    with pytest.raises(InputError, match="give two commits"):
        ends.require_searchable(installed("turing"), *(PackageSet.of({"turing": Package(v)}) for v in "12"))


def test_commits_of_cmdstan_are_refused():
    with pytest.raises(InputError, match="cannot build commits of cmdstan"):
        ends.require_searchable(
            installed("stan"), *(PackageSet.of({"cmdstan": Package("2", c * 40)}) for c in "ab")
        )


@pytest.mark.downloads
def test_the_releases_of_cmdstan_are_conda_forges():
    [path] = Paths(installed("stan"))(
        *(PackageSet.of({"cmdstan": Package(each)}) for each in ("2.34.1", "2.37.0"))
    )
    assert [mix.naming(["cmdstan"]) for mix in path] == ["cmdstan 2.35.0", "cmdstan 2.36.0"]
