"""N.json is a real record of format N. It is never edited, and every later release must open it whole."""

import csv
import json
from pathlib import Path

import pytest

from pplbench import cli
from pplbench.record import runs, schema
from pplbench.record.history import History
from pplbench.report import exports


@pytest.fixture(params=range(1, schema.SCHEMA + 1))
def path(request):
    return Path(__file__).with_name(f"{request.param}.json")


@pytest.fixture
def record(path):
    return json.loads(path.read_text())


def test_every_cell_is_read_with_its_figures(path, record):
    run = runs.read(path, runs.Whole)
    for cell, benchmark in zip(run.cells, record["benchmarks"], strict=True):
        assert cell.metrics.items() <= benchmark["extra_info"].items()
        assert None not in (cell.band, cell.reference, cell.comparison, cell.pll_curve)
    assert [(each.cell, each.status) for each in run.untimed] == [
        ("gp_regression/pystan/advi", "unsupported")
    ]


def test_it_serves_as_a_baseline(record):
    for entry in (benchmark["extra_info"] for benchmark in record["benchmarks"]):
        stored = History([("old", record)]).baseline(entry)
        assert [chain.wall_s for chain in stored.measurement.chains] == [
            each["wall_s"] for each in entry["chains"]
        ]


def test_it_is_reported_and_exported(path, record, tmp_path):
    for options in ([], ["--history"]):
        assert cli.main(["report", str(path), "-o", str(tmp_path), *options]) == 0
        assert "gp_regression/numpyro/nuts" in (tmp_path / "index.html").read_text()
    for name in exports.FORMATS:
        assert cli.main(["export", str(path), "--format", name, "-o", str(tmp_path / name)]) == 0
    first = next(csv.DictReader((tmp_path / "csv").read_text().splitlines()))
    assert float(first["pll"]) == record["benchmarks"][0]["extra_info"]["pll"]


def test_a_new_record_has_all_its_keys(record, project):
    run = project.run("benchmarks", "--ppl-algorithm=nuts")
    old, new = record["benchmarks"][-1]["extra_info"], run.cell("healthy")
    assert old.keys() <= new.keys()
    assert old["chains"][0].keys() <= new["chains"][0].keys()
    assert record["pplbench"].keys() <= run.record["pplbench"].keys()
