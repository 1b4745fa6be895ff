import copy
import csv
import io
import json
import math

import pytest
from markdown_it import MarkdownIt

from pplbench.record import runs
from pplbench.report.exports import FORMATS
from tests.adoption.fake_github import FakeGitHub, shown
from tests.project import ROOT
from tests.report.records import HOSTILE, cells, regress, with_hostile_names

GOOD, WRONG, CRASHED = (f"gp_regression/{ppl}/nuts" for ppl in ("healthy", "unmixed", "crash"))


def test_markdown_puts_regressions_first(command, record):
    regress(cells(record)["gp_regression.n40/healthy/nuts"])
    _, text, _ = command("export", record)
    assert text.splitlines()[2:5] == [
        "**Regressed**",
        "",
        "- `gp_regression.n40/healthy/nuts`: CPU time per gradient 1.5× (1.4× to 1.6×)",
    ]
    for part in (
        f"`{WRONG}`: `rhat_max is",
        f"`{CRASHED}`: `the child exited",
        "jax 0.4.31 → 0.4.33",
        "regressed: 1.5× a gradient (1.4× to 1.6×) |",
        "| r-hat | PLL",
    ):
        assert part in text


def test_names_stay_text_in_markdown(command, record):
    _, text, _ = command("export", with_hostile_names(record))
    blocks = MarkdownIt("commonmark").enable("table").parse(text)
    inline = [token for block in blocks for token in block.children or ()]
    assert not any(
        "onerror" in token.content for token in (*inline, *blocks) if token.type[:4] in ("text", "html")
    )
    assert (
        sum(token.content == f"{HOSTILE}g/{HOSTILE}u/nuts" for token in inline if token.type == "code_inline")
        == 3
    )


def test_a_profiles_names_read_the_same_in_a_pull_requests_comment(command, record, tmp_path):
    names = ["<module>", "code without a name in [vdso]", "operator&", "memcpy@plt", "fusion#2"]
    regress(cell := cells(record)["gp_regression.n40/healthy/nuts"])
    cell["comparison"]["where"] = {"functions": [{"name": name, "before": 1, "after": 2} for name in names]}
    _, summary, _ = command("export", record)
    assert all(f"`{name}: " in summary for name in names)
    (github := FakeGitHub(tmp_path)).pull(7)
    [(_, comment)] = github.notify(github.run("failure", summary))
    assert shown(comment).endswith(shown(summary))


def test_csv_has_every_cell_and_metric(command, record):
    rows = {
        row["cell"]: row for row in csv.DictReader(io.StringIO(command("export", record, "--format=csv")[1]))
    }
    assert [rows[name]["status"] for name in (GOOD, WRONG, CRASHED)] == ["passed", "failed", "error"]
    assert float(rows[GOOD]["pll"]) == cells(record)[GOOD]["pll"]
    assert float(rows[GOOD]["pll_se"]) == cells(record)[GOOD]["standard_errors"]["pll"]
    assert "last words" in rows[CRASHED]["reason"]


def test_a_spreadsheet_finds_no_formula(command, record):
    rows = list(csv.reader(io.StringIO(command("export", with_hostile_names(record), "--format=csv")[1])))
    assert not any(value.startswith("=") for row in rows for value in row)
    assert rows[1][rows[0].index(f"'{HOSTILE}")] == "-1.5"


def test_bencher_gets_quality_but_no_speed_of_a_wrong_result(command, record):
    results, cell = json.loads(command("export", record, "--format=bencher")[1]), cells(record)[GOOD]
    ess = results[GOOD]["ess_per_s"]
    assert ess["lower_value"] < ess["value"] == cell["ess_per_s"] < ess["upper_value"]
    assert [results[name]["passed"]["value"] for name in (GOOD, WRONG, CRASHED)] == [1, 0, 0]
    assert ("rhat_max" in results[WRONG], "run_s" in results[WRONG]) == (True, False)


def test_benchers_two_versions_hold_the_same_measures(command, record):
    old, new = (
        json.loads(command("export", record, f"--format={name}")[1]) for name in ("bencher", "bencher-v1")
    )
    assert new == {name: [{"measures": measures}] for name, measures in old.items()}


