"""Every metric, a row each. The record, the gate, the tables, the pages and the exports all read these."""

from __future__ import annotations

import statistics
from dataclasses import replace
from typing import ClassVar

import numpy as np

from pplbench.core.limits import Limits
from pplbench.metrics import accuracy, cost_to_accuracy, diagnostics, estimates, time_to_ess
from pplbench.metrics.error_curve import TO_ACCURACY
from pplbench.metrics.launch import ChainFigures, Launch, rss_growths_mb
from pplbench.metrics.metric import ByChain, ByLaunch, Gating, Metric, Source
from pplbench.metrics.score import Estimate
from pplbench.metrics.scoring import Scoring

STORED_MEMORY_NOISE = 0.2
COMPILING = ByLaunch(0.015, 0.15, Launch.noticeable_compile_s, is_cpu_time=True, needs_compiling=True)
FIRST_CALL = replace(COMPILING, alternating_sd=0.1, figure=Launch.cold_call_s)


def _ess_of_the_likelihood(of: Scoring) -> Estimate | None:
    return diagnostics.ess_bulk_min(of.predicted.joint[None]) if of.predicted and not of.approximate else None


def _compilations_per_call(of: Scoring) -> Estimate | None:
    counts = [call.compilations for call in of.fit.calls[1:] if call.compilations is not None]
    return Estimate(statistics.median_high(counts)) if counts else None


def _cost_to_accuracy(name: str) -> Metric:
    counted, with_warmup = TO_ACCURACY[name]
    what, unit, spec = ("time", "s", ".3g") if counted == "seconds" else ("gradients", "", ".0f")
    label = f"{what} to accuracy{' with warm-up' * with_warmup}"
    meaning = "What a chain spends until it is as accurate as about 100 independent draws."
    return Metric(
        name,
        label,
        unit,
        spec,
        Source.CHAINS,
        meaning,
        lambda of: cost_to_accuracy.estimate(of.error_curve, name),
    )


