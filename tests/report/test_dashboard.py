"""The dashboard of many runs, in a real browser."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from measurements import histories
from pplbench import cli
from pplbench.report import write_files
from tests.report import nights
from tests.report.nights import CELLS, TRACEBACK
from tests.report.pages import (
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
from tests.report.records import HOSTILE

A, B, STAN = CELLS
JAX_UPGRADE = Path(__file__).with_name("jax_upgrade")
PLOT = "figure:visible"


def eventful(night):
    if night.number >= 22:
        night.upgrade("jax")
        night.slow(B, 3, "compile_s")
    if night.number == 5:
        night.fail(B)
    if night.number == 15:
        night.end(B, "errors", TRACEBACK)
    if night.number >= 28:
        night.upgrade("cmdstan")
        night.end(STAN, "errors", TRACEBACK, keep_software=True)
    if night.number >= 10:
        night.end("gone/numpyro/nuts", "skipped", "run `pplbench install numpyro`")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    nights.write(folder / "records", eventful, names=[*CELLS, "gone/numpyro/nuts"])
    assert cli.main(["report", str(folder / "records"), "-o", str(folder)]) == 0
    return folder / "index.html"


def assert_shows(page, cell, metric, day):
    expect(page.locator("#chooser")).to_have_value(cell)
    expect(page.locator(PLOT)).to_have_attribute("data-file", f"{cell}-{metric}")
    expect(page.locator("#night h3")).to_contain_text(f"{cell} on {day}")
    assert drawn(page) == [metric]


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_the_first_morning_after_jaxs_upgrade_names_it_on_the_first_screen(command, visit, device):
    """The files are those of `python -m measurements.dashboard jax`, less the keys that a history skips."""
    command("report", "--history", *JAX_UPGRADE.glob("0.4.31-*"), JAX_UPGRADE / "0.4.33-0.json")
    page = visit(**device)
    [alert] = page.locator("#alerts article").all()
    expect(alert.locator("h3")).to_have_text(
        re.compile(r"1\d\.\d× in eight_schools/numpyro/nuts, after jax 0.4.31 → ")
    )
    for part in ("h3", ".tag"):
        expect(alert.locator(part)).to_be_in_viewport(ratio=1)
    expect(alert.locator(".tag")).to_have_text("not yet confirmed")
    expect(alert.locator("pre")).to_contain_text(
        "bisect --good 'jax==0.4.31 jaxlib==0.4.31' --bad 'jax==0.4.33"
    )
    expect(page.locator("#cells .verdict")).to_contain_text("worse")
    command("report", JAX_UPGRADE)
    expect(visit().locator("#alerts .tag")).to_have_text("confirmed")


def test_it_says_what_is_failing_and_what_is_missing(site, visit):
    page = visit(site)
    expect(page.locator("#failing h3")).to_have_text("1 cell failing since 2026-01-29, after cmdstan 1 → 2")
    expect(page.locator("#failing .cause")).to_have_text("ImportError: no jax.linear_util")
    expect(page.locator("#missing summary")).to_have_text(
        "1 cell, last run on 2026-01-10: run pplbench install numpyro"
    )


def test_an_alert_leads_to_its_plot_and_the_address_holds_the_view(site, visit):
    page = visit(site, f"#cell={A}")
    assert_shows(page, A, "run_s", "2026-01-30")
    expect(page.locator(PLOT).locator("svg")).to_contain_text("2 ms")
    page.locator("#alerts").get_by_role("link", name="compile").click()
    assert_shows(page, B, "compile_s", "2026-01-23")
    expect(page.locator(PLOT)).to_be_in_viewport()
    expect(page.locator("#night mark")).to_have_text("jax 1 → 2")
    shared = visit(site, f"#{page.url.partition('#')[2]}")
    assert_shows(shared, B, "compile_s", "2026-01-23")
    expect(shared.locator(PLOT)).to_be_in_viewport()
    page.select_option("#chooser", STAN)
    page.select_option("#metric", "ess_per_s")
    page.reload()
    assert_shows(page, STAN, "ess_per_s", "2026-01-23")
    page.go_back()
    page.go_back()
    assert_shows(page, B, "compile_s", "2026-01-23")
    page.go_back()
    assert_shows(page, A, "run_s", "2026-01-30")


def test_every_control_is_in_the_address_and_so_is_the_first_view(site, visit):
    page = visit(site)
    drawn(page)
    assert f"cell={B}&metric=compile_s" in page.url
    names = reopens_each_view(page, visit, site)
    assert {*names} == {"cell", "metric", "search", "ppl", "model", "workload", "sort-cells"}


def test_a_copied_date_link_opens_its_own_cell_and_back_returns_the_focus(site, visit):
    page = visit(site, f"#cell={B}&metric=run_s")
    link = page.locator("#shifts a").first
    assert f"cell={B.replace('/', '%2F')}&" in link.get_attribute("href")
    drawn(page)
    (failing := page.locator("#failing").get_by_role("link", name=STAN)).press("Enter")
    assert_shows(page, STAN, "run_s", "2026-01-30")
    page.go_back()
    expect(failing).to_be_focused()


def test_a_phone_steps_from_night_to_night(site, visit):
    page = visit(site, f"#cell={A}&at=night", **PHONE)
    drawn(page)
    expect(page.get_by_role("link", name="Next run")).to_have_count(0)
    for name in ("Previous run", "Previous run", "Next run"):
        page.get_by_role("link", name=name).tap()
    assert_shows(page, A, "run_s", "2026-01-29")


def test_the_top_says_what_could_not_be_compared_and_what_is_new(command, tmp_path, visit):
    def change(night):
        if night.number == 29:
            night.cells[A]["machine"]["hardware"] = "Abacus"
            night.slow(A, 4)
            night.upgrade("jax")

    command("report", nights.write(tmp_path / "records", change))
    page = visit()
    expect(page.locator("#not-compared h3")).to_be_in_viewport()
    expect(page.locator("#not-compared")).to_contain_text(
        re.compile(r"from Slide rule to Abacus.*was [34]\.\d+×", re.DOTALL)
    )
    expect(page.locator("#alerts")).to_contain_text("among the runs that could be compared")
    expect(page.locator("#new-packages")).to_contain_text("numpyro: jax 1 → 2")


def test_an_unknown_cell_is_not_replaced_by_another(site, visit):
    page = visit(site, "#cell=renamed/stan/nuts")
    expect(page.get_by_role("alert")).to_contain_text("no cell named “renamed/stan/nuts”")
    expect(page.locator(PLOT)).to_have_count(0)


def test_a_point_leads_to_its_night_by_mouse_touch_and_keyboard(site, visit):
    def assert_shows_the_error(page):
        expect(page.locator("#night h3")).to_contain_text("2026-01-16")
        expect(page.locator("#night h3")).to_be_in_viewport()
        expect(page.locator("#night pre")).to_contain_text('File "model.py", line 1')
        expect(page.locator("#night")).to_contain_text("jax 1, numpyro 1")
        assert "night=2026-01-16T030000" in page.url

    mouse, phone, keys = (visit(site, f"#cell={B}&at=history", **device) for device in ({}, PHONE, {}))
    error = f"{POINTS}[aria-label*='status: error']"
    expect(mouse.locator(error)).to_have_attribute("fill", "#B2182B")
    expect(mouse.locator(".mark-line path")).to_have_count(3)
    mouse.locator(error).click()
    drawn(phone)
    tap_beside(phone.locator(error))
    drawn(keys)
    tab_to(keys, keys.locator(POINTS))
    for key in (*["ArrowLeft"] * 14, "Enter"):
        keys.keyboard.press(key)
    for page in (mouse, phone, keys):
        assert_shows_the_error(page)
    expect(keys.locator(error)).to_be_focused()


def test_a_plot_seen_earlier_is_whole_after_a_resize_and_is_saved_with_its_name(site, visit):
    page = visit(site, f"#cell={B}&metric=run_s")
    drawn(page)
    page.select_option("#metric", "ess_per_s")
    page.set_viewport_size({"width": 700, "height": 800})
    page.go_back()
    assert drawn(page) == ["run_s"]
    assert len(saved(page.locator(PLOT), "PNG").path().read_bytes()) > 10_000
    text = saved(page.locator(PLOT), "SVG").path().read_text()
    assert (f"{B}: run" in text, "The latest run had jax 2, numpyro 1." in text) == (True, True)


def test_an_axis_stays_above_zero_where_the_values_do(command, tmp_path, visit):
    command(
        "report",
        nights.write(tmp_path / "records", lambda night: night.slow(A, 1 + 99 * (night.number > 25))),
    )
    axis = visit(address="#metric=ess_per_s").locator('[aria-label^="Y-axis"]')
    expect(axis).to_have_attribute("aria-label", re.compile("values from 0 to"))


def test_cells_are_searched_and_filtered(site, visit):
    page = visit(site)
    shown = page.locator("#cells tbody tr:visible th")
    page.get_by_label("Search").press_sequentially("NUMPYRO worse")
    expect(shown).to_have_text([B])
    page.get_by_label("Search").fill("failing")
    expect(shown).to_have_text([STAN])
    page.go_back()
    expect(shown).to_have_count(4)
    page.locator("#cells").get_by_label("Model").select_option("a")
    expect(shown).to_have_text([A, STAN])
    page.get_by_label("Workload").select_option("call")
    page.reload()
    expect(shown).to_have_text([STAN])
    page.get_by_label("PPL").select_option("numpyro")
    expect(page.get_by_role("status")).to_have_text("Showing 0 of 4.")


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_axe_finds_no_serious_fault(site, visit, device):
    page = visit(site, **device)
    drawn(page)
    assert (serious_faults(page), fits_its_width(page)) == ([], True)


def test_a_nights_report_opens_on_the_cells_model_and_leads_back(command, record, tmp_path, visit):
    command("report", histories.write(histories.nights(record, 2, 3, {}), tmp_path / "history"))
    page = visit()
    cell = page.locator("#chooser option").last.get_attribute("value")
    page.select_option("#chooser", cell)
    page.get_by_role("link", name="Previous run").click()
    page.get_by_role("link", name="The report of this run").click()
    expect(page.locator(".panel:visible")).to_have_attribute("data-model", cell.partition("/")[0])
    page.get_by_role("link", name="Dashboard").click()
    assert_shows(page, cell, "run_s", "2026-01-01")


def test_a_night_links_to_its_report_and_older_reports_are_kept(
    command, record, tmp_path, visit, monkeypatch
):
    monkeypatch.setattr(write_files, "REPORTED_RUNS", 1)
    for length in (2, 3):
        command("report", histories.write(histories.nights(record, length, 2, {}), tmp_path / "history"))
    expect(visit(address="#night=2026-01-01T030000").locator("#night")).to_contain_text(
        "record, 0000.json, to"
    )
    page = visit(address="#night=2026-01-02T030000")
    page.get_by_role("link", name="The report of this run").click()
    expect(page.locator("header")).to_contain_text(re.compile(r"pplbench report\s+2026-01-02"))


@pytest.mark.parametrize(("most_cells", "days"), [(5, ["02", "03"]), (1, ["03"])])
def test_large_runs_get_fewer_reports_but_the_latest_gets_one(
    command, record, tmp_path, monkeypatch, most_cells, days
):
    monkeypatch.setattr(write_files, "REPORTED_CELLS", most_cells)
    command("report", histories.write(histories.nights(record, 3, 2, {}), tmp_path / "history"))
    written = sorted(page.parent.name for page in tmp_path.rglob("runs/*/index.html"))
    assert written == [f"2026-01-{day}T030000" for day in days]


def test_names_stay_text(command, tmp_path, visit):
    name = f"{HOSTILE}&at=x/numpyro/nuts"

    def change(night):
        night.slow(name, 10 if night.number > 27 else 1)
        night.fail(A, HOSTILE + "\n</script>")

    command("report", nights.write(tmp_path / "records", change, names=[A, name]))
    page = visit(address=f"#cell={A}")
    expect(page.locator("#night pre")).to_contain_text(HOSTILE)
    page.locator("#alerts").get_by_role("link", name=name).click()
    assert_shows(page, name, "run_s", "2026-01-29")
    assert page.locator("img, b").count() == 0


def test_a_bad_file_is_named_and_the_rest_is_shown(command, tmp_path, visit):
    folder = nights.write(tmp_path / "records")
    (folder / "copy.json").write_text((folder / "01.json").read_text())
    (folder / "03.json").write_text("{")
    code, _, error = command("report", folder)
    assert (code, "03.json is not JSON" in error) == (1, True)
    expect(visit().locator("header")).to_contain_text(re.compile("29 runs.*03.json is not JSON", re.DOTALL))


def test_an_empty_folder_is_refused(command, tmp_path):
    code, _, error = command("report", tmp_path)
    assert (code, "no record of pplbench" in error) == (1, True)


def test_no_kind_of_unreadable_file_costs_the_page(command, record, tmp_path):
    (folder := tmp_path / "records").mkdir()
    (folder / "good.json").write_text(json.dumps(record))
    (folder / "odd.json").write_text(json.dumps(record | {"machine_info": {"cpu": "fast"}}))
    (folder / "deep.json").write_text('{"a": ' + "[" * 100_000)
    (folder / "folder.json").mkdir()
    (folder / "link.json").symlink_to("nowhere")
    assert command("report", folder)[0] == 1
    page = (tmp_path / "pplbench-report/index.html").read_text()
    assert re.findall(r"Left out: .*?(\w+)\.json", page) == ["deep", "folder", "link", "odd"]
