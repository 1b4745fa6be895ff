"""The dashboard of many runs, in a real browser."""

from pathlib import Path

from playwright.sync_api import expect

from measurements import histories
from tests.report.records import HOSTILE, cells, with_hostile_names

RUN_TIME = "[data-name=run_s] svg"


def history(record, folder, change=lambda _night, _record: None, steps=None):
    def changed():
        for night, each in enumerate(histories.nights(record, 30, 3, steps or {})):
            change(night, each)
            yield each

    return histories.write(changed(), folder / "history")


def test_it_opens_on_the_latest_step_with_its_commit_and_packages(command, record, tmp_path, visit):
    def upgrade(night, each):
        for cell in cells(each).values():
            cell["software"]["jax"] = {"version": "0.4.33" if night >= 22 else "0.4.31"}

    command("report", history(record, tmp_path, upgrade, {1: (22, 3.0), 2: (6, 3.0)}))
    page = visit()
    alerts = page.locator("#alerts tbody tr")
    expect(alerts).to_have_count(1)
    for text in (".001/", "worse", "2026-01-23", "0000000021 → 0000000022", "jax 0.4.31 → 0.4.33"):
        expect(alerts).to_contain_text(text)
    expect(page.locator(f"{RUN_TIME} .mark-rule.role-mark line")).to_have_count(1)
    expect(page.locator(f"{RUN_TIME} .mark-symbol.role-mark path")).to_have_count(30)
    page.select_option("#chooser", index=2)
    expect(page.locator("#steps")).to_contain_text("2026-01-07")


def test_other_hardware_or_settings_are_neither_a_step_nor_one_line(command, record, tmp_path, visit):
    def move(night, each):
        if night == 20:
            first, second, _ = cells(each).values()
            first["machine"]["hardware"], second["fingerprint"] = "Abacus", "another"

    command("report", history(record, tmp_path, move, {0: (20, 3.0), 1: (20, 3.0)}))
    page = visit()
    expect(page.locator("#lately")).to_contain_text("No lasting step")
    for index, lines in ((2, 1), (0, 2), (2, 1), (1, 2)):
        page.select_option("#chooser", index=index)
        expect(page.locator(f"{RUN_TIME} .mark-line path")).to_have_count(lines)


def test_failures_and_gaps_are_shown_and_break_the_line(command, record, tmp_path, visit):
    def spoil(night, each):
        cell = next(iter(cells(each).values()))
        failures = [{"check": "rhat_max", "message": HOSTILE}] if night in (5, 28, 29) else []
        cell |= {"failures": failures, "outcome": "failed" if failures else "passed"}
        if night == 15:
            each["benchmarks"] = each["benchmarks"][1:]
        if night == 29:
            each["benchmarks"] = each["benchmarks"][:-1]

    command("report", history(with_hostile_names(record), tmp_path, spoil))
    page = visit()
    for text in ("2026-01-29", f"{HOSTILE}g.000/", f"failed {HOSTILE}"):
        expect(page.locator("#failing tbody tr")).to_contain_text(text)
    expect(page.locator("#absent")).to_contain_text(".002/")
    expect(page.locator(f"{RUN_TIME} .mark-line path")).to_have_count(3)
    expect(page.locator(f"{RUN_TIME} .mark-symbol.role-mark path")).to_have_count(30)
    assert page.locator("img, b").count() == 0


def test_a_bad_file_is_named_and_the_rest_is_shown(command, record, tmp_path, visit):
    folder = history(record, tmp_path)
    (folder / "copy.json").write_text((folder / "0001.json").read_text())
    (folder / "0003.json").write_text("{")
    code, _, error = command("report", folder)
    assert (code, "0003.json is not JSON" in error) == (1, True)
    for text in ("29 runs", "0003.json is not JSON"):
        expect(visit().locator("header")).to_contain_text(text)


def test_an_empty_folder_is_refused(command, tmp_path):
    code, _, error = command("report", tmp_path)
    assert (code, "no record of pplbench" in error) == (1, True)


def test_real_runs_mark_the_slowdown_of_jax(command, visit):
    """The files are those of `python -m measurements.dashboard jax`, less the keys that a history skips."""
    command("report", Path(__file__).with_name("jax_upgrade"))
    alerts = visit().locator("#alerts tbody tr")
    expect(alerts).to_have_count(1)
    for text in ("eight_schools/numpyro/nuts", "time per gradient", "worse", "jax 0.4.31 → 0.4.33"):
        expect(alerts).to_contain_text(text)
