"""Names of cells, files and types."""

import ast
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st

from pplbench.core import files
from pplbench.core.cell import Cell, told_apart
from tests.project import ROOT

WORDS = st.from_regex(r"[a-z][a-z0-9_]{0,5}", fullmatch=True)
PROBLEMS = st.builds(
    "{}.{}[{}]".format, WORDS, WORDS, st.text(st.characters(exclude_characters="/"), max_size=6)
)
CELLS = st.builds(Cell, WORDS | PROBLEMS, WORDS, WORDS, st.none() | WORDS, st.sampled_from(["chain", "call"]))
GP = Cell("gp_regression", "numpyro", "nuts")


@given(CELLS, st.none() | st.text(min_size=1).map("test_{}".format))
def test_a_name_gives_its_cell_back(cell, test):
    cell = cell.owned_by(test) if test else cell
    assert Cell.parse(cell.name) == cell


@given(st.lists(st.text("ab/.[_", min_size=1, max_size=4).map("t{}".format), unique=True), st.randoms())
def test_tests_never_share_a_name_whatever_their_order(tests, random):
    named = told_apart(dict.fromkeys(tests, GP))
    assert len({cell.name for cell in named.values()}) == len(tests)
    assert told_apart(dict.fromkeys(random.sample(tests, len(tests)), GP)) == named == told_apart(named)


def test_the_suites_own_test_keeps_its_name():
    stock, other = "benchmarks/test_inference.py::test_inference[a]", "benchmarks/test_a.py::TestB::test_c[a]"
    named = told_apart({other: GP, stock: GP})
    assert named[stock].name == "gp_regression/numpyro/nuts"
    assert named[other].name == "gp_regression~benchmarks.test_a.TestB.test_c/numpyro/nuts"


def test_two_threads_write_in_one_folder_at_once(tmp_path):
    both_drafted = threading.Barrier(2, timeout=30)

    def write(name):
        with files.replacing(tmp_path / name) as draft:
            draft.write_text(name)
            both_drafted.wait()

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(write, "ab"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "a", "b": "b"}


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text()) for path in (ROOT / "pplbench").rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
