"""N.json is a real record of format N. It is never edited, and every later release must open it whole."""

import csv
import json
from pathlib import Path

import pytest

from pplbench import cli
from pplbench.metrics.score import Result
from pplbench.record import encoding, runs, schema
from pplbench.record.saved_runs import SavedRuns
from pplbench.registration import CATALOGUE
from pplbench.report import exports
from tests.setups import setup_for


@pytest.fixture(params=range(1, schema.SCHEMA + 1))
def path(request):
    return Path(__file__).with_name(f"{request.param}.json")


@pytest.fixture
def record(path):
    return json.loads(path.read_text())


def test_every_cell_is_read_with_its_figures(path, record):
    run = runs.read(path)
    for cell, benchmark in zip(run.cells, record["benchmarks"], strict=True):
        entry, added = benchmark["extra_info"], ("seconds_to_ess", "cold_seconds_to_ess")
        entry["ess_per_1000_gradients"] = entry["ess_per_gradient"] and 1000 * entry["ess_per_gradient"]
        assert all(value == entry.get(name) for name, value in cell.metrics.items() if name not in added)
        assert [cell.metrics[name] is None for name in added] == 2 * [cell.is_approximation]
        assert None not in (cell.band, cell.reference, cell.comparison, cell.pll_curve)
    assert [(each.name, each.status) for each in run.untimed] == [
        ("gp_regression/pystan/advi", "unsupported")
    ]


def test_it_serves_as_a_baseline_of_todays_cells(path, record, published):
    for cell, benchmark in zip(runs.read(path).cells, record["benchmarks"], strict=True):
        entry = benchmark["extra_info"]
        setup = setup_for(CATALOGUE.ppl(entry["ppl"]), published, entry["algorithm"])
        unmeasured = dict.fromkeys(("fit", "score", "reference", "band"))
        result = Result(setup.cell, "quick", setup.settings, published, setup.task.program_hash, **unmeasured)
        assert (result.cell.name, result.fingerprint) == (cell.name, cell.fingerprint)
        stored = SavedRuns([("old", record)]).baseline(cell)
        assert [chain.wall_s for chain in stored.entry.chains] == [each["wall_s"] for each in entry["chains"]]


def test_each_cell_knows_its_kind(path):
    kinds = {cell.key.algorithm: cell.is_approximation for cell in runs.read(path).cells}
    assert kinds == {"advi": True, "nuts": False}


def test_cells_that_it_gave_one_name_are_both_read_and_a_repeated_test_once(record, tmp_path):
    first = record["benchmarks"][0]
    record["benchmarks"] = [first, {**first, "fullname": "a/test_b.py::test_inference_again[x]"}, first]
    (tmp_path / "record.json").write_text(json.dumps(record))
    assert [cell.name for cell in runs.read(tmp_path / "record.json").cells] == [
        "gp_regression/numpyro/advi",
        "gp_regression~a.test_b.test_inference_again/numpyro/advi",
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
    assert all(old[part].keys() <= new[part].keys() for part in ("instance", "reference", "thresholds"))
    assert encoding.encode(encoding.decode(json.dumps(new).encode())) == new
    assert record["pplbench"].keys() <= run.record["pplbench"].keys()
