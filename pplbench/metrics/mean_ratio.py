"""The geometric mean of a ratio over many posteriors."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple


class MeanRatio(NamedTuple):
    value: float
    low: float | None  # one posterior gives no interval
    high: float | None
    posteriors: int

    @classmethod
    def of(cls, logs: Sequence[float], chance: float = 0.05) -> MeanRatio:
        """`logs` has each posterior's mean log ratio. The interval misses the true mean with this chance.

        Their spread holds the noise of the seeds as well as the differences among posteriors.
        """
        from scipy.special import stdtrit  # it takes a while to import

        mean, count = statistics.fmean(logs), len(logs)
        if count < 2:
            return cls(math.exp(mean), None, None, count)
        margin = -float(stdtrit(count - 1, chance / 2)) * statistics.stdev(logs) / math.sqrt(count)
        return cls(math.exp(mean), math.exp(mean - margin), math.exp(min(mean + margin, 700)), count)
