"""How far each metric may move from its baseline. None leaves one unjudged."""

from __future__ import annotations

from dataclasses import dataclass

from pplbench.gates.limits import Limits


@dataclass(frozen=True)
class Tolerances(Limits):
    kind = "tolerance"

    s_per_gradient: float | None = 0.02
    off_cpu: float | None = 0.05
    ess_per_gradient: float | None = 0.15
    run_s: float | None = 0.04
    compile_s: float | None = 0.15
    peak_rss_mb: float | None = 0.15
    pll: float | None = 0.5  # nats
    accuracy_sds: float | None = 0.1
    machine_noise: float | None = 0.5  # what the machine alone may add to a stored time
