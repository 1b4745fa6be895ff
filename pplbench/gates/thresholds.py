"""The limits that a cell is held to. None switches one off."""

from __future__ import annotations

from dataclasses import dataclass

from pplbench.gates.limits import Limits


@dataclass(frozen=True)
class Thresholds(Limits):
    kind = "threshold"

    rhat_max: float | None = 1.05
    ess_bulk_min: float | None = 100
    ess_tail_min: float | None = 100
    divergence_rate_max: float | None = 0.01
    accuracy_p_min: float | None = 1e-4  # how often a right sampler may fail on its means and sds
    pll_z_max: float | None = 5.0  # in sds of the same estimate from perfect draws
    advi_pll_tolerance: float | None = 1.0  # nats, beyond that spread
    advi_pll_per_point_tolerance: float | None = 0.05
