"""The report of one run, in a real browser."""

import json
import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from pplbench.report import style
from tests.report.pages import (
    EMPTY,
    PHONE,
    POINTS,
    drawn,
    fits_its_width,
    reopens_each_view,
    saved,
    serious_faults,
    tab_to,
    tap_beside,
)
from tests.report.records import HOSTILE, cells, regress, with_hostile_names

PANEL = ".panel:not([hidden])"

SCOREBOARD = [f"scoreboard-{name}" for name in ("ess_per_gradient", "ess_per_s", "s_per_gradient")]


def column(page, number):
    texts = page.locator(f"{PANEL} tbody tr > :nth-child({number})").all_text_contents()
    return [" ".join(text.split()) for text in texts]


def ppls(page):
    return [name.rpartition(" ")[0] for name in column(page, 1)]


def assert_shows(page, model):
    expect(page.locator("#chooser")).to_have_value(model)
    expect(page.locator(PANEL)).to_have_attribute("data-model", model)


def test_the_option_writes_the_record_and_its_page(reported, visit):
    project, run = reported
    folder = project.folder / "a report"
    assert f"wrote {folder / 'index.html'}" in run.output
    assert json.loads((folder / "record.json").read_text())["benchmarks"] == run.record["benchmarks"]
    about = visit(folder / "index.html").locator("#run")
    for text in (
        "Slide rule (x86_64)",
        "numpy ",
        "--ppl-tolerance=machine_noise=100 '--ppl-report=a report'",
    ):
        expect(about).to_contain_text(text)


def test_the_table_sorts_the_model_switches_and_every_figure_is_drawn(command, record, visit):
    command("report", record)
    page = visit()
    own = ["time", "efficiency", "accuracy", "pll-draws", "pll-seconds", "posterior", "function"]
    own += ["error-gradients", "error-seconds"]
    assert drawn(page) == ["changes", *SCOREBOARD, *own, "models", "size-gp_regression"]
    page.locator(f"{PANEL} th button", has_text="run").click()
    assert ppls(page)[4:8] == ["sleepy", "sleepy", "crash", "crash"]
    page.locator(f"{PANEL} th button", has_text="run").click()
    assert ppls(page)[:2] + ppls(page)[6:8] == ["sleepy", "sleepy", "crash", "crash"]
    for text in ("rhat_max is", "Predictive log likelihood", "Higher is better", "±"):
        expect(page.locator(PANEL)).to_contain_text(text)
    page.select_option("#chooser", label="gp_regression.n40")
    assert (sorted(ppls(page)[:2]), ppls(page)[2:]) == (["healthy", "unmixed"], ["crash"])  # still sorted
    assert set(own) < set(drawn(page))
    assert page.locator(f'{PANEL} [data-name=time] svg [fill="{style.colour("healthy")}"]').count()


def test_the_address_holds_the_view_through_a_link_a_reload_back_and_a_resize(command, record, visit):
    command("report", record)
    page = visit()
    drawn(page)
    page.locator("#answer").get_by_role("link", name="gp_regression.n20").click()
    posterior = f"{PANEL} [data-name=posterior]"
    page.locator(posterior).get_by_label("Parameter").select_option("rho")
    page.locator(posterior).get_by_role("checkbox", name="unmixed").uncheck()
    shared = visit(address=f"#{page.url.partition('#')[2]}")
    page.reload()
    for each in (page, shared):
        assert_shows(each, "gp_regression.n20")
        drawn(each)
        expect(each.locator(posterior)).to_be_in_viewport()
        assert re.findall("rho|alpha|healthy|unmixed", each.locator(f"{posterior} svg").text_content()) == [
            "rho",
            "healthy",
        ]
    page.set_viewport_size({"width": 800, "height": 700})
    for _ in range(3):
        page.go_back()
    assert_shows(page, "gp_regression")
    drawn(page)
    expect(page.locator(f"{posterior} svg")).to_contain_text("unmixed")
    assert len(saved(page.locator(posterior), "PNG").path().read_bytes()) > 10_000
    expect(visit(address="#model=other").get_by_role("alert")).to_contain_text("no model named “other”")


def test_every_control_is_in_the_address(command, record, visit, tmp_path):
    command("report", record)
    page = visit()
    drawn(page)
    names = reopens_each_view(page, visit, tmp_path / "pplbench-report/index.html")
    assert {*names} >= {"model", "sort-chain", "without", "compared", "parameter", "models.metric", "zoom"}


