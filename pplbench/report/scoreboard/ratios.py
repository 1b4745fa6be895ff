"""From trials to each algorithm's ratios to a baseline, and their means."""

from __future__ import annotations

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pplbench.metrics.mean_ratio import MeanRatio
from pplbench.record.entry import Entry
from pplbench.report.scoreboard import trials
from pplbench.report.scoreboard.trials import Trial

# Each metric, with its label.
SCORED = {
    "ess_per_gradient": "ESS per gradient",
    "ess_per_s": "ESS per second",
    "s_per_gradient": "time per gradient",
}
PENALTY = 10
FEWEST_POSTERIORS = 3
EXTREMES = 5
USUAL_BASELINE = "stan/nuts"


class PosteriorRatio(NamedTuple):
    posterior: str
    value: float
    failed: tuple[str, ...]  # which of the two were not right with every seed


@dataclass(frozen=True)
class Standing:
    """One algorithm against one baseline."""

    algorithm: str
    baseline: str
    ratios: Mapping[str, Sequence[PosteriorRatio]]  # by metric, the smallest first

    def mean(self, metric: str, only_right: bool = False) -> MeanRatio | None:
        logs = [math.log(each.value) for each in self.ratios[metric] if not (only_right and each.failed)]
        return MeanRatio.of(logs) if logs else None

    @property
    def main_metric(self) -> str:
        """The first that both sides have."""
        return next((name for name in SCORED if self.ratios[name]), "ess_per_s")

    @property
    def posteriors(self) -> int:
        return max(map(len, self.ratios.values()))

    @property
    def both_right(self) -> int:
        return max(sum(not each.failed for each in ratios) for ratios in self.ratios.values())

    @property
    def extremes(self) -> dict[str, Sequence[PosteriorRatio]]:
        """The best and the worst in the main metric. No posterior is in both."""
        ratios = self.ratios[self.main_metric]
        half = len(ratios) // 2
        found = {"best": ratios[half:][::-1][:EXTREMES], "worst": ratios[:half][:EXTREMES]}
        return {end: each for end, each in found.items() if each}


class Scoreboard:
    def __init__(self, by_posterior: Mapping[str, Mapping[str, Sequence[Trial]]]) -> None:
        self.trials = by_posterior
        names = dict.fromkeys(name for of_one in by_posterior.values() for name in of_one)
        self.algorithms = sorted(names, key=self._as_a_baseline)  # the usual baseline first
        self._scores = {
            (metric, posterior): _scores(of_one, metric)
            for metric in SCORED
            for posterior, of_one in by_posterior.items()
        }

    @classmethod
    def of(cls, records: Sequence[trials.Record]) -> Scoreboard | None:
        """None unless enough posteriors had two algorithms or more."""
        found = trials.of_records(records)
        return cls(found) if sum(len(each) > 1 for each in found.values()) >= FEWEST_POSTERIORS else None

    def _as_a_baseline(self, algorithm: str) -> tuple[bool, bool, int]:
        return algorithm != USUAL_BASELINE, not algorithm.endswith("/nuts"), -self.right(algorithm)[1]

    def right(self, algorithm: str) -> tuple[int, int]:
        """On how many posteriors it was right with every seed, and on how many it ran."""
        tried = [of_one[algorithm] for of_one in self.trials.values() if algorithm in of_one]
        return sum(map(_is_right, tried)), len(tried)

    @cached_property
    def cells(self) -> list[Entry]:
        every = (trial for of_one in self.trials.values() for each in of_one.values() for trial in each)
        return [trial.cell for trial in every if trial.cell]

    @cached_property
    def standings(self) -> dict[str, list[Standing]]:
        """By baseline."""
        return {
            baseline: [
                Standing(name, baseline, {metric: self._ratios(name, baseline, metric) for metric in SCORED})
                for name in self.algorithms
                if name != baseline
            ]
            for baseline in self.algorithms
        }

    def _ratios(self, algorithm: str, baseline: str, metric: str) -> list[PosteriorRatio]:
        found = [
            PosteriorRatio(
                posterior,
                math.exp(scores[algorithm] - scores[baseline]),
                tuple(name for name in (algorithm, baseline) if not _is_right(of_one[name])),
            )
            for posterior, of_one in self.trials.items()
            if {algorithm, baseline} <= (scores := self._scores[metric, posterior]).keys()
        ]
        return sorted(found, key=lambda each: each.value)


def _is_right(of_seeds: Sequence[Trial]) -> bool:
    return all(trial.is_right for trial in of_seeds)


def _scores(of_one: Mapping[str, Sequence[Trial]], metric: str) -> dict[str, float]:
    """By algorithm, the mean over its seeds of the metric's logarithm on one posterior.

    A failed run's ESS cannot be trusted. So it counts as PENALTY times worse than the worst right run, or as
    its own figure if that is worse still. Where no run was right, all tie. A gradient's time is as measured.
    """
    cells = [trial.cell for each in of_one.values() for trial in each if trial.cell]
    if metric != "ess_per_gradient" and len({cell.hardware for cell in cells}) > 1:
        return {}
    if metric != "ess_per_s":
        of_one = {
            name: each
            for name, each in of_one.items()
            if all(trial.cell.metrics["gradients"] for trial in each if trial.cell)
        }
    right = [each.figure(metric) for seeds in of_one.values() for each in seeds if each.is_right]
    worst_right = min(filter(None, right), default=None)

    def score(trial: Trial) -> float | None:
        if trial.is_right or metric == "s_per_gradient":
            return trial.figure(metric)
        return min(trial.figure(metric) or math.inf, worst_right / PENALTY) if worst_right else 1.0

    logs = {name: [*map(math.log, filter(None, map(score, each)))] for name, each in of_one.items()}
    return {name: statistics.fmean(each) for name, each in logs.items() if each}
