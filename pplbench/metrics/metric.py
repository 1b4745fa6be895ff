"""What a row of the metric table says."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from pplbench.metrics.launch import ChainFigures, Launch
from pplbench.metrics.score import Estimate
from pplbench.metrics.scoring import Scoring


class Source(Enum):
    """What a metric is computed from. A workload has the metrics of each source that it gives."""

    PROCESS = auto()
    COMPILATION = auto()  # timed apart from the rounds
    GRADIENTS = auto()  # counted and timed
    CHAINS = auto()  # each timed by itself
    CALLS = auto()
    DRAWS = auto()


@dataclass(frozen=True)
class ByLaunch:
    """Each launch gives one figure, and the spread between launches is the noise."""

    side_by_side_sd: float  # the usual one, of the log of the two sides' ratio
    alternating_sd: float
    figure: Callable[[Launch], float | None] | None = None  # by default, the metric itself
    is_cpu_time: bool = False  # if so, it scales with the machine's speed
    stored_noise: float | None = None  # by default, the tolerance machine_noise
    needs_compiling: bool = False  # whether a launch that reuses what another compiled cannot measure it


@dataclass(frozen=True)
class ByChain:
    """Each chain gives one figure, and the spread between chains is the noise."""

    figure: Callable[[ChainFigures], float | None]


@dataclass(frozen=True)
class Gating:
    tolerance: float  # a share of the baseline or, if a change reads as a difference, in the metric's unit
    # A count has no noise. What has a "method of its own" is named in comparison/.
    evidence: ByLaunch | ByChain | Literal["count", "method of its own"]
    label: str | None = None  # where a change needs other words than a value
    unit: str | None = None
    in_place_of: str | None = None  # another metric, if no cell has both


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    unit: str
    spec: str  # how to format a value
    source: Source
    meaning: str
    estimate: Callable[[Scoring], Estimate | None] | None  # None if only a comparison has it
    better: Literal["lower", "higher"] = "lower"
    ratio: bool = True  # whether a change reads as a ratio, or as a difference
    gate: Gating | None = None
    least_step: float | None = None  # the smallest change that the dashboard marks, read like a tolerance
    export: Literal["cost", "quality"] | None = None  # to services, which get no cost of a wrong result

    def show(self, value: float) -> str:
        return format(value, self.spec)
