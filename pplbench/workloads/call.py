"""The `call` workload: the PPL's own entry point, as a user calls it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pplbench.checks.quality import Thresholds
from pplbench.core.cell import Cell
from pplbench.core.errors import CellError
from pplbench.core.failure import Failure
from pplbench.core.files import has_files
from pplbench.core.fit import Call, Chain, Fit, ShortCall
from pplbench.core.settings import Settings
from pplbench.core.split import Arrays
from pplbench.metrics import shared_core, time_to_ess
from pplbench.metrics.launch import ChainFigures, Launch
from pplbench.metrics.metric import Source
from pplbench.metrics.score import Result
from pplbench.metrics.time_to_ess import FitTimes, Timings
from pplbench.ppls.spec import PPL, Choices, Program
from pplbench.runner.process import Child
from pplbench.runner.session import Build, Session, Task, write_job
from pplbench.workloads import repeated_calls
from pplbench.workloads.base import QUALITY, Workload

REPEATS = 3  # after the first call; the fewest whose median one stray value cannot move
SHORTER, FEWEST_DRAWS = 10, 4  # of a short call
WAITS = ("first_call_s", "warm_call_s", "repeat_call_s")
COSTS = (*WAITS, "seconds_to_ess", "compilations_per_call", "rss_growth_mb_per_call")
COLUMNS = (*COSTS, "ess_bulk_min", "ess_tail_min", *QUALITY)


class CallSession(Session):
    """Each round is one call of the PPL's entry point. The first also defines the model."""

    starts_cold = True
    round_name = "call"

    def __init__(self, child: Child, task: Task, build: Build | None) -> None:
        super().__init__(child, task, build)
        self._calls: list[Call] = []
        self._drawn: list[list[Chain]] = []  # by call

    @staticmethod
    def load(child: Child, task: Task) -> float:
        return child.load(adapter=task.workload_file)

    def compile(self) -> None:
        """Nothing is compiled beforehand."""

    def log_density(self, points: Sequence[Arrays]) -> list[float]:
        self.child.load()  # the adapter, which the calls did without
        return super().log_density(points)

    def run(self, seed: int, stage: str) -> None:
        settings = self.task.settings
        reply = self._timed(stage, do="call", seed=seed, job_file=self._job_file)
        self._import_s += reply.pop("import_s", 0)
        draws, diverging = reply.pop("draws"), reply.pop("diverging")
        count = 1 if settings.kind.is_approximation else settings.chains
        for name, values in draws.items():
            if len(values) != count:
                raise CellError(f"{stage} returned {len(values)} chains of {name}, not {count}")
        chains = [
            Chain(
                seed=seed + index,
                wall_s=None,
                cpu_s=None,
                gradients=None,
                warmup_gradients=None,
                warmup_s=None,
                diverging=None if diverging is None else diverging[index],
                draws=self._checked({name: values[index] for name, values in draws.items()}, stage),
            )
            for index in range(count)
        ]
        if self._drawn:
            repeated_calls.require_new_draws(chains, self._drawn, stage)
        self._drawn.append(chains)
        self._calls.append(Call(seed=seed, rss_mb=self.child.rss_mb, **reply))

    def finish(self, yardstick_s: float | None) -> Fit:
        """Its chains are the earliest: for MCMC, those of the first call."""
        chains = [chain for call in self._drawn for chain in call][: self.task.settings.chains]
        return replace(self._fit(chains, yardstick_s), calls=tuple(self._calls))

    def completed(self, fit: Fit) -> Fit:
        return replace(
            self._with_later_chains(fit), short_call=self._short_call(), warm_call_s=self._warm_call().wall_s
        )

    def _with_later_chains(self, fit: Fit) -> Fit:
        chains = [chain for call in self._drawn for chain in call]
        return replace(fit, later_chains=tuple(chains[len(fit.chains) :]))

    def _warm_call(self) -> Call:
        """The first call again, in a new process. If the PPL kept nothing on disk, it would be the same."""
        if not has_files(self.child.caches):
            return self._calls[0]
        with self.child.successor() as child:
            session = CallSession(child, self.task, self.build)
            session.run(self._calls[0].seed, "a call with warm caches")
        return session._calls[0]

    def _short_call(self) -> ShortCall | None:
        """No PPL's entry point says how much of its time is sampling, so a call with fewer draws shows it."""
        settings = self.task.settings
        draws = max(settings.draws // SHORTER, FEWEST_DRAWS)
        is_whole_fit = self.task.script and self.task.function  # which chooses its own draws
        if is_whole_fit or settings.kind.is_approximation or 2 * draws > settings.draws:
            return None
        task = replace(self.task, settings=replace(settings, draws=draws))
        job_file = write_job(self.child, task, self._build_folder, "short-job")
        ask = partial(self.child.ask, "a short call", do="call", seed=self._calls[-1].seed, job_file=job_file)
        reply = ask()
        # The first may have had to compile for its new length. JAX counts a hit in its cache as compiling.
        last = self._calls[-1]
        usual = 0 if settings.compilation == "cached" else last.compilations or 0
        if (reply["compilations"] or 0) > usual or reply["wall_s"] > last.wall_s:
            reply = ask()
        return ShortCall(draws, reply["wall_s"], reply["queued_s"])


class CallWorkload(Workload):
    def file(self, ppl: PPL, algorithm: str) -> Path | None:
        added = ppl.added(algorithm)
        return added.call if added else ppl.call

    def packages(self, ppl: PPL, algorithm: str) -> Sequence[str]:
        return () if ppl.added(algorithm) else ppl.call_packages

    def choices(self, ppl: PPL, like: str, parameters: int) -> Choices:
        return {**super().choices(ppl, like, parameters), **ppl.call_settings}

    def why_unsupported(self, ppl: PPL, cell: Cell) -> str | None:
        reason = super().why_unsupported(ppl, cell) or ppl.why_not.get(cell.activity)
        if reason or self.file(ppl, cell.algorithm):
            return reason
        return f"{ppl.name}'s {cell.algorithm} has no file for the call workload"

    def taken_from(self, program: Program) -> dict[str, float | str]:
        return dict(program.settings)

    def why_not_as_written(self, program: Program, cell: Cell, settings: Settings) -> str | None:
        wanted = {**vars(settings), **settings.own, "algorithm": cell.algorithm}
        for name, value in program.settings.items() if program.samples_by_itself else ():
            if wanted.get(name, value) != value:
                return f"{program.function} is timed as it is written, with {name}={value}"
        return None

    def rounds(self, settings: Settings) -> int:
        """An approximation's call is a single fit, so it needs a call for each of its chains."""
        return max(1 + REPEATS, settings.chains if settings.kind.is_approximation else 0)

    def round_seconds(self, fit: Fit) -> list[float]:
        return [call.wall_s for call in fit.calls[1:]]

    def fit_times(self, timings: Timings, warmup: int, draws: int) -> FitTimes:
        return time_to_ess.of_calls(timings.calls, timings.short_call, warmup, draws)

    def one_fit(self, cold: bool) -> Sequence[str]:
        return ("first_call_s" if cold else "repeat_call_s",)

    def stretch(self, launch: Launch, compiling: ChainFigures, cold: bool, hidden_sleep_s: float) -> float:
        calls = launch.calls[:1] if cold else launch.repeats
        return shared_core.stretch(calls, hidden_sleep_s * len(launch.chains))

    def judge(
        self, result: Result, thresholds: Thresholds, score: Callable[[Fit, Settings], Result]
    ) -> list[Failure]:
        # One chain has no r-hat, but the repeated calls together have one.
        is_alone = result.settings.chains == 1 and len(result.fit.later_chains) > 1
        of_first = thresholds.updated({"rhat_max": None}) if is_alone else thresholds
        return super().judge(result, of_first, score) or repeated_calls.judge(result, thresholds, score)


CALL = CallWorkload(
    name="call",
    times="the PPL's own entry point, as a user calls it",
    caption="The PPL's own entry point, with all the chains",
    session=CallSession,
    sources=frozenset({Source.PROCESS, Source.CALLS, Source.DRAWS}),
    columns=COLUMNS,
    page_columns=(*COLUMNS, "peak_rss_mb"),
)
