"""A cell's verdict in a report, and the reason for it."""

from pplbench.checks.outcome import BIASED, NOT_JUDGED
from pplbench.core.failure import NO_BASELINE
from pplbench.record.entry import Entry
from pplbench.report import style

# What a page says that each failed check means.
CHECKS = {
    "non_finite_draws": "Some draws are NaN or infinite.",
    "constant_chains": "A chain never moved.",
    "duplicate_chains": "Two chains are copies of each other.",
    "seeds": "The seed does not decide the draws.",
    "gradient": "The gradient is not the derivative of the program's log density.",
    "same_density": "The programs are not the same posterior.",
    "same_posterior": "Another cell found a different posterior, and this one could be the wrong one.",
    "rhat_max": "The chains disagree with each other.",
    "ess_bulk_min": "The chains are worth too few independent draws.",
    "ess_tail_min": "The chains are worth too few independent draws in the posterior's tails.",
    "divergence_rate": "Too many of the sampler's paths diverged, so it may have missed a region.",
    "mean_z": "A parameter's mean differs from the reference's.",
    "sd_z": "A parameter's standard deviation differs from the reference's.",
    "spread_z": "The posterior as a whole is wider or narrower than the reference.",
    "pll": "It predicts the test set differently from the reference.",
    "pll_per_point": "It predicts single test points differently from the reference.",
}


def on_a_page(cell: Entry) -> str:
    """There, "failed" is kept for a poor result. A right one may still have fallen behind its baseline."""
    if cell.passed or not cell.has_right_answer:
        return cell.verdict
    return "not compared" if {each.check for each in cell.failures} == {NO_BASELINE} else "regressed"


def reason(cell: Entry) -> str:
    if cell.verdict == NOT_JUDGED:
        if cell.reference and cell.metrics["pll"] is not None:
            return "the thresholds on its PLL are off"
        return "an approximation needs a reference and test data"
    if cell.verdict != BIASED:
        return cell.reason
    if cell.error_curve:
        return f"ranked by its b², {style.error(cell.error_curve.final_error)}"
    if (sds := cell.metrics["accuracy_sds"]) is not None:
        return f"ranked by its inaccuracy, {style.show('accuracy_sds', sds)} sds"
    return "not ranked, since only a reference gives its inaccuracy"


def in_words(cell: Entry) -> str:
    """What each check that it failed means, after the reason for expecting that, if there is one."""
    checks = (CHECKS.get(each.check, each.message) for each in cell.failures)
    expected = [f"Expected: {cell.expected_failure}."] if cell.expected_failure else []
    return " ".join(dict.fromkeys([*checks, *expected]))


def brief(cell: Entry) -> str:
    """For a narrow column, in which only a biased sampler's verdict needs its reason."""
    return f"{BIASED}: {reason(cell)}" if cell.verdict == BIASED else cell.verdict
