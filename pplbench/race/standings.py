"""What a race's times say: who leads, who may still win, and how sure that is."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scipy.special import stdtrit

from pplbench.core.comparison import Posterior

WAITS = {
    "cold": "a new process with empty caches",
    "warm": "a new process with the caches on disk",
    "repeat": "a further fit in the same process",
}
REPEATS = 3  # processes, for each way that may still win a wait
CONFIDENCE = 0.95
UNREPEATED_MARGIN = 0.3  # within which log times tie, in a race that ended before any repeat
# These only decide which ways run again. No interval comes from them.
GAIN_WORTH_FINDING, LOSS_WORTH_TELLING = 1.1, 1.25
EXTRAPOLATION = 1.6  # how far off a first time for a repeat may be, since its fit had another length
YARDSTICK_LAG = 3  # if it is sure to be so many times slower than the leader, a bound on the gain will do


class WaitTime(NamedTuple):
    """Seconds to the wanted ESS. It has an interval only if it was repeated."""

    seconds: float
    low: float | None = None
    high: float | None = None


@dataclass(eq=False)
class WayResult:
    name: str
    cell: str
    settings: dict[str, float | str]  # with enough draws for the wanted ESS, once it has run
    is_yardstick: bool = False  # whether it is the user's own call, or else the PPL's usual one
    code: str = ""  # the lines to paste, for the PPLs that have such
    packages: tuple[str, ...] = ()  # what it needs that the environment lacks
    dropped: str | None = None  # why it cannot win, whatever its time
    times: dict[str, list[float]] = field(default_factory=lambda: {wait: [] for wait in WAITS})  # by process
    posterior: Posterior = field(default_factory=dict, repr=False)
    build_s: float = (
        0  # what a cold fit adds to a repeat; it may have been timed in a way with the same build
    )

    def typical(self, wait: str) -> float | None:
        return statistics.geometric_mean(self.times[wait]) if self.times[wait] else None

    @property
    def seconds_to_ess(self) -> float | None:
        """For a repeated fit."""
        return self.typical("repeat")

    @property
    def warm_seconds_to_ess(self) -> float | None:
        return self.typical("warm")

    @property
    def cold_seconds_to_ess(self) -> float | None:
        return self.typical("cold")


@dataclass(frozen=True)
class Standings:
    """For one wait."""

    ways: Sequence[WayResult]
    wait: str

    @property
    def ranked(self) -> list[WayResult]:
        """The leader, and then the rest by their times.

        Of the ways that are about as fast as the fastest, the one with the most times leads. So a way with
        one lucky time does not take over, and start its own repeats.
        """
        ways = sorted((each for each in self.ways if self._logs(each) and not each.dropped), key=self._mean)
        close = (
            each for each in ways if self._mean(each) - self._mean(ways[0]) < math.log(GAIN_WORTH_FINDING)
        )
        leader = max(close, key=lambda each: min(len(self._logs(each)), REPEATS), default=None)
        return sorted(ways, key=lambda each: each is not leader)

    @property
    def winners(self) -> list[WayResult]:
        """The fastest, and those that the repeats cannot tell from it. None while a rival has no time."""
        if any(each.times["repeat"] and not self._logs(each) and self.needs_more(each) for each in self.ways):
            return []
        return self._tied

    @property
    def _tied(self) -> list[WayResult]:
        spread, freedom = self._spread
        margin = _t(freedom) * spread if freedom else UNREPEATED_MARGIN
        return [each for each in self.ranked if self._behind(each) <= margin]

    def time(self, way: WayResult) -> WaitTime | None:
        if (seconds := way.typical(self.wait)) is None:
            return None
        if (count := len(self._logs(way))) < 2:
            return WaitTime(seconds)
        spread, freedom = self._spread
        factor = math.exp(_t(freedom) * spread / math.sqrt(count))
        return WaitTime(seconds, seconds / factor, seconds * factor)

    def needs_more(self, way: WayResult) -> bool:
        """Whether another time may change the answer."""
        count = len(self._logs(way))
        if way.dropped or count >= REPEATS:
            return False
        if not count:
            return self._lag_at_least(way) < math.log(
                YARDSTICK_LAG if way.is_yardstick else 1 / GAIN_WORTH_FINDING
            )
        leader = self.ranked[0]
        if len(self._logs(leader)) < REPEATS:  # its repeats show how far the others' times can be trusted
            return way is leader
        if count > 1:
            return False
        lag = self._mean(way) - self._mean(leader)
        if way in self._tied and lag > math.log(LOSS_WORTH_TELLING):
            return True
        in_reach = self._spread[0] - math.log(GAIN_WORTH_FINDING)
        return way is self.ranked[1] and lag < (
            math.log(EXTRAPOLATION) if self.wait == "repeat" else in_reach
        )

    def at_least(self, way: WayResult) -> float:
        """For a way with no time. A new process takes at least as long as a repeat, and a cold one builds."""
        return (way.typical("repeat") or 0) + way.build_s * (self.wait == "cold")

    def _lag_at_least(self, way: WayResult) -> float:
        return math.log(self.at_least(way)) - self._mean(self.ranked[0]) if self.ranked else -math.inf

    def _logs(self, way: WayResult) -> list[float]:
        return [math.log(each) for each in way.times[self.wait]]

    def _mean(self, way: WayResult) -> float:
        return statistics.fmean(self._logs(way))

    def _behind(self, way: WayResult) -> float:
        """Its log ratio to the leader, scaled so that noise alone gives the spread of one time."""
        leader = self.ranked[0]
        scale = math.sqrt(1 / len(self._logs(way)) + 1 / len(self._logs(leader)))
        return (self._mean(way) - self._mean(leader)) / scale

    @property
    def _spread(self) -> tuple[float, int]:
        """The sd of a log time from process to process, pooled over the ways, and its degrees of freedom."""
        repeated = [logs for logs in map(self._logs, self.ways) if len(logs) > 1]
        freedom = sum(len(logs) - 1 for logs in repeated)
        squares = sum((len(logs) - 1) * statistics.variance(logs) for logs in repeated)
        return math.sqrt(squares / max(freedom, 1)), freedom


def _t(freedom: int) -> float:
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2))


@dataclass(frozen=True)
class Ways(Sequence[WayResult]):
    """The result of a race: its ways, the soonest for repeated fits first, and the dropped ones last."""

    entered: Sequence[WayResult]
    problem: str
    cores: int
    ess: int
    is_complete: bool = True  # otherwise it was interrupted
    shared_cores: bool = False  # whether other work lengthened any of its times
    shared: Sequence[str] = ()  # if any, the ways were judged on these quantities alone

    def standings(self, wait: str) -> Standings:
        return Standings(self.entered, wait)

    def __getitem__(self, place: int) -> WayResult:  # type: ignore[override]
        ranked = self.standings("repeat").ranked
        return [*ranked, *(each for each in self.entered if each not in ranked)][place]

    def __len__(self) -> int:
        return len(self.entered)
