"""What a cell writes into pytest-benchmark's JSON. docs/record.md describes each key."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from pplbench.core.cell import Cell
from pplbench.core.comparison import Change, Comparison, NotCompared, Stored
from pplbench.core.errors import InputError
from pplbench.core.metric_table import COMPARED
from pplbench.core.verdict import Verdict
from pplbench.core.version import VERSION
from pplbench.record.machines import Machine
from pplbench.record.strict import strict

if TYPE_CHECKING:
    from pplbench.core.result import Result

# A chain's. PyStan's own threads queue behind each other, and that hides the sleep of its polling.
HIDDEN_SLEEP_S = {"pystan": 0.2}
SCHEMA = 1
SECTION = "pplbench"  # the top-level key for cells without a timing
NO_BASELINE = "baseline"  # the one check whose failure says nothing against the cell's own result
OF_COMPARISON = (NO_BASELINE, "regression", "compare_fail")
# For cells without a timing, the section's key and their status.
UNTIMED = {"errors": "error", "unsupported": "unsupported", "slow": "slow", "skipped": "skipped"}
COLOUR = r"^#[0-9a-fA-F]{6}\Z"

Entry = dict[str, Any]


def identity(cell: Cell) -> Entry:
    parts = {name: getattr(cell, name) for name in ("model", "ppl", "program", "algorithm")}
    return {"cell": cell.name, **parts}


def fingerprint(result: Result) -> str:
    """The seed is left out: another random stream measures the same thing."""
    settings = {name: value for name, value in result.settings.used().items() if name != "seed"}
    parts = [result.split.data_hash, result.program_hash, settings]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def measured(result: Result, thresholds: Mapping[str, float | None], machine: Machine) -> Entry:
    """A cell's `extra_info`, but for its verdict."""
    fit, split, reference = result.fit, result.split, result.reference
    chains = [
        {**asdict(figures), "warmup_gradients": chain.warmup_gradients, "warmup_s": chain.warmup_s}
        for chain, figures in zip(fit.chains, result.score.measurement.chains, strict=True)
    ]
    entry = {
        "schema": SCHEMA,
        **identity(result.cell),
        "tier": result.tier,
        "fingerprint": fingerprint(result),
        "instance": {**split.origin, "data_hash": split.data_hash, "truth": split.truth},
        "settings": result.settings.used(),
        "versions": {**fit.versions, "pplbench": VERSION},
        "software": {name: asdict(package) for name, package in fit.software.items()},
        "environment": fit.environment,
        "machine": asdict(machine),
        "core": fit.core,
        "build": fit.build,
        "thresholds": thresholds,
        **result.metrics,
        "standard_errors": {name: se for name, (_, se) in result.score.estimates.items() if se is not None},
        "compile_cpu_s": fit.compile_cpu_s,
        "yardstick_s": fit.yardstick_s,
        "expected_failure": None,
        "comparison": None,
        "custom": {},
        "chains": chains,
        "pll_curve": result.score.pll_curve,
        "posterior": result.score.posterior,
        "reference": reference
        and {
            "method": reference.method,
            "posterior": {
                name: {key: moments[key] for key in ("mean", "sd")}
                for name, moments in reference.posterior.items()
            },
            **{name: estimator.value for name, estimator in reference.predictive.items()},
        },
        "band": result.band,
    }
    return dict(strict(entry))


def legend(name: object = None, color: object = None) -> Entry:
    if not (color is None or (isinstance(color, str) and re.match(COLOUR, color))):
        raise InputError(f"ppl_legend: color must be #RRGGBB, not {color!r}")
    return {"name": None if name is None else str(name), "color": color}


def judged(verdict: Verdict) -> Entry:
    return {"outcome": verdict.outcome, "failures": strict([asdict(failure) for failure in verdict.failures])}


def compared(outcome: Comparison | NotCompared, stored: Stored | NotCompared | None, accepted: bool) -> Entry:
    entry: Entry = {"verdict": outcome.verdict, "accepted": accepted, "method": None, "stored": None}
    if isinstance(stored, Stored):
        stats = {name: value for name, value in stored.stats.items() if name != "data"}
        entry["stored"] = {"run": stored.run, "metrics": stored.metrics, "stats": stats}
    entry |= asdict(outcome)
    if isinstance(outcome, Comparison):
        entry["changes"] = {name: _change(name, change) for name, change in outcome.changes.items()}
    return dict(strict(entry))


def _change(name: str, change: Change) -> Entry:
    return {
        "verdict": change.verdict,
        "ratio" if COMPARED[name].ratio else "difference": change.value,
        "interval": [change.low, change.high],
        "tolerance": change.tolerance,
    }


def unjudged(settings: Mapping[str, Any], reference: object) -> bool:
    """ADVI has no diagnostic of its own, so without a reference nothing shows a useless fit."""
    return "iterations" in settings and reference is None


def queued(ppl: str, chains: Iterable[Mapping[str, Any]]) -> bool:
    """Whether other work on the core stretched the chains' times by more than the usual noise."""
    known = [chain for chain in chains if None not in (chain["cpu_s"], chain["off_cpu_s"])]
    own_s = sum(chain["cpu_s"] + chain["off_cpu_s"] + HIDDEN_SLEEP_S.get(ppl, 0) for chain in known)
    return bool(sum(chain["wall_s"] for chain in known) > 1.25 * own_s + 0.02)


def entries(benchmarks: Iterable[Mapping[str, Any]]) -> list[Entry]:
    """The `extra_info` of each cell among a record's benchmarks."""
    infos = (benchmark.get("extra_info") or {} for benchmark in benchmarks)
    return [info for info in infos if info.get("schema") == SCHEMA and "cell" in info]