def test_every_figure_says_when_it_is_empty(command, record, visit):
    command("report", record)
    page = visit()
    names = drawn(page)
    while (ticked := page.locator("[data-view=without]:checked:visible")).count():
        ticked.first.uncheck()
    for _ in range(2):
        left = drawn(page)
        assert left == ["changes", *SCOREBOARD, "function"]  # these have no PPLs to untick
        expect(page.locator("figure:visible", has_text=EMPTY)).to_have_count(len(names) - len(left))
        assert page.evaluate("document.documentElement.scrollHeight") < 20_000
        page.reload()


def test_each_entry_of_the_menu_leads_to_a_place_of_its_own(command, record, visit):
    command("report", record)
    page = visit()
    ids = page.locator("[id]").evaluate_all(
        "all => all.filter(each => !each.closest('svg')).map(each => each.id)"
    )
    assert len(ids) == len(set(ids))
    for name, place in (
        ("Across models", "#across-models"),
        ("Predictions", f"{PANEL} [data-name=pll-draws]"),
    ):
        page.locator("nav").get_by_role("link", name=name).click()
        expect(page.locator(place)).to_be_in_viewport()
    page.locator("#across-models").get_by_label("Algorithm").select_option("advi")
    expect(page.locator(place).get_by_label("Algorithm")).to_have_value("all")


def test_each_model_leads_with_a_sentence_a_chart_and_those_left_out(command, record, visit):
    for cell in cells(record).values():
        cell["seconds_to_ess"], cell["comparison"] = 3 if cell["ppl"] == "sleepy" else 1, None
        cell["standard_errors"]["seconds_to_ess"] = 0.02
        cell |= {"compile_queued_s": 0, "chains": [{**each, "queued_s": 0} for each in cell["chains"]]}
    command("report", record)
    first = visit().locator(".headline").first
    expect(first.locator("p").first).to_have_text(
        "healthy nuts is soonest, at 1.00 s: 3.00× as fast as sleepy nuts (95% interval 2.81× to 3.20×)."
    )
    expect(first.locator(".bars")).to_be_in_viewport(ratio=1)
    short, long = (each.bounding_box()["width"] for each in first.locator(".bars i").all())
    assert long / short == pytest.approx(3, rel=0.02)
    expect(first).to_contain_text(
        re.compile(r"unmixed nuts.*\(failed the checks\).*crash nuts.*\(gave an error\)")
    )


def test_a_shared_core_is_named_in_every_saved_figure_of_times_and_on_a_regression(
    command, record, visit, tmp_path
):
    cell = cells(record)["gp_regression/healthy/nuts"]
    regress(cell)
    for chain in cell["chains"]:
        chain |= {"wall_s": 2, "cpu_s": 1, "off_cpu_s": 0, "queued_s": 1}
    command("report", record, "--figures=svg")
    expect(visit().locator("#comparison article")).to_contain_text("shared core")

    def words(name):
        return " ".join(
            ElementTree.parse(tmp_path / f"pplbench-report/figures/{name}.svg").getroot().itertext()
        )

    timed = ("time", "efficiency", "accuracy", "pll-seconds", "error-seconds")
    for name in ("models", "changes", *(f"gp_regression-{each}" for each in timed)):
        assert all(text in words(name) for text in ("Shared core: ", "With numpy ", "Slide rule")), name
    posterior = words("gp_regression-posterior-rho")
    assert ("The posterior of rho" in posterior, "Shared core" in posterior) == (True, False)


@pytest.mark.parametrize(
    ("slowest", "labels"), [(40, ["1", "2", "5", "10", "20"]), (1e5, ["1", "10", "100"])]
)
def test_a_log_axis_has_enough_labels(command, record, visit, slowest, labels):
    for cell in cells(record).values():
        cell["seconds_to_ess"] = cell["cold_seconds_to_ess"] = slowest if cell["ppl"] == "sleepy" else 1
        cell["run_s"], cell["compile_s"], cell["standard_errors"] = 1, 0, {}
    command("report", record)
    page = visit()
    drawn(page)
    shown = page.locator(
        f'{PANEL} [data-name=time] [aria-label^="X-axis"] .role-axis-label text[opacity="1"]'
    )
    assert [text for text in shown.all_text_contents() if text][: len(labels)] == labels