def test_github_gets_a_file_for_each_direction_with_no_negative_value(command, record):
    smaller, bigger = (
        {
            each["name"]: each["value"]
            for each in json.loads(command("export", record, f"--format=github-{way}")[1])
        }
        for way in ("smaller", "bigger")
    )
    assert {f"{GOOD} {name}" for name in ("run_s", "rhat_max", "accuracy_sds")} < set(smaller) - set(bigger)
    assert {f"{GOOD} {name}" for name in ("ess_per_s", "ess_bulk_min")} < set(bigger) - set(smaller)
    assert smaller[f"{GOOD} perplexity"] == pytest.approx(math.exp(-cells(record)[GOOD]["pll_per_point"]))
    assert min(*smaller.values(), *bigger.values()) == 0


def alerts(command, before, after, way):
    """The names on which github-action-benchmark alerts, by its rule and its default threshold of 200%."""
    old, new = (
        {
            each["name"]: each["value"]
            for each in json.loads(command("export", run, f"--format=github-{way}")[1])
        }
        for run in (before, after)
    )
    worse, better = (new, old) if way == "smaller" else (old, new)
    return {name for name in old.keys() & new.keys() if worse[name] > 2 * better[name]}


@pytest.mark.parametrize(
    ("metric", "old", "new", "expected"),
    [
        ("compilations_per_call", 0, 4, {f"{GOOD} compilations_per_call"}),
        ("compilations_per_call", 0, 0, set()),
        ("rss_growth_mb_per_call", -0.1, 50, {f"{GOOD} rss_growth_mb_per_call, at least 3"}),
        ("rss_growth_mb_per_call", 0, 0.2, set()),
    ],
)
def test_github_alerts_on_a_rise_from_nothing(command, record, metric, old, new, expected):
    later = copy.deepcopy(record)
    cells(record)[GOOD][metric], cells(later)[GOOD][metric] = old, new
    assert alerts(command, record, later, "smaller") == expected


@pytest.mark.parametrize(("way", "flag"), [("smaller", "failed"), ("bigger", "did not fail")])
def test_github_alerts_on_a_crash_and_on_a_failure(command, record, way, flag):
    errors = record["pplbench"]["errors"]
    record["benchmarks"] = [each for each in record["benchmarks"] if each["extra_info"]["cell"] == GOOD]
    record["pplbench"]["errors"] = []
    crashed, failed, joined = (copy.deepcopy(record) for _ in range(3))
    crashed["benchmarks"], crashed["pplbench"]["errors"] = [], [errors[0] | {"cell": GOOD}]
    cells(failed)[GOOD] |= {"outcome": "failed", "failures": [{"check": "custom", "message": "no"}]}
    joined["pplbench"]["errors"] = errors
    whole = {f"the run {flag}"}
    found = [alerts(command, record, later, way) for later in (record, crashed, failed, joined)]
    assert found == [set(), {f"{GOOD} {flag}", *whole}, {f"{GOOD} {flag}", *whole}, whole]


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({}, "passed"),
        ({"reference": None}, "not judged"),
        ({"pll": None, "pll_per_point": None}, "not judged"),
        ({"thresholds": {"pll_z_max": None}}, "not judged"),
        ({"thresholds": {"advi_pll_tolerance": None}}, "passed"),
        ({"thresholds": {"advi_pll_tolerance": None, "advi_pll_per_point_tolerance": None}}, "not judged"),
        ({"approximation": False, "biased": True}, "biased"),
    ],
)
def test_an_old_records_pass_is_exported_as_one_only_if_a_check_applied(command, tmp_path, changes, verdict):
    record, name = json.loads((ROOT / "tests/formats/1.json").read_text()), "gp_regression/numpyro/advi"
    cells(record)[name] |= changes
    assert cells(record)[name]["outcome"] == "passed"
    text = {kind: command("export", record, f"--format={kind}")[1] for kind in FORMATS}
    assert next(csv.DictReader(io.StringIO(text["csv"])))["status"] == verdict
    assert f"1 {verdict}" in text["markdown"].replace("2 passed", "1 passed")
    assert ("passed" in json.loads(text["bencher"])[name]) == (verdict == "passed")
    for kind in ("github-smaller", "github-bigger"):
        extras = [each["extra"] for each in json.loads(text[kind]) if each["name"].startswith(name)]
        assert {each.partition(",")[0] for each in extras} == {verdict}
    assert runs.read(tmp_path / "1.json", brief=True).cells[0].verdict == verdict  # as the dashboard reads it


def test_an_export_does_not_overwrite_its_record(command, record, tmp_path):
    code, _, error = command("export", record, "-o", "1.json")
    assert (code, "would be lost" in error) == (1, True)
    assert json.loads((tmp_path / "1.json").read_text()) == record
