"""Cost to accuracy in the report, from curves whose costs are known."""

import csv
import io
import json
import math
import re
from xml.etree import ElementTree

import pytest
import vl_convert
from playwright.sync_api import expect

from pplbench.record import runs
from pplbench.report import ranking, terminal
from pplbench.report.history import tracks
from pplbench.report.html.one_run import Report
from tests.report.records import HOSTILE
from tests.report.test_terminal import CELL

GRADIENTS = [10, 100, 1000, 10_000]
WARMUP = 500
SPREAD = [0.8, 0.8, 0.8, 1, 1, 1, 1.25, 1.25, 1.25]  # so 16 chains give an interval of 0.8 to 1.25 times
ABACUS = {"host": "", "hardware": "Abacus", "system": "", "cores": 1}
FAILED = {"outcome": "failed", "failures": [{"check": "rhat_max", "message": "rhat_max is 2"}]}


def sampler(name, cost, seed=1, chains=16, gradient_s=1e-3, **changes):
    """Its median b² falls as 1 / gradients, and is 0.01 at `cost`."""
    errors = [[0.01 * cost / spent * each for each in SPREAD] for spent in GRADIENTS]
    curve = {
        "chains": chains,
        "draws": [1, 10, 100, 1000],
        "gradients": {"warmup": WARMUP, "sampling": GRADIENTS},
        "seconds": {"warmup": WARMUP * gradient_s, "sampling": [each * gradient_s for each in GRADIENTS]},
        "worst": errors,
        "average": [[each / 10 for each in point] for point in errors],
    }
    times = {"seed": seed, "wall_s": 1, "gradients": 1, "warmup_gradients": None, "warmup_s": None}
    own = {"settings": {"seed": seed, "draws": 1000}, "chains": [times] * chains, "error_curve": curve}
    return {**CELL, "schema": 1, "cell": name, "pll": None, "accuracy_sds": 0.1, **own, **changes}


def uncounted_approximation(name):
    point = {"draws": [1000], "worst": [[0.5] * 9], "average": [[0.1] * 9], "gradients": None}
    curve = {"chains": 16, "seconds": {"warmup": 0, "sampling": [2]}, **point}
    return sampler(name, 1, approximation=True, error_curve=curve)


def record_of(*cells, day=1, errors=()):
    crashes = [{"cell": name, "test": name, "reason": "it crashed"} for name in errors]
    return {
        "benchmarks": [{"fullname": cell["cell"], "extra_info": cell} for cell in cells],
        "datetime": f"2025-01-0{day}T00:00:00+00:00",
        "pplbench": {"schema": 1, "tier": "quick", "errors": crashes},
    }


PAPER = record_of(
    sampler("easy/blackjax/nuts", 4000, instance={"data_hash": "a", "published_gradients": {"nuts": 3900}}),
    sampler("easy/blackjax/mclmc", 1000, biased=True),
    sampler("easy/stan/nuts", 50_000),
    uncounted_approximation("easy/blackjax/pathfinder"),
    sampler("hard/blackjax/nuts", 1e6, **FAILED),
    sampler("hard/blackjax/mclmc", 2500, biased=True),
    sampler("hard/stan/nuts", 1, error_curve=None, **FAILED),
)


@pytest.fixture
def read(tmp_path):
    def run_of(record):
        (path := tmp_path / "record.json").write_text(json.dumps(record))
        return runs.read(path)

    return run_of


@pytest.fixture
def files(read):
    return lambda *records: dict(Report([*map(read, records)]).accuracy.files())


@pytest.fixture
def costs(files):
    def by_cell(*records, unit="gradients", with_warmup=False, coordinates="worst"):
        return {
            f"{row['problem']} {row['name']}": row
            for row in csv.DictReader(io.StringIO(files(*records)["table.csv"]))
            if (row["unit"], row["with_warmup"], row["coordinates"]) == (unit, str(with_warmup), coordinates)
        }

    return by_cell


def pick(row, names):
    return [row[name] for name in names.split()]


