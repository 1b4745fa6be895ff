"""A timed cell's entry, which is its `extra_info` in pytest-benchmark's JSON. docs/record.md has each key."""

from typing import Any

from msgspec import Struct, field

from pplbench.checks.outcome import FAILED, judges_approximation
from pplbench.core.cell import Cell
from pplbench.core.comparison import Comparison, NotCompared
from pplbench.core.failure import OF_COMPARISON, Failure
from pplbench.core.fit import Call, Gpu, ShortCall, hardware_with
from pplbench.core.settings import Settings
from pplbench.core.software import Package
from pplbench.metrics import shared_core, time_to_ess
from pplbench.metrics.error_curve import ErrorCurve
from pplbench.metrics.launch import ChainFigures, Launch
from pplbench.metrics.score import Curve
from pplbench.record.entry_parts import (
    BandPoints,
    DataSource,
    Legend,
    Machine,
    Marginal,
    Number,
    ReferenceSummary,
)
from pplbench.workloads import workload_of
from pplbench.workloads.base import Workload

WAYS = ("runtime", "chain_method", "metric")  # the settings that a cell's label always shows


class Entry(Struct, kw_only=True):
    """A field with a default is one that some records lack. migrations.py fills in what it can."""

    name: str = field(name="cell")
    tier: str
    fingerprint: str
    is_approximation: bool | None = field(default=None, name="approximation")
    is_biased: bool = field(default=False, name="biased")
    sampler_hash: str | None = None
    instance: DataSource
    settings: dict[str, int | float | str]
    wanted_ess: int | None = None
    versions: dict[str, str]
    software: dict[str, Package]
    toolchain: dict[str, str] | None = None
    environment: str | None = None
    machine: Machine | None = None
    core: int | None = None
    gpu: Gpu | None = None
    build: str
    resumed: bool = False
    legend: Legend | None = None

    outcome: str
    failures: list[Failure]
    expected_failure: str | None
    thresholds: dict[str, Number] = {}
    reference: ReferenceSummary | None
    # In the file, the metrics are keys of the entry itself, and a comparison has a form of its own.
    metrics: dict[str, Number] = field(default={}, name="(metrics)")
    any_comparison: Any = field(name="comparison")
    is_accepted: bool = field(default=False, name="accepted")

    standard_errors: dict[str, Number]
    custom: dict[str, Number]
    counts_start_gradients: bool = False
    chains: list[ChainFigures]
    calls: list[Call] = []
    short_call: ShortCall | None = None
    compile_cpu_s: Number = None
    compile_queued_s: Number = None
    yardstick_s: Number = None
    pll_curve: Curve | None
    error_curve: ErrorCurve | None = None
    posterior: dict[str, Marginal]
    band: BandPoints | None

    # These two are not written.
    test: str = field(default="", name="(test)")
    variant: str = field(default="", name="(variant)")  # the settings that tell it from a namesake

    @property
    def comparison(self) -> Comparison | NotCompared | None:
        comparison: Comparison | NotCompared | None = self.any_comparison
        return comparison

    @property
    def key(self) -> Cell:
        return Cell.parse(self.name)

    @property
    def workload(self) -> Workload:
        return workload_of(self.key)

    @property
    def passed(self) -> bool:
        """Whether it failed nothing. `verdict` also tells whether any check applied."""
        return self.outcome != FAILED

    @property
    def unjudged(self) -> bool:
        return (
            bool(self.is_approximation)
            and self.has_right_answer
            and not judges_approximation(self.reference is not None, self.metrics, self.thresholds)
        )

    @property
    def verdict(self) -> str:
        return "expected failure" if self.expected_failure and not self.passed else self.outcome

    @property
    def reason(self) -> str:
        return "\n".join(filter(None, [self.expected_failure, *(each.message for each in self.failures)]))

    @property
    def hardware(self) -> str:
        assert self.machine is not None
        return hardware_with(self.gpu, self.machine.hardware)

    @property
    def has_right_answer(self) -> bool:
        """Whether it passed every check of its own result. It may still have regressed."""
        return all(failure.check in OF_COMPARISON for failure in self.failures)

    @property
    def contender(self) -> str:
        ways = [self.settings[name] for name in WAYS if name in self.settings and name not in self.variant]
        ways = [each for each in ways if each != self.key.algorithm]
        usual = ", ".join(map(str, [f"{self.key.label} {self.key.activity}", *ways]))
        return ", ".join(filter(None, [(self.legend and self.legend.name) or usual, self.variant]))

    @property
    def conditions(self) -> str:
        """In words, its cores, device, precision and wanted ESS, if unusual. Only equals are ranked."""
        cores = f"{self.settings['cores']} cores" if "cores" in self.settings else None
        gpu = "GPU" if self.settings.get("device") == "gpu" else None
        ess = f"ESS {self.wanted_ess:,}" if self.wanted_ess not in (None, Settings.ess) else None
        return ", ".join(str(each) for each in (cores, gpu, self.settings.get("precision"), ess) if each)

    @property
    def agreement_p(self) -> float | None:
        """How often its draws may differ from another cell's by chance. None if they are not compared."""
        is_exact = self.posterior and not (self.is_approximation or self.is_biased)
        return self.thresholds.get("accuracy_p_min") if is_exact and self.has_right_answer else None

    @property
    def compile_s(self) -> float | None:
        return self.metrics["compile_s"]

    @property
    def launch(self) -> Launch:
        chains, name = self.chains, self.workload.name
        return Launch(chains, self.compile_cpu_s, self.metrics, self.yardstick_s, self.calls, name)

    def stretch(self, cold: bool) -> float:
        """The factor by which other work lengthened its repeats or, if `cold`, its first fit."""
        compiling = ChainFigures(0, self.compile_s, self.compile_cpu_s, queued_s=self.compile_queued_s)
        hidden_s = shared_core.HIDDEN_SLEEP_S.get(self.key.ppl, 0)
        return self.workload.stretch(self.launch, compiling, cold, hidden_s)

    @property
    def queued(self) -> bool:
        """Whether it shared its core at any stage."""
        return self.stretch(cold=True) > 1 or self.stretch(cold=False) > 1

    @property
    def falls_short_of_ess(self) -> bool:
        """Whether its time to ESS is extrapolated."""
        sizes = [self.metrics[name] for name in time_to_ess.ESS_METRICS]
        return any(size is not None and size < (self.wanted_ess or 0) for size in sizes)
