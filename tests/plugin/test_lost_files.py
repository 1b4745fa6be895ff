"""No output replaces an input, another output, or a file that pplbench did not write."""

import json
import shutil
from pathlib import Path

import pytest

from pplbench import cli
from pplbench.core.errors import InputError
from pplbench.core.files import RECORD_SIGN, Use, protect
from pplbench.report import write_files
from tests.project import ROOT

RECORD = ROOT / "tests/formats/1.json"
REFERENCE = f"kept/gp_regression-{'a' * 16}.json"
OWN = ("--ppl-program=stan=model.stan", "--ppl-data=data.json")
USERS_FILES = {
    "data.json": '{"y": [1, 2]}',
    "test.json": '{"y": [3, 4]}',
    "model.stan": "#include part.stan\n",
    "part.stan": "data { vector[2] y; }",
    "site/index.html": "<p>Made by pplbench's users</p>",
    "other/record.json": '{"mine": 1}',
    REFERENCE: "{}",
}


def write_users_files(folder):
    for name, text in {**USERS_FILES, "old/record.json": RECORD.read_text()}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_users_files(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["site/../data.json", "absent/../data.json", "soft", "hard", "up/data.json"])
def test_an_input_is_known_by_any_name(here, name):
    Path("soft").symlink_to("data.json")
    Path("hard").hardlink_to("data.json")
    Path("up").symlink_to(here)
    with pytest.raises(InputError, match=rf"{name} is both the data \(as .*data.json\) and the record"):
        protect([Use("the data", here / "data.json")], [Use("the record", Path(name))])


def test_what_holds_nothing_of_the_users_may_be_replaced(here):
    Path("empty").touch()
    Path("cut").write_bytes(RECORD.read_bytes()[:100])
    for name in ("empty", "cut", "old/record.json", "/dev/null"):
        protect([Use("the data", Path("/dev/null"))], [Use("the record", Path(name), RECORD_SIGN)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([*OWN, "--benchmark-json=data.json"], "data.json is both the input of --ppl-data and the record"),
        ([*OWN, "--ppl-test-data=test.json", "--benchmark-json=test.json"], "input of --ppl-test-data and"),
        ([*OWN, "--benchmark-json=part.stan"], "part.stan is both the program of stan and the record"),
        ([*OWN, "--ppl-save-draws=linked"], "and the draws of --ppl-save-draws"),
        (["--benchmark-json=pytest.ini"], "pytest.ini is both pytest's configuration and the record"),
        (["--ppl-references=kept", f"--benchmark-json={REFERENCE}"], "is both a reference and the record"),
        (["--benchmark-compare=old/record.json", "--ppl-report=old"], "a baseline of --benchmark-compare"),
        (["--ppl-durations=old/record.json", "--benchmark-json=old/record.json"], "of --ppl-durations and"),
        (["--ppl-report=new", "--benchmark-json=new/record.json"], "-json and the report's record"),
        (["--ppl-save-draws=new", "--benchmark-json=new/cell.nc"], "--benchmark-json and the draws"),
        (["--ppl-save-draws=new", "--benchmark-json=new"], "--benchmark-json and a folder for the draws"),
        (["--ppl-report=site"], "site/index.html was not written by pplbench, and the report's page"),
        (["--ppl-report=other"], "other/record.json was not written by pplbench"),
        (["--benchmark-json=data.json", "-n1"], "data.json was not written by pplbench"),
    ],
)
def test_a_run_is_refused(project, options, message):
    write_users_files(project.folder)
    (project.folder / "linked").mkdir()
    (project.folder / "linked/cell.nc").symlink_to("../data.json")
    if OWN[0] in options:  # a fake PPL cannot run a user's program, so keep the real ones
        project.write("conftest.py", "del pytest_configure")
    before = contents(project.folder)
    run = project.run("benchmarks", *options)
    assert (run.code, message in run.output) == (pytest.ExitCode.USAGE_ERROR, True)
    assert before.items() <= contents(project.folder).items()
    # With no --ppl option, xdist's controller learns that there are cells only as the first one starts.
    assert "-n1" in options or project.notes("launches") == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("export old/record.json -o site/../old/record.json", "a record to read (as old/record.json) and"),
        ("export old/record.json -o site/index.html", "site/index.html was not written by pplbench"),
        ("merge old/record.json -o old/record.json", "is both a record to read and the file of --output"),
        ("merge old/record.json -o data.json", "data.json was not written by pplbench"),
        ("report old/record.json -o site", "site/index.html was not written by pplbench"),
        ("report old/record.json -o old/record.json", "a record to read and a folder for the report's page"),
        ("report old -o site", "and the dashboard's page would replace it"),
        ("run config.json --benchmark-json config.json", "config.json is both the config and the record"),
        ("run config.json --ppl-report site", "site/index.html was not written by pplbench"),
    ],
)
def test_a_command_is_refused(here, capsys, command, message):
    shutil.copy(ROOT / "examples/configs/logistic_regression.json", "config.json")
    before = contents(here)
    assert cli.main(command.split()) == 1
    assert message in capsys.readouterr().err
    assert contents(here) == before


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["old/record.json"], "accuracy/table.csv"),
        (["old/record.json"], "accuracy/seconds.tex"),
        (["old/record.json", "--figures=svg"], "figures/any.svg"),
        (["old"], "alerts.xml"),
        (["old"], "runs/{night}/index.html"),
    ],
)
def test_a_report_spares_what_lies_beside_its_page(here, capsys, arguments, name):
    night = json.loads(RECORD.read_text())["datetime"][:19].replace(":", "")
    path = Path("new", name.format(night=night))
    path.parent.mkdir(parents=True)
    path.symlink_to(here / ("old/record.json" if "figures" in name else "data.json"))
    before = contents(here)
    assert cli.main(["report", *arguments, "-o", "new"]) == 1
    assert f"pplbench: {path} " in capsys.readouterr().err
    assert contents(here) == before


def test_a_page_that_appears_during_a_run_is_spared(here):
    before = contents(here)
    with pytest.raises(InputError, match="was not written by pplbench"):
        write_files.of_record(RECORD.read_text(), Path("site"))
    assert contents(here) == before


def test_our_own_outputs_are_replaced(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    Path("site").mkdir()
    shutil.copy(RECORD, "site/record.json")
    # As release 0.1.0 ends a page.
    Path("site/index.html").write_text("\n<footer>Made by pplbench 0.1.0. Figures are drawn by Vega-Lite.")
    outputs = ["--ppl-report=site", "--ppl-save-draws=site", "--benchmark-json=site/copy.json"]
    for _ in range(2):
        assert project.run("benchmarks", "--ppl-algorithm=nuts", *outputs).code == 0
    assert {f"accuracy/{path.name}" for path in Path("site/accuracy").iterdir()} == {
        name for name in write_files.TABLE_SIGNS if name.startswith("accuracy")
    }
    for records in ("site", "site", "site/record.json"):
        assert cli.main(["report", records, "-o", "site"]) == 0