# fmt: off
ROWS = (
    Metric(
        "import_s", "import", "s", ".2f", Source.PROCESS,
        "Importing the PPL, and loading a finished build.",
        lambda of: Estimate(of.fit.import_s),
    ),
    Metric(
        "compile_s", "compile", "s", ".2f", Source.COMPILATION,
        "The one-off work before a chain runs at full speed.",
        lambda of: Estimate(of.fit.compile_s),
        gate=Gating(0.15, COMPILING, label="compile time"), least_step=0.1, export="cost",
    ),
    Metric(
        "verify_s", "proof", "s", ".2f", Source.PROCESS,
        "Checking that the program is the model, outside the clock.",
        lambda of: Estimate(of.fit.verify_s),
    ),
    Metric(
        "run_s", "run", "s", ".3f", Source.CHAINS,
        "The mean time of one chain, with its warm-up and without compilation.",
        lambda of: estimates.mean(of.seconds),
        gate=Gating(0.04, "method of its own", label="run time"), least_step=0.05, export="cost",
    ),
    Metric(
        "peak_rss_mb", "peak memory", "MB", ".0f", Source.PROCESS,
        "The most memory that the PPL used. For a call that includes any compiler that it starts, such as "
        "Stan's. For the sampler alone it does not.",
        lambda of: Estimate(of.fit.peak_rss_mb),
        gate=Gating(0.15, ByLaunch(0.02, 0.02, stored_noise=STORED_MEMORY_NOISE, needs_compiling=True)),
        least_step=0.05, export="cost",
    ),
    Metric(
        "build_peak_rss_mb", "peak memory of the build", "MB", ".0f", Source.COMPILATION,
        "The most memory that an external compiler used.",
        lambda of: Estimate(of.fit.build_peak_rss_mb),
    ),
    Metric(
        "gradients", "gradients", "", ".0f", Source.CHAINS,
        "Of all chains, with their warm-up.",
        lambda of: estimates.total(of.gradients) if of.is_counted else None,
    ),
    Metric(
        "s_per_gradient", "time per gradient", "s", ".3g", Source.GRADIENTS,
        "The time that the sampler spends for each gradient of the log density.",
        lambda of: estimates.ratio_of_totals(of.seconds, of.gradients),
        least_step=0.05, export="cost",
    ),
    Metric(
        "pll", "PLL", "nats", ".2f", Source.DRAWS,
        "Predictive log likelihood: how well the draws predict data that the PPL did not see.",
        lambda of: of.of_prediction(lambda predicted: predicted.pll),
        better="higher", ratio=False, gate=Gating(0.5, ByChain(lambda chain: chain.pll)), least_step=0.5,
        export="quality",
    ),
    Metric(
        "pll_per_point", "PLL per point", "nats", ".4f", Source.DRAWS,
        "The mean predictive log likelihood of single test points.",
        lambda of: of.of_prediction(lambda predicted: predicted.pll_per_point),
        better="higher", ratio=False, export="quality",
    ),
    Metric(
        "accuracy_sds", "inaccuracy", "reference sds", ".2f", Source.DRAWS,
        "How far the worst parameter's mean and standard deviation (sd) are from the reference's, in its "
        "sds. The reference is a trusted answer. Chance alone gives up to about 0.15.",
        lambda of: accuracy.largest_error(of.posterior, of.reference) if of.reference else None,
        ratio=False, gate=Gating(0.1, ByChain(lambda chain: chain.accuracy_sds)), least_step=0.1,
        export="quality",
    ),
    Metric(
        "rhat_max", "r-hat", "", ".3f", Source.DRAWS,
        "How much the chains disagree, for the worst parameter. It is 1 when they agree.",
        lambda of: of.diagnostic(diagnostics.rhat_max),
        ratio=False, export="quality",
    ),
    Metric(
        "ess_bulk_min", "bulk ESS", "draws", ".0f", Source.DRAWS,
        "The number of independent draws that the chains are worth, for the worst parameter.",
        lambda of: of.bulk_ess,
        better="higher", export="quality",
    ),
    Metric(
        "ess_tail_min", "tail ESS", "draws", ".0f", Source.DRAWS,
        "The same for the posterior's tails.",
        lambda of: of.tail_ess,
        better="higher", export="quality",
    ),
    Metric(
        "ess_likelihood", "ESS of the test likelihood", "draws", ".0f", Source.DRAWS,
        "The bulk ESS of the test set's log likelihood.",
        _ess_of_the_likelihood,
        better="higher",
    ),
    Metric(
        "divergences", "divergences", "draws", ".0f", Source.DRAWS,
        "The kept draws whose path diverged.",
        lambda of: of.of_divergences(lambda flags: estimates.total(flags.sum(axis=1))),
        ratio=False, export="quality",
    ),
    Metric(
        "divergence_rate", "divergence rate", "", ".4f", Source.DRAWS,
        "Their share of the kept draws.",
        lambda of: of.of_divergences(lambda flags: estimates.mean(flags.mean(axis=1))),
        ratio=False,
    ),
    Metric(
        "ess_per_s", "ESS/s", "1/s", ".1f", Source.CHAINS,
        "Effective sample size (ESS) per second. ESS is the number of independent draws that the chains are"
        " worth, for the worst parameter.",
        lambda of: estimates.quotient(of.bulk_ess, estimates.total(of.seconds)),
        better="higher", export="cost",
    ),
    Metric(
        "ess_per_gradient", "ESS per gradient", "", ".3g", Source.CHAINS,
        "Effective sample size (ESS) per gradient. ESS is the number of independent draws that the chains "
        "are worth. This measures the algorithm, and not the speed of its code.",
        lambda of: estimates.quotient(of.bulk_ess, estimates.total(of.gradients)),
        better="higher",
        gate=Gating(0.15, ByChain(ChainFigures.ess_per_gradient)),
        least_step=0.1, export="cost",
    ),
    Metric(
        "ess_per_1000_gradients", "ESS per 1,000 gradients", "", ".3g", Source.CHAINS,
        "The same, in the unit that papers use. The warm-up's gradients count.",
        lambda of: estimates.quotient(of.bulk_ess, estimates.total(of.gradients / 1000)),
        better="higher",
    ),
    *map(_cost_to_accuracy, TO_ACCURACY),
    Metric(
        "first_call_s", "first call", "s", ".2f", Source.CALLS,
        "The first fit in a new process, with compilation.",
        lambda of: Estimate(of.fit.calls[0].wall_s),
        gate=Gating(0.15, FIRST_CALL), least_step=0.1, export="cost",
    ),
    Metric(
        "warm_call_s", "warm call", "s", ".2f", Source.CALLS,
        "The first fit in a new process that finds what the PPL has cached on disk.",
        lambda of: Estimate(of.fit.warm_call_s),
        export="cost",
    ),
    Metric(
        "repeat_call_s", "repeated call", "s", ".3f", Source.CALLS,
        "Each further fit in the same process.",
        lambda of: estimates.median(np.array([call.wall_s for call in of.fit.calls[1:]])),
        gate=Gating(0.1, ByLaunch(0.03, 0.1, Launch.repeated_call_s, is_cpu_time=True)),
        least_step=0.05, export="cost",
    ),
    Metric(
        "compilations_per_call", "compilations a call", "", ".0f", Source.CALLS,
        "How often each further fit compiles again.",
        _compilations_per_call,
        ratio=False, gate=Gating(0, "count", unit="compilations"), least_step=0.5, export="cost",
    ),
    Metric(
        "rss_growth_mb_per_call", "memory growth a call", "MB", ".1f", Source.CALLS,
        "The memory that each further fit keeps.",
        lambda of: Estimate(statistics.median(rss_growths_mb(of.fit.calls))),
        ratio=False, gate=Gating(3.0, "method of its own"), least_step=3.0, export="cost",
    ),
    Metric(
        "seconds_to_ess", "time to ESS", "s", ".3g", Source.DRAWS,
        "Set-up and warm-up, and the sampling that gives the worst parameter the wanted effective sample "
        "size (ESS). It is extrapolated if the cell's own ESS is less.",
        lambda of: of.times_to_ess[time_to_ess.REPEATED] if of.has_diagnostics else None,
        export="cost",
    ),
    Metric(
        "cold_seconds_to_ess", "time to ESS from cold", "s", ".3g", Source.DRAWS,
        "The same with compilation.",
        lambda of: of.times_to_ess[time_to_ess.COLD] if of.has_diagnostics else None,
    ),
    Metric(
        "warm_seconds_to_ess", "time to ESS with warm caches", "s", ".3g", Source.CALLS,
        "The same for a new process that finds what the PPL has cached on disk.",
        lambda of: of.times_to_ess[time_to_ess.WARM] if of.has_diagnostics else None,
    ),
    Metric(
        "cpu_s_per_gradient", "CPU time per gradient", "s", ".3g", Source.GRADIENTS,
        "The time per gradient, without any wait.",
        None,
        gate=Gating(0.02, ByLaunch(0.006, 0.06, Launch.cpu_s_per_gradient, is_cpu_time=True)),
    ),
    Metric(
        "off_cpu", "time off the CPU", "", ".3f", Source.PROCESS,
        "The factor by which sleeping or waiting, as for a file or a lock, lengthens a chain or a call.",
        None,
        gate=Gating(0.05, ByLaunch(0.006, 0.06, Launch.stretch)),
    ),
    Metric(
        "ess_per_chain", "ESS per chain", "draws", ".0f", Source.DRAWS,
        "The bulk ESS of one chain, where no gradients are counted.",
        None,
        better="higher",
        gate=Gating(0.15, ByChain(ChainFigures.ess_without_gradients), in_place_of="ess_per_gradient"),
    ),
    Metric(
        "posterior_sds", "posterior shift", "sds", ".2f", Source.DRAWS,
        "How far a mean or a standard deviation moved, in the baseline's standard deviations.",
        None,
        ratio=False, gate=Gating(0.1, "method of its own"),
    ),
)
# fmt: on