def test_the_page_explains_its_words(command, record, visit):
    cell = cells(record)["gp_regression/unmixed/nuts"]
    cell["expected_failure"] = "its chains stay apart"
    command("report", record)
    page = visit()
    assert {"@call", "quick tier", "launch", "unbounded"} <= {*page.locator("dfn").all_text_contents()}
    verdict = page.locator(f"{PANEL} [data-cell='{cell['cell']}'] .verdict").inner_text()
    assert ("The chains disagree" in verdict, "stay apart" in verdict, "_" in verdict) == (True, True, False)


def test_a_saved_figure_says_what_it_shows(command, record, visit):
    command("report", record)
    page = visit()
    drawn(page)
    figure = page.locator(f"{PANEL} [data-name=pll-draws]")
    dashes = figure.locator(".mark-line path").evaluate_all(
        "all => all.map(each => each.getAttribute('stroke-dasharray'))"
    )
    assert len(set(dashes)) == len(dashes) == figure.locator(".role-legend-symbol path").count() == 6
    axis = figure.locator('[aria-label^="Y-axis"]')
    whole = axis.get_attribute("aria-label")
    figure.get_by_label("Algorithm").select_option("nuts")
    figure.get_by_role("checkbox", name="sleepy").uncheck()
    figure.get_by_label("Zoom in").check()
    expect(axis).not_to_have_attribute("aria-label", whole)
    expect(figure.locator(".role-legend-label")).to_have_text(["healthy nuts", "unmixed nuts"])
    download = saved(figure, "SVG")
    assert download.suggested_filename == "gp_regression-pll-draws.svg"
    words = " ".join(ElementTree.parse(download.path()).getroot().itertext())
    for text in (
        "gp_regression: PLL against draws",
        "Algorithm: nuts",
        "Without sleepy",
        "PLL (nats)",
        "Zoom in",
    ):
        assert text in words


def test_points_answer_touch_and_the_keyboard(command, record, visit):
    for cell in cells(record).values():
        cell["seconds_to_ess"] = 100 if cell["ppl"] == "sleepy" else 0.01
    command("report", record)
    phone, keys = (visit(address="#at=gp_regression-time", **device) for device in (PHONE, {}))
    for page in (phone, keys):
        drawn(page)
    figure = f"{PANEL} [data-name=time]"
    tap_beside(phone.locator(f"{figure} {POINTS}[aria-label*='sleepy nuts']"))
    expect(phone.locator(f"{figure} .readout")).to_contain_text("cell: sleepy nuts")
    tab_to(keys, keys.locator(f"{figure} {POINTS}"))
    keys.keyboard.press("End")
    expect(keys.locator(f"{figure} .readout")).to_contain_text(re.compile(r"cell: sleepy.*seconds: \d"))


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_axe_finds_no_serious_fault_and_each_verdict_is_beside_its_name(command, record, visit, device):
    regress(cells(record)["gp_regression/healthy/nuts"])
    command("report", record)
    page = visit(**device)
    drawn(page)
    for row in page.locator(f"{PANEL} tbody tr").all():
        row.evaluate("row => row.scrollIntoView({block: 'center'})")
        for part in ("th", ".verdict"):
            expect(row.locator(part)).to_be_in_viewport(ratio=0.99)
    assert (serious_faults(page), fits_its_width(page)) == ([], True)


def test_a_regression_leads_with_its_values_and_stays_in_the_ranking(command, record, visit):
    cell = cells(record)["gp_regression.n40/healthy/nuts"]
    regress(cell)
    for chain in cell["chains"]:
        chain |= {"cpu_s": 0.003, "gradients": 100}
    command("report", record)
    page = visit()
    first = page.locator("section").first
    expect(first.locator("h2")).to_have_text(re.compile(r"^\s*1 of \d+ cells regressed"))
    expect(first.locator("article")).to_contain_text(
        re.compile(r"gp_regression.n40/healthy/nuts.*jax 0.4.31 → 0.4.33", re.DOTALL)
    )
    expect(first.locator("tbody tr").first.locator("td")).to_have_text(
        ["regressed: worse, by more than the tolerance", "20.0 µs", "30.0 µs", "1.5× 1.4× to 1.6×", "2%"]
    )
    expect(page.locator("#answer tr", has_text="n40")).to_contain_text(
        re.compile("healthy nuts.*regressed", re.DOTALL)
    )