def test_costs_are_relative_to_nuts_with_intervals(costs):
    rows = costs(PAPER)
    base, quick = rows["easy blackjax nuts"], rows["easy blackjax mclmc"]
    assert pick(base, "cost cost_low cost_high published") == ["4000.0", "3200.0", "5000.0", "3900.0"]
    assert pick(quick, "base ratio biased") == ["blackjax nuts", "0.25", "True"]
    reach = 1.25 ** math.sqrt(2)
    assert [*map(float, pick(quick, "ratio_low ratio_high"))] == pytest.approx([0.25 / reach, 0.25 * reach])
    assert float(costs(PAPER, with_warmup=True)["easy blackjax mclmc"]["ratio"]) == pytest.approx(1 / 3)
    average = costs(PAPER, coordinates="average")["easy blackjax nuts"]
    assert pick(average, "cost published") == ["400.0", ""]


def test_a_cost_that_is_not_known_says_why(costs):
    rows = costs(PAPER)
    assert pick(rows["easy stan nuts"], "cost spent ratio") == ["not reached", "10000.0", ""]
    assert pick(rows["easy blackjax pathfinder"], "cost final_b2") == ["not counted", "0.5"]
    assert pick(rows["hard stan nuts"], "cost failure") == ["no result", "failed: rhat_max"]
    assert pick(rows["hard blackjax mclmc"], "cost ratio ratio_high") == ["2500.0", "", "0.25"]


def test_the_base_is_a_nuts_that_became_accurate(costs):
    record = record_of(sampler("m/pymc/nuts", 1e6), sampler("m/pymc/hmc", 100), sampler("m/stan/nuts", 1000))
    assert pick(costs(record)["m pymc hmc"], "base ratio") == ["stan nuts", "0.1"]


def test_without_nuts_the_costs_are_absolute(files):
    assert r"stan hmc & 2,000 \\" in files(record_of(sampler("m/stan/hmc", 2000)))["gradients.tex"]


def test_the_curves_have_every_point(files):
    rows = list(csv.DictReader(io.StringIO(files(PAPER)["curves.csv"])))
    names = "draws gradients gradients_with_warmup seconds b2_worst b2_worst_low b2_worst_high b2_average"
    assert [*map(float, pick(rows[2], names))] == [100, 1000, 1500, 1, 0.04, 0.032, 0.05, 0.004]
    [point] = [row for row in rows if row["algorithm"] == "pathfinder"]
    assert (len(rows), pick(point, "gradients seconds")) == (5 * 4 + 1, ["", "2.0"])


def test_latex_marks_the_base_failures_and_bias(files):
    lines = files(PAPER)["gradients.tex"].splitlines()
    assert lines[5:7] == [
        r"blackjax nuts & 4,000$^\ast$ & not reached$^\ast$$^\dagger$ \\",
        r" & {\scriptsize 3,200 to 5,000} & {\scriptsize spent 10,000} \\",
    ]
    assert r"blackjax mclmc$^\ddagger$ & 0.250$\times$ & \textless{} 0.250$\times$ \\" in lines
    assert "16 chains, 1 seed." in lines[-1]


def test_names_stay_text_in_latex_and_spreadsheets(files):
    written = files(record_of(sampler("a_b/stan/nuts", 99, legend={"name": HOSTILE + "\n\n50% $x^{2}~#"})))
    [row] = [line for line in written["gradients.tex"].splitlines() if "onerror" in line]
    name = row.rpartition(" & ")[0]
    assert not set(re.sub(r"\\text\w+\{[^}]*\}|\\[#$%&_{}]|\{.\}", "", name)) & set(r'\#$%&_{}^~<>|["')
    assert r"a\_b" in written["gradients.tex"]
    for sheet in ("table.csv", "curves.csv"):
        assert next(csv.DictReader(io.StringIO(written[sheet])))["name"].startswith("'=1+1")


