from pplbench.report import terminal

CELL = {
    **{"cell": "m/stan/nuts", "ppl": "stan", "algorithm": "nuts", "fingerprint": "a", "build": "cold"},
    **{"compile_s": 40.0, "run_s": 0.5, "ess_per_s": 800.0, "rhat_max": 1.002, "pll": -30.0},
    **{"outcome": "passed", "failures": [], "reference": {}, "chains": [], "settings": {}},
}


def last_row(cell, stored):
    compared = {**cell, "comparison": {"stored": {"metrics": stored}}}
    return " ".join(terminal.summary([compared])[3].split())


def test_changes_are_ratios_for_costs_and_differences_for_the_rest():
    now = {**CELL, "run_s": 0.55, "ess_per_s": 600.0, "rhat_max": 1.2, "pll": -31.5}
    now |= {"outcome": "failed", "failures": [{"check": "rhat_max"}]}
    assert last_row(now, CELL) == (
        "stan nuts 40.00 (+0.0%) 0.550 (+10.0%) 600.0 (-25.0%) 1.200 (+0.198) -31.50 (-1.50) -"
        " FAILED: rhat_max"
    )


def test_a_kept_build_has_no_figure_and_no_change():
    kept = {**CELL, "compile_s": None, "build": "kept"}
    assert last_row(kept, CELL).startswith("stan nuts kept 0.500 (+0.0%)")
    assert last_row(CELL, kept).startswith("stan nuts 40.00 0.500 (+0.0%)")


def test_a_missing_reference_is_said():
    assert "accuracy was not checked" in terminal.summary([{**CELL, "reference": None}])[-1]


def test_times_that_other_work_stretched_are_flagged():
    def notes(wall_s):
        chains = [{"wall_s": wall_s, "cpu_s": 0.4, "off_cpu_s": 0.1}]
        return terminal.summary([{**CELL, "chains": chains}])[4:]

    assert (notes(0.55), notes(1.0)) == (
        [],
        ["other work shared the core, so these times are too long: stan/nuts"],
    )


def test_pystans_polling_is_not_taken_for_other_work():
    def flagged(ppl, wall_s):
        chains = [{"wall_s": wall_s, "cpu_s": 0.25, "off_cpu_s": 0.0}] * 4
        return bool(terminal.summary([{**CELL, "ppl": ppl, "chains": chains}])[4:])

    assert [flagged("pystan", 0.4), flagged("pystan", 0.7), flagged("stan", 0.4)] == [False, True, True]


def test_advi_without_a_reference_is_not_called_passed():
    advi = {**CELL, "settings": {"iterations": 2000}}
    verdicts = [terminal.summary([each])[3].split("  ")[-1] for each in (advi, {**advi, "reference": None})]
    assert verdicts == ["passed", "not judged"]