def test_a_regression_says_where_it_lies_and_has_a_flame_graph(command, record, visit):
    regress(cell := cells(record)["gp_regression.n40/healthy/nuts"])
    boxes = [("sampling", 0, 0, 1, 2), ("step (lib.py)", 1, 0, 1, 1), (HOSTILE, 1, 1, 0, 1)]
    cell["comparison"]["where"] = {
        "timed": "a chain",
        "functions": [{"name": HOSTILE, "before": 0, "after": 1, "file": "lib.py", "line": 7}],
        "flames": [
            dict(zip(("name", "depth", "start", "before", "after"), box, strict=True)) for box in boxes
        ],
    }
    command("report", record)
    card = visit().locator("#comparison article")
    expect(card).to_contain_text(f"{HOSTILE} (lib.py:7): 0 → 1.00 s")
    card.locator("figure").scroll_into_view_if_needed()
    expect(boxes := card.locator(".mark-rect.role-mark path")).to_have_count(3)
    fills = [each.get_attribute("fill") for each in boxes.all()]
    assert fills[0] == fills[2] != fills[1]


def test_errors_are_linked_from_the_top_and_show_their_cause_first(command, record, visit):
    command("report", record)
    page = visit()
    page.locator("nav").get_by_role("link", name="errors").click()
    error = page.locator("#errors article").first
    expect(error.locator(".cause")).to_be_in_viewport()
    expect(error.locator(".cause")).to_contain_text("last words")
    error.locator("summary").first.click()
    expect(error.locator("pre:visible")).to_contain_text("the child exited with code 1")


def test_a_coefficient_is_shown_under_its_columns_name(command, record, tmp_path):
    record = json.loads(json.dumps(record).replace('"rho":', '"beta[1]":'))
    for cell in cells(record).values():
        cell["instance"]["labels"] = {"beta": ["age", "site=York"]}
    command("report", record)
    page = (tmp_path / "pplbench-report/index.html").read_text()
    assert (">beta[site=York]</option>" in page, '"beta[1]"' in page) == (True, False)


def test_names_stay_text(command, record, visit, tmp_path):
    assert command("report", with_hostile_names(record), "--figures=svg")[0] == 0
    page = visit()
    drawn(page)
    assert f"{HOSTILE}u" in ppls(page)
    page.locator(f'{PANEL} [data-name=time] svg [fill-opacity="0"]').first.dispatch_event("pointermove")
    expect(page.locator("#vg-tooltip-element")).to_contain_text(HOSTILE)
    assert page.locator("img, b:not(.time > b)").count() == 0
    files = list(tmp_path.rglob("*.svg"))
    assert {file.parent for file in files} == {tmp_path / "pplbench-report/figures"}
    others = [each for each in files if "scoreboard" not in each.name]
    assert len(others) == 3 * (7 + 8 + 3) + 3  # with one for each of the three parameters
    assert not any(ElementTree.parse(file).findall(".//{*}img") for file in files)


def test_broken_draws_and_a_run_of_errors_still_give_a_page(command, project, visit):
    for faults, shown in (("nan constant", "non_finite_draws"), ("crash", "no cell has a result")):
        assert command("report", project.run("benchmarks", faults=faults).record, "--figures=png")[0] == 0
        expect(visit().locator("main")).to_contain_text(shown)


def test_several_records_make_one_page_with_the_latest_of_each_cell(command, record, visit):
    later = json.loads(json.dumps(record)) | {"datetime": "2999-01-01T00:00:00+00:00"}
    later["benchmarks"] = later["benchmarks"][:1]
    later["benchmarks"][0]["extra_info"]["run_s"] = 777
    command("report", later, record)
    page = visit()
    assert_shows(page, "gp_regression")
    assert (column(page, 4)[0], len(column(page, 1))) == ("777 s ±0%", 12)
    expect(page.locator("header")).to_contain_text("1 earlier result of")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:500], "is not JSON, or is cut short"),
        (lambda _: "[1, 2]", "is not a record of pplbench"),
        (lambda text: text.replace('"pplbench": {', '"other": {'), "holds no cell of pplbench"),
        (lambda text: text.replace('"schema": 1', '"schema": 9'), "has format 9, not 1; upgrade"),
        (lambda text: text.replace('"wall_s": 0', '"wall_s": "fast", "x": 0'), "wall_s"),
    ],
)
def test_a_bad_record_is_refused_by_name(command, record, tmp_path, spoil, message):
    (tmp_path / "bad.json").write_text(spoil(json.dumps(record)))
    code, _, error = command("report", "bad.json")
    assert (code, "bad.json" in error, message in error) == (1, True, True)
