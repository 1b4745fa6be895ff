"""The scoreboard, from records whose figures are known."""

import copy
import csv
import math

import pytest
from playwright.sync_api import expect
from scipy import stats

from pplbench.record import runs
from pplbench.report import write_files
from pplbench.report.html.one_run import Report
from tests.report import pages
from tests.report.records import cells, with_hostile_names

POSTERIORS = ["gp_regression", "gp_regression.b", "gp_regression.c"]
MORE = """
for name in "bc":
    CASES[f"gp_regression.{name}"] = Case(lambda model: model.published(), quick=NUTS)
"""


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    project.write("fixtures/instances.py", MORE)
    options = ("--ppl-algorithm=nuts", "--ppl-seed=0,1", "-k", "not crash or not (.b or .c)")
    return project.run("benchmarks", *options, faults="healthy sound crash")


@pytest.fixture
def board(run):
    """`sound` is 2, 4 and 8 times as good as `healthy`, with half that in one seed and twice in the other."""
    record = copy.deepcopy(run.record)
    record["pplbench"]["errors"] = []
    for name, cell in cells(record).items():
        posterior = POSTERIORS.index(name.split("/")[0].split("~")[0])
        gain = 2 ** (posterior + 2 * cell["settings"]["seed"]) if cell["ppl"] == "sound" else 1
        cell |= {"ess_per_gradient": 0.01 * gain, "ess_per_s": 300 * gain, "s_per_gradient": 1e-5 * gain}
        for chain in cell["chains"]:
            chain["queued_s"] = 0
    return record


@pytest.fixture
def table(command, tmp_path):
    def rows(*records, name="means", **wanted):
        assert command("report", *records)[0] == 0
        wanted = {"baseline": "healthy/nuts", "metric": "ess_per_gradient"} | wanted
        with (tmp_path / f"pplbench-report/scoreboard/{name}.csv").open() as file:
            return [row for row in csv.DictReader(file) if wanted.items() <= row.items()]

    return rows


def fail(record, *names):
    for name in names:
        cells(record)[name] |= {"outcome": "failed", "failures": [{"check": "rhat_max", "message": "high"}]}


def ratios(rows):
    return {row["posterior"]: float(row["ratio"]) for row in rows}


def test_the_terminal_ends_with_it_and_an_error_counts_against_its_algorithm(run):
    assert (
        "scoreboard: 3 posteriors with 2 seeds; the geometric mean of the ratios to healthy/nuts"
        in run.output
    )
    rows = [" ".join(line.split()) for line in run.output.splitlines()]
    assert any(row.startswith("sound/nuts 3 of 3 all 3 1.00× (1.00 to 1.00)") for row in rows)
    assert any(row.startswith("crash/nuts 0 of 1 all 1 0.0") for row in rows)


@pytest.mark.parametrize("metric", ["ess_per_gradient", "ess_per_s", "s_per_gradient"])
def test_a_mean_is_geometric_with_students_interval(board, table, metric):
    [row] = table(board, over="all", metric=metric)
    interval = stats.ttest_1samp([math.log(each) for each in (2, 4, 8)], 0).confidence_interval()
    found = [float(row[name]) for name in ("ratio", "low", "high", "right", "tried")]
    assert found == pytest.approx([4, *map(math.exp, interval), 3, 3], rel=1e-4)
    [row] = table(board, over="all", metric=metric, baseline="sound/nuts")
    assert float(row["ratio"]) == 0.25


def test_a_failure_is_never_dropped_and_never_helps(board, table):
    fail(board, "gp_regression~seed1/sound/nuts", "gp_regression.b/sound/nuts")
    cells(board)["gp_regression.b/sound/nuts"]["ess_per_gradient"] = 1e-5
    fail(board, *(name for name in cells(board) if name.startswith("gp_regression.c")))
    assert ratios(table(board, name="ratios")) == pytest.approx(
        {"gp_regression": math.sqrt(1 * 0.1), "gp_regression.b": math.sqrt(1e-3 * 8), "gp_regression.c": 1},
        rel=1e-4,
    )
    [row] = table(board)
    assert (row["over"], row["posteriors"], row["right"]) == ("all", "3", "0")
    assert ratios(table(board, name="ratios", metric="s_per_gradient"))["gp_regression.c"] == 8


def test_a_regression_is_no_failure_here(board, table):
    cells(board)["gp_regression/sound/nuts"]["failures"] = [{"check": "regression", "message": "slower"}]
    assert table(board, over="all")[0]["right"] == "3"


