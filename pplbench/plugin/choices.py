"""What the user chose for this run, checked."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pytest

from pplbench.catalogue import Catalogue
from pplbench.checks.quality import Thresholds
from pplbench.comparison.options import LAUNCHES, GateOptions
from pplbench.core import validation
from pplbench.core.algorithms import COMMON_ALGORITHMS, KINDS, STOCK_ALGORITHMS, WITHOUT_ALGORITHM
from pplbench.core.case import Case
from pplbench.core.cell import DEFAULT_WORKLOAD, Cell, algorithms_under, model_of, ppl_of
from pplbench.core.errors import CellError, InputError, require_known
from pplbench.core.limits import Limits
from pplbench.core.settings import Settings, parse_settings
from pplbench.measure.installations import INSTALLED, Installations
from pplbench.measure.options import TIMEOUT_S, MeasureOptions, usual_references
from pplbench.metrics.table import Tolerances
from pplbench.plugin import flags, problem_options, shards
from pplbench.plugin.cell_names import PartialCell
from pplbench.ppls.spec import PPL
from pplbench.registration import registered
from pplbench.workloads import WORKLOADS

OF_SPECIALISTS = STOCK_ALGORITHMS.keys() - COMMON_ALGORITHMS
NEED_THE_RECORD = (
    "--ppl-report",
    "--benchmark-json",
    "--benchmark-save",
    "--benchmark-autosave",
    "--benchmark-compare-fail",
)

L = TypeVar("L", bound=Limits)


@dataclass(frozen=True)
class RunChoices:
    catalogue: Catalogue
    installations: Installations
    measurer: MeasureOptions
    gate: GateOptions
    labels: tuple[str, ...]  # PPL or PPL.PROGRAM; for these four, empty means all
    instances: tuple[str, ...]
    algorithms: tuple[str, ...]
    workloads: tuple[str, ...]
    source: problem_options.ChosenProblems
    settings: Mapping[tuple[str, str], Mapping[str, float | str]]  # by PPL and algorithm
    seeds: tuple[int, ...]
    save_draws: Path | None
    report: Path | None
    shard: tuple[int, int] | None
    durations: Path | None
    resume: bool
    make_references: bool
    ini_limits: Mapping[str, Mapping[str, float | None]]  # by kind
    given_limits: Mapping[str, Mapping[str, float | None]]
    comparing: bool

    @classmethod
    def read(cls, config: pytest.Config) -> RunChoices:
        try:
            return cls._read(config, registered())
        except (InputError, CellError) as error:
            raise pytest.UsageError(f"pplbench: {error}") from None

    @classmethod
    def _read(cls, config: pytest.Config, catalogue: Catalogue) -> RunChoices:
        option, here = config.option, config.invocation_params.dir
        flags.refuse_repeats(config)
        _require_timings(config)
        kinds: tuple[type[Limits], ...] = (Thresholds, Tolerances)
        algorithms = _names("algorithm", option.ppl_algorithm, catalogue.algorithms)
        workloads = _names("workload", option.ppl_workload, WORKLOADS)
        candidates = _specs("--ppl-candidate", option.ppl_candidate, catalogue)
        pythons, julia = option.ppl_python or (), (option.ppl_julia, option.ppl_julia_project)
        installations = Installations(catalogue, here, pythons, *julia, candidates)
        source = problem_options.choose(installations, option, here, algorithms)
        labels = _names("PPL", option.ppl, source.labels or catalogue.labels())
        return cls(
            catalogue=catalogue,
            installations=installations,
            measurer=_measure_options(option, here, labels or source.labels, algorithms, workloads),
            gate=_gate_options(option, catalogue, candidates),
            labels=labels,
            instances=source.instances,
            algorithms=algorithms,
            workloads=workloads,
            source=source,
            settings=_settings(flags.split(option.ppl_setting), catalogue),
            seeds=_seeds(option.ppl_seed),
            save_draws=_path(here, option.ppl_save_draws),
            report=_path(here, option.ppl_report),
            shard=None if option.ppl_shard is None else shards.parse(option.ppl_shard),
            durations=_path(here, option.ppl_durations),
            resume=bool(option.ppl_resume),
            make_references=bool(option.ppl_make_references),
            ini_limits={
                each.kind: each.parse(flags.split(config.getini(f"ppl_{each.kind}s"))) for each in kinds
            },
            given_limits={
                each.kind: each.parse(flags.split(config.getoption(f"ppl_{each.kind}"))) for each in kinds
            },
            comparing=_comparing(config),
        )

    def selects(self, known: PartialCell) -> bool:
        """Whether the options may select a test. What is not known until it runs counts as selected."""
        only_additions = self.measurer.conformance and not (self.instances or self.labels or self.algorithms)
        if only_additions and known.cell and not self.catalogue.involves_addition(known.cell):
            return False
        problem, label, algorithm, workload = known
        wanted = (
            (self.instances, {problem, problem and model_of(problem)}),
            (self.labels, {label, known.ppl}),
            # For a cell that runs no algorithm, naming its workload is enough.
            (() if workload in WITHOUT_ALGORITHM and self.workloads else self.algorithms, {algorithm}),
            (self.workloads, {workload}),
        )
        return all(not chosen or None in names or not names.isdisjoint(chosen) for chosen, names in wanted)

    def selects_cell(self, cell: Cell) -> bool:
        return self.selects(PartialCell(cell.problem, cell.label, cell.algorithm, cell.workload))

    def algorithms_of(self, instance: str, cases: Mapping[str, Case], ppl: PPL, workload: str) -> list[str]:
        """Those of the tier. An instance or algorithm that is asked for by name runs in either tier.

        A named workload also runs wherever `chain` does on a named instance; without an algorithm, on any.
        Unless it is named, it leaves its tier only on an instance that has no `chain` cells.
        """
        return self.worth_listing(
            ppl, self._declared_for(instance, cases[instance], ppl, workload), model_of(instance)
        )

    def worth_listing(self, ppl: PPL, algorithms: Sequence[str], model: str | None = None) -> list[str]:
        """Those that get a cell in this PPL. One that it lacks gets one only if a user would miss it."""
        is_named = ppl.name in map(ppl_of, self.labels) or model in self.catalogue.user_problems
        if ppl.is_specialist and not is_named:
            is_wanted = self.measurer.tier == "full" or not set(self.algorithms).isdisjoint(OF_SPECIALISTS)
            return [name for name in algorithms if name in ppl.offered and is_wanted]
        absent = STOCK_ALGORITHMS.keys() - {
            *ppl.offered,
            *ppl.lacking,
            *(self.algorithms if is_named else ()),
        }
        return [name for name in algorithms if name not in absent]

    def _declared_for(self, instance: str, case: Case, ppl: PPL, workload: str) -> list[str]:
        is_named = workload in self.workloads
        if workload in WITHOUT_ALGORITHM:
            listed = (workload, *([DEFAULT_WORKLOAD] if is_named else []))
            in_tier = any(algorithms_under(each, self._of_tier(case), ppl.name) for each in listed)
            return [workload] if in_tier or (is_named and instance in self.instances) else []

        def under_workload(activities: Sequence[str]) -> list[str]:
            listed = (*([DEFAULT_WORKLOAD] if is_named and instance in self.instances else []), workload)
            return ppl.with_added(
                [name for each in listed for name in algorithms_under(each, activities, ppl.name)],
                self.algorithms,
            )

        tier = under_workload(self._of_tier(case))
        declared = under_workload([*case.full, *case.quick])
        has_chains = bool(algorithms_under(DEFAULT_WORKLOAD, [*case.full, *case.quick]))
        if has_chains and workload not in (DEFAULT_WORKLOAD, *self.workloads):
            return tier
        if instance in self.instances and (self.algorithms or not tier):
            return declared
        return [name for name in declared if name in tier or (tier and name in self.algorithms)]

    def _of_tier(self, case: Case) -> Sequence[str]:
        return case.quick if self.measurer.tier == "quick" else case.full

    def limits(
        self, defaults: L, item: pytest.Item | pytest.Session, declared: Mapping[str, float | None]
    ) -> L:
        """Each overrides the one before: ini file, case, markers from outer to inner, command line."""
        limits = defaults.updated(self.ini_limits[defaults.kind]).updated(declared)
        for marker in reversed(list(item.iter_markers(f"ppl_{defaults.kind}s"))):
            if marker.args:
                raise InputError(f"{marker.name} takes keywords only, such as {next(iter(limits))}=...")
            limits = limits.updated(marker.kwargs)
        return limits.updated(self.given_limits[defaults.kind])


def _path(here: Path, text: str | None) -> Path | None:
    return here / Path(text).expanduser() if text else None


def _seeds(text: str | None) -> tuple[int, ...]:
    numbers = map(validation.number_or_word, ["0"] if text is None else flags.names([text]))
    return tuple(dict.fromkeys(validation.whole_number("--ppl-seed", each, minimum=0) for each in numbers))


def _require_timings(config: pytest.Config) -> None:
    if not config.option.benchmark_disable or config.option.benchmark_enable:
        return
    for flag in NEED_THE_RECORD:
        if config.getoption(flag, None):
            raise InputError(f"{flag} needs the record, which --benchmark-disable switches off")


def _comparing(config: pytest.Config) -> bool:
    stored = bool(config.getoption("benchmark_compare", None))
    if config.getoption("benchmark_compare_fail", None) and not stored:
        raise InputError("--benchmark-compare-fail needs --benchmark-compare")
    side_by_side = bool(config.option.ppl_against or config.option.ppl_candidate)
    if config.option.ppl_require_baseline and not (stored or side_by_side):
        raise InputError("--ppl-require-baseline needs --benchmark-compare or --ppl-against")
    return stored or side_by_side


def _measure_options(
    option: Namespace,
    here: Path,
    labels: tuple[str, ...],
    algorithms: tuple[str, ...],
    workloads: tuple[str, ...],
) -> MeasureOptions:
    tier, timeout_s = option.ppl_tier or "quick", option.ppl_timeout
    if timeout_s is None:
        timeout_s = TIMEOUT_S["full" if option.ppl_make_references else tier]
    memory_mb = (
        None if option.ppl_memory is None else validation.positive_number("--ppl-memory", option.ppl_memory)
    )
    return MeasureOptions(
        tier=tier,
        timeout_s=validation.positive_number("--ppl-timeout", timeout_s),
        memory_mb=memory_mb,
        keep_builds=tier != "full" or bool(option.ppl_make_references),
        references=_path(here, option.ppl_references) or usual_references(),
        conformance=bool(option.ppl_conformance),
        run_slow=bool(option.ppl_slow),
        required_ppls=tuple(dict.fromkeys(map(ppl_of, labels))),
        required_algorithms=algorithms,
        required_workloads=workloads,
    )


def _gate_options(option: Namespace, catalogue: Catalogue, candidates: Iterable[str]) -> GateOptions:
    launches = LAUNCHES if option.ppl_launches is None else option.ppl_launches
    return GateOptions(
        against=dict.fromkeys(candidates, INSTALLED) | _specs("--ppl-against", option.ppl_against, catalogue),
        launches=validation.whole_number("--ppl-launches", launches, minimum=2),
        accept=tuple(flags.split(option.ppl_accept)),
        warn_only=bool(option.ppl_warn_only),
        rebuild=not option.ppl_no_rebuild,
        require_baseline=bool(option.ppl_require_baseline),
    )


def _specs(flag: str, entries: Iterable[str] | None, catalogue: Catalogue) -> dict[str, str]:
    specs = {}
    for entry in entries or ():
        name, _, spec = (part.strip() for part in entry.partition("="))
        if not spec or spec.startswith("="):
            raise InputError(f"{flag} takes PPL=SPEC, such as numpyro=numpyro==0.19.0, not {entry!r}")
        specs[catalogue.ppl(name).name] = spec
    return specs


def _settings(entries: Iterable[str], catalogue: Catalogue) -> dict[tuple[str, str], dict[str, float | str]]:
    """By PPL and algorithm. A setting goes to each that reads it, or to the algorithm that it names."""
    algorithms = (*catalogue.algorithms, *WITHOUT_ALGORITHM)
    chosen: dict[tuple[str, str], dict[str, float | str]] = {}
    for key, value in parse_settings(entries).items():
        scope, dot, name = key.rpartition(".")
        if dot:
            require_known("algorithm", scope, algorithms)
        known = []
        for algorithm in [scope] if dot else algorithms:
            like = catalogue.like(algorithm)
            for ppl in catalogue.ppls.values():
                added_settings = added.settings if (added := ppl.added(algorithm)) else {}
                offers = (each.choices(ppl, like, 1) for each in WORKLOADS.values())  # size only orders them
                choices = {name: values for offer in offers for name, values in offer.items()}
                known += (reads := [*KINDS[like].settings, *added_settings, *choices])
                if name in reads:
                    Settings.of(like, "quick", {name: value}, added_settings, choices)
                    chosen.setdefault((ppl.name, algorithm), {})[name] = value
        require_known("setting", name, dict.fromkeys(known))
    return chosen


def _names(kind: str, entries: list[str] | None, known: Iterable[str]) -> tuple[str, ...]:
    names = flags.names(entries)
    for name in names:
        require_known(kind, name, known)
    return tuple(names)
