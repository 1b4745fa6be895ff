"""What every workload answers. The defaults are those of one whose rounds are chains."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pplbench.checks import quality
from pplbench.checks.quality import Thresholds
from pplbench.core.algorithms import WITHOUT_ALGORITHM
from pplbench.core.cell import Cell
from pplbench.core.failure import Failure
from pplbench.core.fit import Fit
from pplbench.core.reference import LogLikelihood, Reference
from pplbench.core.settings import Settings
from pplbench.core.split import Arrays
from pplbench.metrics import scorer, shared_core, time_to_ess
from pplbench.metrics.launch import ChainFigures, Launch
from pplbench.metrics.metric import Metric, Source
from pplbench.metrics.score import Result, Score
from pplbench.metrics.scoring import Scoring
from pplbench.metrics.table import ROWS
from pplbench.metrics.time_to_ess import FitTimes, Timings
from pplbench.ppls.spec import PPL, Choices, Program
from pplbench.runner.execution import Execution
from pplbench.runner.session import Session, Task

QUALITY = ("rhat_max", "pll", "accuracy_sds")  # the last columns of a workload with draws


@dataclass(frozen=True)
class Workload:
    name: str
    times: str  # in words, for users
    caption: str  # what one row of its table is
    session: type[Session]  # runs its rounds
    sources: frozenset[Source]
    columns: tuple[str, ...]  # of a table in the terminal or a comment
    page_columns: tuple[str, ...]

    @cached_property
    def metrics(self) -> list[Metric]:
        return [each for each in ROWS if each.source in self.sources]

    @property
    def has_algorithm(self) -> bool:
        return self.name not in WITHOUT_ALGORITHM

    @property
    def has_draws(self) -> bool:
        return Source.DRAWS in self.sources

    @property
    def times_each_chain(self) -> bool:
        return Source.CHAINS in self.sources

    def file(self, ppl: PPL, algorithm: str) -> Path | None:
        """What the PPL needs for it, beside its adapter."""
        return None

    def packages(self, ppl: PPL, algorithm: str) -> Sequence[str]:
        """Those that only its file needs."""
        return ()

    def choices(self, ppl: PPL, like: str, parameters: int) -> Choices:
        """The PPL's own settings under a stock algorithm, for a model with so many parameters."""
        return ppl.own_settings(like, parameters) if ppl.own_settings else {}

    def why_unsupported(self, ppl: PPL, cell: Cell) -> str | None:
        return None if cell.algorithm in ppl.offered else ppl.why_not_offered(cell.algorithm)

    def why_not_executed(self, settings: Settings) -> str | None:
        return None

    def taken_from(self, program: Program) -> dict[str, float | str]:
        """Those of a script's settings that bear on its rounds."""
        of_calls = ("chain_method", "compilation", "cores")
        return {name: value for name, value in program.settings.items() if name not in of_calls}

    def why_not_as_written(self, program: Program, cell: Cell, settings: Settings) -> str | None:
        """For a user's function that samples by itself."""
        return None

    def rounds(self, settings: Settings) -> int:
        """How many a cell has."""
        return settings.chains

    def round_seconds(self, fit: Fit) -> list[float]:
        """What pytest-benchmark's statistics are of."""
        return [chain.wall_s or 0.0 for chain in fit.chains]

    def typical_round_s(self, fit: Fit) -> float:
        return statistics.median(chain.cpu_s or chain.wall_s or 0 for chain in fit.chains)

    def fit_times(self, timings: Timings, warmup: int, draws: int) -> FitTimes:
        return time_to_ess.of_chains(timings.chains, timings.compile_s, warmup, draws)

    def one_fit(self, cold: bool) -> Sequence[str]:
        """The metrics that add up to the time of one fit of an approximation."""
        return ("compile_s", "run_s") if cold else ("run_s",)

    def stretch(self, launch: Launch, compiling: ChainFigures, cold: bool, hidden_sleep_s: float) -> float:
        """The factor by which other work lengthened its repeats or, if `cold`, its first fit."""
        of_chains = shared_core.stretch(launch.chains, hidden_sleep_s)
        return max(of_chains, shared_core.stretch([compiling] if cold else []))

    def scoring(
        self,
        fit: Fit,
        log_likelihood: Callable[[Arrays], LogLikelihood] | None,
        settings: Settings,
        reference: Reference | None = None,
    ) -> Scoring:
        approximate, warmup = settings.kind.is_approximation, settings.warmup
        return Scoring(fit, self.fit_times, log_likelihood, approximate, reference, warmup, settings.ess)

    def score(self, scoring: Scoring) -> Score:
        return scorer.score(scoring, self.metrics)

    def check_program(self, task: Task, execution: Execution) -> None:
        """Before anything is timed. Raises CellError."""

    def judge(
        self, result: Result, thresholds: Thresholds, score: Callable[[Fit, Settings], Result]
    ) -> list[Failure]:
        """`score` takes further chains of the same cell."""
        return quality.judge(result, thresholds) if self.has_draws else []