def test_another_setting_in_another_record_is_another_algorithm_with_its_own_errors(board, run, table):
    other = copy.deepcopy(board) | {"datetime": "2099-01-01T00:00:00"}
    other["benchmarks"] = [each for each in other["benchmarks"] if each["extra_info"]["ppl"] == "sound"]
    for cell in cells(other).values():
        cell["settings"]["metric"] = "low_rank"
    lost = other["benchmarks"].pop()
    other["pplbench"]["errors"] = [{"cell": lost["extra_info"]["cell"], "test": "t", "reason": "timed out"}]
    found = {row["algorithm"]: row["right"] for row in table(board, other, over="all")}
    assert found == {"sound/nuts": "3", "sound/nuts, metric=low_rank": "2"}


def test_seeds_of_an_older_sampler_are_not_mixed_in(board, table):
    newer = copy.deepcopy(board) | {"datetime": "2099-01-01T00:00:00"}
    newer["benchmarks"] = [each for each in newer["benchmarks"] if "~" not in each["extra_info"]["cell"]]
    for cell in cells(newer).values():
        cell["sampler_hash"] = "edited"
    assert float(table(board, newer, over="all")[0]["ratio"]) == 2


def test_without_a_reference_the_records_check_each_other(board, table):
    for cell in cells(board).values():
        cell |= {"reference": None, "instance": cell["instance"] | {"program": "gp.stan"}}
    other = copy.deepcopy(board) | {"datetime": "2099-01-01T00:00:00"}
    for cell in cells(other).values():
        cell["settings"]["metric"] = "dense"
    cells(other)["gp_regression/sound/nuts"]["posterior"]["rho"]["mean"] += 1
    found = {row["algorithm"]: row["right"] for row in table(board, other, over="all")}
    assert found == {"sound/nuts": "2", "sound/nuts, metric=dense": "2", "healthy/nuts, metric=dense": "3"}


def test_times_allow_for_a_shared_core_and_other_hardware_and_counts_for_their_lack(board, table):
    for name, cell in cells(board).items():
        if name.endswith("gp_regression.b/sound/nuts"):
            cell["machine"] = cell["machine"] | {"hardware": "Abacus"}
        if cell["ppl"] == "sound" and name.startswith("gp_regression.c"):
            cell |= {"gradients": None, "ess_per_gradient": None, "s_per_gradient": None}
            for chain in cell["chains"]:
                chain |= {"wall_s": 2, "queued_s": 1}
    assert ratios(table(board, name="ratios", metric="ess_per_s")) == {
        "gp_regression": 2,
        "gp_regression.c": 16,
    }
    assert ratios(table(board, name="ratios")) == {"gp_regression": 2, "gp_regression.b": 4}


def test_the_page_changes_its_baseline_and_shows_a_seed_that_failed(board, command, visit):
    fail(board, "gp_regression.b~seed1/sound/nuts")
    command("report", board)
    page = visit()
    assert "scoreboard-ess_per_gradient" in pages.drawn(page)
    section = page.locator("#scoreboard")
    expect(section.locator("tr:visible", has_text="2 both got right")).to_contain_text("4.00×")
    expect(page.locator("#failures")).to_contain_text("gp_regression.b~seed1/sound/nuts")
    page.locator("#baseline").select_option("sound/nuts")
    pages.drawn(page)
    expect(section.locator("tr:visible", has_text="2 both got right")).to_contain_text("0.250×")
    figure = section.locator("figure").first
    assert "as a multiple of that of sound/nuts" in pages.saved(figure, "svg").path().read_text()
    assert pages.serious_faults(page) == []
    section.get_by_role("link", name="gp_regression.c").click()
    expect(page.locator("#chooser")).to_have_value("gp_regression.c")
    phone = visit(**pages.PHONE)
    pages.drawn(phone)
    assert pages.fits_its_width(phone)


def test_its_figures_are_saved_first_and_names_stay_text(board, command, tmp_path):
    command("report", with_hostile_names(board))
    first = next(write_files.of_figures(Report([runs.read(tmp_path / "1.json")]).figures(), tmp_path, "svg"))
    assert first.name == "scoreboard-ess_per_gradient-healthy_nuts.svg"
    assert "sound/nuts" in first.read_text()
    assert ",=1+1" not in (tmp_path / "pplbench-report/scoreboard/ratios.csv").read_text().replace('"', "")


def test_a_large_posterior_adds_little_to_the_page(board, command, tmp_path):
    for cell in cells(board).values():
        marginal = cell["posterior"]["rho"]
        cell["posterior"] = {f"z[{index}]": marginal for index in range(2000)} | {"last": marginal}
    command("report", board)
    page = (tmp_path / "pplbench-report/index.html").read_text()
    assert "It has 100 of 2,001 scalars" in page
    assert ('value="last"' in page, 'value="z[98]"' in page, "z[99]" in page) == (True, True, False)
