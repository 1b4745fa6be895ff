"""The `chain` workload: the sampler alone, compiled beforehand."""

from dataclasses import replace

from pplbench.core.cell import DEFAULT_WORKLOAD
from pplbench.core.fit import Chain, Fit
from pplbench.core.settings import Settings
from pplbench.metrics.metric import Source
from pplbench.runner.process import Child
from pplbench.runner.session import Build, Session, Task, write
from pplbench.workloads.base import QUALITY, Workload

COSTS = ("compile_s", "run_s", "ess_per_s", "seconds_to_ess")


class ChainSession(Session):
    """Each round is one chain of a sampler that was compiled beforehand."""

    starts_cold = False
    round_name = "chain"

    def __init__(self, child: Child, task: Task, build: Build | None) -> None:
        super().__init__(child, task, build)
        self._chains: list[Chain] = []

    @staticmethod
    def load(child: Child, task: Task) -> float:
        return child.load(task.sampler)

    def compile(self) -> None:
        self._prepare("prepare")

    def _prepare(self, request: str) -> None:
        reply = self.child.ask("compilation", do=request, job_file=self._job_file)
        self._import_s += reply.pop("import_s", 0)
        self._prepared = reply

    def saved_sampler(self) -> bytes | None:
        if self.child.interpreter.ppl.language != "python":
            return None
        file = self.child.scratch / "sampler.message"
        self.child.ask("saving the sampler", do="save_sampler", file=str(file))
        return file.read_bytes() if file.exists() else None

    def chain(self, seed: int, stage: str = "a chain") -> Chain:
        start_file = write(self.child, "start", self.task.sent(self.task.start(seed)))
        chain = Chain(**self._timed(stage, do="chain", seed=seed, start_file=start_file))
        settings = self.task.settings
        if chain.gradients is None and settings.variational and not self.task.sampler:  # the PPL's own ADVI
            chain = replace(chain, gradients=settings.iterations * settings.elbo_samples)
        return replace(chain, draws=self._checked(chain.draws, stage))

    def run(self, seed: int, stage: str) -> None:
        self._chains.append(self.chain(seed, stage))

    def finish(self, yardstick_s: float | None) -> Fit:
        """Of the chains since the last fit."""
        fit, build, prepared = self._fit(self._chains, yardstick_s), self.build, self._prepared
        self._chains = []
        if build is None or self.task.settings.runtime:
            wall_s, cpu_s, queued_s = map(prepared.get, ("wall_s", "cpu_s", "queued_s"))
            return replace(fit, compile_s=wall_s, compile_cpu_s=cpu_s, compile_queued_s=queued_s)
        return replace(
            fit,
            import_s=fit.import_s + prepared["wall_s"],  # loading a build is importing
            compile_s=build.seconds,
            compile_cpu_s=build.cpu_s,
            compile_queued_s=build.queued_s,
            build=build.state,
            build_peak_rss_mb=build.peak_rss_mb,
        )


class ChainWorkload(Workload):
    def why_not_executed(self, settings: Settings) -> str | None:
        if "chain_method" in settings.execution:
            return "a chain cell times one chain at a time; chain_method needs the call workload"
        if "compilation" in settings.execution:
            return "the setting compilation needs the call workload"
        return None


CHAIN = ChainWorkload(
    name=DEFAULT_WORKLOAD,
    times="the sampler alone, compiled beforehand",
    caption="One chain of the sampler alone",
    session=ChainSession,
    sources=frozenset({Source.PROCESS, Source.COMPILATION, Source.GRADIENTS, Source.CHAINS, Source.DRAWS}),
    columns=(*COSTS, *QUALITY),
    page_columns=(*COSTS, "s_per_gradient", *QUALITY, "peak_rss_mb"),
)
