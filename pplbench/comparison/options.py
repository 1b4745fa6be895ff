"""What the user chose for all the comparisons of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

LAUNCHES = 12


@dataclass(frozen=True)
class GateOptions:
    against: Mapping[str, str] = field(default_factory=dict)  # a SPEC by PPL
    launches: int = LAUNCHES  # the most that one comparison may take
    accept: tuple[str, ...] = ()  # patterns of the cells whose regressions are deliberate
    warn_only: bool = False
    rebuild: bool = True  # whether a saved run's software is installed again, if it differs
    require_baseline: bool = False
    find_cause: bool = True  # whether a regression is then profiled, and its gradient timed alone