# Those that a cell has, in the order of the record and of the CSV export.
METRICS = {each.name: each for each in ROWS if each.estimate}

# Those that a comparison judges, worded for a change. Run time and its factors come first.
_FIRST = ("cpu_s_per_gradient", "off_cpu", "ess_per_gradient", "ess_per_chain", "run_s")
COMPARED = {
    each.name: replace(each, label=each.gate.label or each.label, unit=each.gate.unit or each.unit)
    for each in sorted(ROWS, key=lambda each: _FIRST.index(each.name) if each.name in _FIRST else len(_FIRST))
    if each.gate
}
_EVIDENCE = {name: each.gate.evidence for name, each in COMPARED.items() if each.gate}
BY_LAUNCH = {name: each for name, each in _EVIDENCE.items() if isinstance(each, ByLaunch)}
BY_CHAIN = {name: each for name, each in _EVIDENCE.items() if isinstance(each, ByChain)}
COUNTS = [name for name, each in _EVIDENCE.items() if each == "count"]


class Tolerances(Limits):
    kind = "tolerance"
    defaults: ClassVar = {
        **{name: metric.gate.tolerance for name, metric in COMPARED.items() if metric.gate},
        "machine_noise": 0.5,  # what the machine alone may add to a stored time
    }

    @classmethod
    def only(cls, name: str, tolerance: float) -> Tolerances:
        """Every other metric is left unjudged."""
        return cls(**{**dict.fromkeys(cls.defaults), name: tolerance})
