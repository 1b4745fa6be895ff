"""An entry: from a cell's outcome, and to and from JSON."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw

from pplbench.checks.outcome import Measured
from pplbench.core.cell import Cell
from pplbench.core.failure import DISAGREEMENTS, Failure
from pplbench.core.reference import Reference
from pplbench.core.software import Package
from pplbench.core.version import VERSION
from pplbench.metrics.error_curve import TO_ACCURACY, ErrorCurve
from pplbench.metrics.table import METRICS
from pplbench.record import comparisons, migrations, schema
from pplbench.record.entry import Entry
from pplbench.record.entry_parts import (
    BandPoints,
    DataSource,
    Legend,
    Machine,
    Marginal,
    Number,
    ReferenceSummary,
)
from pplbench.record.schema import Json, strict

# A history of many runs would not fit in memory with these.
DETAILS = (
    "instance", "versions", "build", "custom", "chains", "calls", "pll_curve", "error_curve", "posterior",
    "band",
)  # fmt: skip


class _Present(msgspec.Struct):
    pass


_METRICS = msgspec.json.Decoder(msgspec.defstruct("Metrics", [(name, Number, None) for name in METRICS]))
_BRIEF = msgspec.defstruct(
    "Entry",
    [
        *((name, Any, msgspec.field(default=None, name=f"({name})")) for name in DETAILS),
        ("any_comparison", Any, msgspec.field(default=None, name="comparison")),
        ("settings", dict[str, int | float | str], {}),
        ("reference", _Present | None, None),
        ("software", Raw),
    ],
    bases=(Entry,),
    kw_only=True,
)


def of_outcome(outcome: Measured, machine: Machine, legend: Legend | None = None) -> Entry:
    result = outcome.result
    fit, split, score = result.fit, result.split, result.score
    source = {**split.origin, "data_hash": split.data_hash, "truth": split.truth}
    return Entry(
        name=result.cell.name,
        tier=result.tier,
        fingerprint=result.fingerprint,
        is_approximation=result.settings.kind.is_approximation,
        is_biased=result.settings.kind.is_biased,
        sampler_hash=result.sampler_hash,
        instance=msgspec.convert(strict(source), DataSource),
        settings=result.settings.used(),
        wanted_ess=result.settings.ess,
        versions={**fit.versions, "pplbench": VERSION},
        software=dict(fit.software),
        toolchain=dict(fit.toolchain),
        environment=fit.environment,
        machine=machine,
        core=fit.core,
        gpu=fit.gpu,
        build=fit.build,
        resumed=outcome.resumed,
        legend=legend,
        outcome=outcome.verdict,
        failures=list(outcome.failures),
        expected_failure=outcome.expected_failure,
        thresholds=dict(outcome.thresholds),
        reference=_summary(result.reference) if result.reference else None,
        metrics=result.metrics,
        any_comparison=outcome.comparison,
        is_accepted=outcome.is_accepted,
        standard_errors={name: se for name, (_, se) in score.estimates.items() if se is not None},
        custom=dict(outcome.custom_metrics),
        counts_start_gradients=True,
        chains=list(score.chains),
        calls=list(fit.calls),
        short_call=fit.short_call,
        compile_cpu_s=fit.compile_cpu_s,
        compile_queued_s=fit.compile_queued_s,
        yardstick_s=fit.yardstick_s,
        pll_curve=score.pll_curve,
        error_curve=score.error_curve,
        posterior=msgspec.convert(strict(score.posterior), dict[str, Marginal]),
        band=msgspec.convert(strict(result.band), BandPoints | None),
    )


def _summary(reference: Reference) -> ReferenceSummary:
    return ReferenceSummary(
        reference.method,
        {name: {"mean": each["mean"], "sd": each["sd"]} for name, each in reference.posterior.items()},
        **{name: estimator.value for name, estimator in reference.predictive.items()},
    )


def encode(entry: Entry) -> Json:
    fields = msgspec.to_builtins(entry, enc_hook=strict)
    return dict(
        strict(
            {
                "schema": schema.SCHEMA,
                **schema.identity(entry.key),
                **entry.metrics,
                **{key: value for key, value in fields.items() if not key.startswith("(")},
                "software": schema.packages(entry.software),
                "comparison": entry.comparison and comparisons.encode(entry.comparison),
                "to_accuracy": entry.error_curve and _costs_to_accuracy(entry.error_curve),
            }
        )
    )


def decode(text: Raw | bytes, brief: bool = False) -> Entry:
    """If `brief`, each of its DETAILS is None, and so are the saved figures in its comparison."""
    entry: Entry = msgspec.json.decode(text, type=_BRIEF if brief else Entry)  # type: ignore[assignment]
    entry.metrics = msgspec.structs.asdict(_METRICS.decode(text))
    entry.any_comparison = entry.any_comparison and comparisons.decode(entry.any_comparison)
    if brief and entry.comparison:
        entry.any_comparison = replace(entry.comparison, stored=None)
    if isinstance(software := entry.software, Raw):
        entry.software = _software(bytes(software))  # a view into the file would keep all of that in memory
    migrations.bring_up_to_date(entry)
    return entry


@lru_cache(maxsize=64)
def _software(packed: bytes) -> dict[str, Package]:
    """Cached, since most cells of a history have the same."""
    return msgspec.json.decode(packed, type=dict[str, Package])


def _costs_to_accuracy(curve: ErrorCurve) -> Json:
    """JSON has no infinity, so "not reached" needs a key of its own."""
    costs = {name: curve.cost(*counting) for name, counting in TO_ACCURACY.items()}
    return {name: cost and {"reached": cost.reached, **cost._asdict()} for name, cost in costs.items()}


def is_entry(extra_info: Json) -> bool:
    """A record may hold other benchmarks too."""
    return extra_info.get("schema") == schema.SCHEMA and "cell" in extra_info


def with_failure(entry: Json, failure: Failure) -> Json:
    """For one that only the whole run shows. A disagreement with another cell also undoes the proof."""
    return entry | {
        "instance": entry["instance"] | ({"proven_against": []} if failure.check in DISAGREEMENTS else {}),
        "outcome": "failed",
        "expected_failure": None,
        "failures": [*entry["failures"], asdict(failure)],
    }


def complete(record: Json, section: Json, cells: Mapping[str, Cell], failures: Mapping[str, Failure]) -> None:
    """Add the section to pytest-benchmark's record. By test, each cell gets its name in the whole run, and
    any failure that only the whole run shows."""
    record[schema.SECTION] = section
    for benchmark in record["benchmarks"]:
        if is_entry(entry := benchmark["extra_info"]):
            cell = cells.get(benchmark["fullname"])
            benchmark["extra_info"] = {**entry, "cell": cell.name} if cell else entry
            if failure := failures.get(benchmark["fullname"]):
                benchmark["extra_info"] = with_failure(benchmark["extra_info"], failure)
            benchmark["params"] = strict(benchmark["params"])
