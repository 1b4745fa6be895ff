"""What a cell can time."""

from dataclasses import dataclass

QUALITY = ("rhat_max", "pll", "accuracy_sds")


@dataclass(frozen=True)
class Workload:
    name: str
    times: str  # in words, for users
    costs: tuple[str, ...]  # the metrics that a table shows for it, ahead of those of quality
    quality: tuple[str, ...] = QUALITY  # none, if it makes no draws

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.costs, *self.quality)


CHAIN = Workload(
    "chain", "the sampler alone, compiled beforehand", ("compile_s", "run_s", "ess_per_s", "seconds_to_ess")
)
CALL = Workload(
    "call",
    "the PPL's own entry point, as a user calls it",
    ("first_call_s", "repeat_call_s", "seconds_to_ess", "compilations_per_call", "rss_growth_mb_per_call"),
    ("ess_bulk_min", "ess_tail_min", *QUALITY),
)
GRADIENT = Workload(
    "gradient",
    "the log density and its gradient, with no sampler",
    ("compile_s", "s_per_gradient"),
    quality=(),
)
WORKLOADS = {each.name: each for each in (CHAIN, CALL, GRADIENT)}
