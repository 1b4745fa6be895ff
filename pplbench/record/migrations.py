"""What older records mean. They are brought up to date as they are read, and their files stay as they are."""

from dataclasses import replace

from pplbench.checks.outcome import verdict_of
from pplbench.core.cell import told_apart
from pplbench.core.settings import Settings
from pplbench.metrics import time_to_ess
from pplbench.metrics.score import Estimate
from pplbench.record.entry import Entry
from pplbench.record.entry_parts import Machine

# These take a gradient at the start of each iteration, and older entries counted only leapfrog steps.
UNDERCOUNTED_PPLS, UNDERCOUNTED_ALGORITHMS = ("pymc", "pystan", "stan", "turing"), ("hmc", "nuts")


def bring_up_to_date(entry: Entry) -> None:
    if entry.is_approximation is None:  # ADVI was the only one, and it alone has this setting
        entry.is_approximation = "iterations" in entry.settings
    # "passed" once stood for every cell that did not fail.
    entry.outcome = verdict_of(not entry.passed, entry.is_biased, entry.unjudged)
    entry.is_accepted |= bool(entry.comparison and entry.comparison.accepted)
    if not entry.counts_start_gradients:
        _count_start_gradients(entry)
    if entry.metrics["ess_per_1000_gradients"] is None and (ess := entry.metrics["ess_per_gradient"]):
        entry.metrics["ess_per_1000_gradients"] = 1000 * ess
    if entry.wanted_ess is None:
        _add_time_to_ess(entry)
        if entry.calls and entry.key.ppl == "numpyro":  # as it was called before there was a setting
            entry.settings["progress_bar"] = "false"


def complete_run(by_test: dict[str, Entry], machine: Machine) -> None:
    """Older entries have no machine of their own, and two of them may share a name."""
    for test, key in told_apart({test: entry.key for test, entry in by_test.items()}).items():
        by_test[test].name, by_test[test].machine = key.name, by_test[test].machine or machine


def _count_start_gradients(entry: Entry) -> None:
    """So that no baseline or history shows a step that never happened."""
    entry.counts_start_gradients = True
    is_undercounted = entry.key.ppl in UNDERCOUNTED_PPLS and entry.key.algorithm in UNDERCOUNTED_ALGORITHMS
    if not (is_undercounted and (counted := entry.metrics["gradients"])):
        return
    chains, warmup, draws = (int(entry.settings[name]) for name in ("chains", "warmup", "draws"))
    entry.metrics["gradients"] = total = counted + chains * (warmup + draws)
    for figures in (entry.metrics, entry.standard_errors):
        for name in ("s_per_gradient", "ess_per_gradient"):
            if (value := figures.get(name)) is not None:
                figures[name] = value * counted / total
    entry.chains = [
        replace(
            chain,
            gradients=(chain.gradients or 0) + warmup + draws,
            warmup_gradients=(chain.warmup_gradients or 0) + warmup,
        )
        for chain in entry.chains or ()
    ]


def _add_time_to_ess(entry: Entry) -> None:
    entry.wanted_ess = Settings.ess
    if not (entry.chains and "warmup" in entry.settings):  # it is no sampler
        return
    times = entry.workload.fit_times(entry, int(entry.settings["warmup"]), int(entry.settings["draws"]))
    sizes = (
        Estimate(entry.metrics[name], entry.standard_errors.get(name)) for name in time_to_ess.ESS_METRICS
    )
    for name, (value, error) in time_to_ess.estimates(
        times, time_to_ess.lesser_ess(*sizes), Settings.ess
    ).items():
        entry.metrics[name] = value
        entry.standard_errors |= {} if error is None else {name: error}