def test_seeds_are_pooled_and_each_counts_once(costs):
    first, again, second = (
        record_of(sampler("m/stan/nuts", cost, seed), day=day)
        for day, (cost, seed) in enumerate([(9000, 1), (1000, 1), (3000, 2)], 1)
    )
    row = costs(second, again, first)["m stan nuts"]
    assert pick(row, "chains seeds") == ["32", "2"]
    assert 1250 < float(row["cost"]) < 2400  # between the two seeds' chains


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"fingerprint": "b"}, "in its program"),
        ({"software": {"jax": {"version": "1"}}}, "in its software (jax 1 → absent)"),
        ({"sampler_hash": "edited"}, "in its algorithm's file"),
        ({"versions": {"pplbench": "9"}}, "in its version of pplbench"),
        ({"chains": 32}, "in its curve's chains or points"),
        ({"seed": 2}, "seed 2 is given more than once"),
    ],
)
def test_what_cannot_be_pooled_is_named(read, changes, cause):
    earlier, later = sampler("m/stan/nuts", 9000, **changes), sampler("m/stan/nuts", 1000, seed=2)
    section = Report([read(record_of(earlier)), read(record_of(later, day=2))]).accuracy
    [pool], [omission] = section.pools, section.omissions
    assert (pool.size, pool.curve.cost("gradients").value) == ("16 chains, 1 seed", pytest.approx(1000))
    assert cause in omission


def test_other_settings_get_a_pool_of_their_own(read):
    fewer = sampler("m/stan/nuts", 9000, fingerprint="b", settings={"seed": 1, "draws": 9})
    section = Report([read(record_of(fewer)), read(record_of(sampler("m/stan/nuts", 1000), day=2))]).accuracy
    assert {pool.name for pool in section.pools} == {"stan nuts, draws=9", "stan nuts, draws=1000"}


def test_a_bad_seed_marks_its_pool_unless_it_was_run_again(costs):
    crashed = record_of(sampler("m/stan/hmc", 1000), errors=["m/stan/nuts"])
    unmixed = record_of(sampler("m/stan/nuts", 1000, seed=2, **FAILED), day=2)
    again = record_of(sampler("m/stan/nuts", 1000), day=3)
    assert (
        costs(crashed, unmixed)["m stan nuts"]["failure"]
        == "failed in 2 of 2 runs: rhat_max, ended in an error"
    )
    assert costs(crashed, unmixed, again)["m stan nuts"]["failure"] == "failed in 1 of 2 runs: rhat_max"


def test_seconds_are_compared_only_on_the_same_hardware_and_terms(costs):
    elsewhere = record_of(
        sampler("m/stan/nuts", 1000, seed=2, gradient_s=1, machine=ABACUS),
        sampler("m/stan/hmc", 500, seed=2, machine=ABACUS),
    )
    float32 = sampler("m/pymc/nuts", 500, settings={"seed": 1, "precision": "float32"})
    here = record_of(sampler("m/stan/nuts", 1000), float32, day=2)
    gradients, seconds = costs(elsewhere, here), costs(elsewhere, here, unit="seconds")
    assert (gradients["m stan hmc"]["ratio"], seconds["m stan hmc"]["ratio"]) == ("0.5", "")
    assert pick(seconds["m stan nuts"], "chains cost") == ["32", "1.0"]
    assert seconds["m (float32) pymc nuts"]["base"] == "pymc nuts"


def test_a_biased_sampler_is_ranked_by_its_error_and_not_as_correct(read, command):
    record = record_of(
        sampler("m/blackjax/nuts", 4000, seconds_to_ess=2),
        sampler("m/blackjax/hasty", 9000, biased=True, run_s=0.01),
        sampler("m/blackjax/mclmc", 1000, biased=True, run_s=0.1),
    )
    cells = read(record).cells
    [answer] = ranking.answers(cells)
    assert ([time.cell.key.algorithm for time in answer.many_fits.first], answer.many_fits.next) == (
        ["nuts"],
        None,
    )
    assert [cell.key.algorithm for cell in answer.biased] == ["mclmc", "hasty"]
    markdown = command("export", record)[1]
    assert markdown.startswith("### pplbench: 1 passed, 2 biased")
    for text in (markdown, "\n".join(terminal.summary(cells))):
        assert "biased: ranked by its b², 0.001" in text
    rows = csv.DictReader(io.StringIO(command("export", record, "--format=csv")[1]))
    assert [row["status"] for row in rows] == ["passed", "biased", "biased"]
    assert [tracks.Night(0, cell).status for cell in cells] == ["passed", "biased", "biased"]


