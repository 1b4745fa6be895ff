"""What a cell writes into pytest-benchmark's JSON. docs/record.md describes each key."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from pplbench.core.cell import Cell
from pplbench.core.verdict import Verdict
from pplbench.core.version import VERSION
from pplbench.record.strict import strict

if TYPE_CHECKING:
    from pplbench.core.result import Result

SCHEMA = 1
SECTION = "pplbench"  # the top-level key for cells without a timing

Entry = dict[str, Any]


def identity(cell: Cell) -> Entry:
    return {"cell": cell.name, "model": cell.model, "ppl": cell.ppl, "algorithm": cell.algorithm}


def fingerprint(result: Result) -> str:
    """The seed is left out: another random stream measures the same thing."""
    settings = {name: value for name, value in result.settings.used().items() if name != "seed"}
    parts = [result.split.data_hash, result.program_hash, settings]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def measured(result: Result, thresholds: Mapping[str, float | None]) -> Entry:
    """A cell's `extra_info`, but for its verdict."""
    fit, split, reference = result.fit, result.split, result.reference
    chain_keys = ("seed", "wall_s", "cpu_s", "gradients", "warmup_gradients", "warmup_s")
    entry = {
        "schema": SCHEMA,
        **identity(result.cell),
        "tier": result.tier,
        "fingerprint": fingerprint(result),
        "instance": {**split.origin, "data_hash": split.data_hash, "truth": split.truth},
        "settings": result.settings.used(),
        "versions": {**fit.versions, "pplbench": VERSION},
        "environment": fit.environment,
        "core": fit.core,
        "build": fit.build,
        "thresholds": thresholds,
        **result.metrics,
        "standard_errors": {name: se for name, (_, se) in result.score.estimates.items() if se is not None},
        "expected_failure": None,
        "custom": {},
        "chains": [{key: getattr(chain, key) for key in chain_keys} for chain in fit.chains],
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


def judged(verdict: Verdict) -> Entry:
    return {"outcome": verdict.outcome, "failures": strict([asdict(failure) for failure in verdict.failures])}


def entries(benchmarks: Iterable[Mapping[str, Any]]) -> list[Entry]:
    """The `extra_info` of each cell among a record's benchmarks."""
    infos = (benchmark.get("extra_info") or {} for benchmark in benchmarks)
    return [info for info in infos if info.get("schema") == SCHEMA and "cell" in info]
