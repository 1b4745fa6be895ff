"""What a cell can time."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    name: str
    times: str  # in words, for users


CHAIN = Workload("chain", "the sampler alone, compiled beforehand")
WORKLOADS = {each.name: each for each in (CHAIN,)}