def test_the_terminal_shows_costs_from_eight_chains(read):
    lines = [" ".join(line.split()) for line in terminal.summary(read(PAPER).cells)]
    assert "blackjax nuts 4,000 (3,200 to 5,000) 3,900 4,500 4.00 0.004" in lines
    assert "blackjax nuts not reached (spent 10,000) not reached not reached 1 failed" in lines
    assert sum("published" in line for line in lines) == 1
    for chains, is_shown in ((7, False), (8, True)):
        cells = read(record_of(sampler("m/stan/nuts", 1000, chains=chains))).cells
        assert any("cost to accuracy" in line for line in terminal.summary(cells)) == is_shown


def test_the_csv_of_cells_tells_not_reached_from_not_counted(command):
    rows = {
        row["cell"]: row for row in csv.DictReader(io.StringIO(command("export", PAPER, "--format=csv")[1]))
    }
    names = "gradients_to_accuracy seconds_to_accuracy"
    assert pick(rows["easy/stan/nuts"], names) == ["not reached", "not reached"]
    assert pick(rows["easy/blackjax/pathfinder"], names) == ["", "not reached"]


def test_a_plot_stands_alone(read):
    figures = dict(Report([read(PAPER)]).figures())

    def words(name):
        svg = ElementTree.fromstring(vl_convert.vegalite_to_svg(figures[name].spec))
        return " ".join(svg.itertext())

    easy, hard = words("easy-error-gradients"), words("hard-error-seconds-with-warmup-average")
    for text in ("easy", "16 chains", "gradients per chain, without warm-up", "worst", "stan nuts", "0.01"):
        assert text in easy
    assert "no count of gradients: blackjax pathfinder" in easy
    for text in ("seconds per chain, with warm-up", "average", "blackjax nuts (failed)", "no curve: stan"):
        assert text in hard


def test_one_command_writes_the_page_and_a_papers_files(command, visit, tmp_path):
    first, second = (
        record_of(
            sampler("m/stan/nuts", 4000, seed), sampler("m/stan/mclmc", 1000, seed, biased=True), day=seed
        )
        for seed in (1, 2)
    )
    code, _, error = command("report", first, first, second, "--figures=pdf")
    assert (code, "not pooled: m/stan/nuts and 1 more: seed 1 is given more than once" in error) == (0, True)
    folder = tmp_path / "pplbench-report"
    assert [each.read_bytes()[:4] for each in folder.glob("figures/m-error-*.pdf")] == [b"%PDF"] * 8
    assert sorted(each.suffix for each in folder.glob("accuracy/*")) == [".csv"] * 2 + [".tex"] * 4
    page = visit()
    for text in ("32 chains, 2 seeds", "base, stan nuts", "0.250×", "show one run of a cell", "Not pooled"):
        expect(page.locator("#accuracy")).to_contain_text(text)
    expect(page.locator("#answer")).to_contain_text(
        re.compile(r"the most accurate first:\s+stan mclmc\s+b²\s0.001")
    )
    figure = page.locator("[data-name=error-gradients]")
    figure.get_by_label("With warm-up").check()
    expect(figure.locator(".plot")).to_contain_text("gradients per chain, with warm-up")


def test_the_option_writes_the_tables_of_a_real_run(reported):
    project, run = reported
    with (project.folder / "a report/accuracy/table.csv").open() as file:
        row = next(row for row in csv.DictReader(file) if pick(row, "ppl algorithm") == ["healthy", "nuts"])
    assert float(row["cost"]) == pytest.approx(
        run.cells[f"{row['problem']}/healthy/nuts"]["gradients_to_accuracy"]
    )


def test_a_record_without_curves_has_no_such_section(command, tmp_path):
    output = command("report", record_of(sampler("m/stan/nuts", 1, error_curve=None, **FAILED)))[1]
    assert output == "wrote pplbench-report/index.html\n"
    assert "Cost to accuracy" not in (tmp_path / "pplbench-report/index.html").read_text()
