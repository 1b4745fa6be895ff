"""What the user chose for this run, checked."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pytest

from pplbench import models, ppls
from pplbench.core import checks
from pplbench.core.case import Case
from pplbench.core.cell import Cell
from pplbench.core.errors import InputError, require_known
from pplbench.core.settings import Settings
from pplbench.gates.limits import Limits
from pplbench.gates.thresholds import Thresholds
from pplbench.gates.tolerances import Tolerances
from pplbench.plugin import options
from pplbench.ppls.spec import PPL
from pplbench.runner import discovery, managed
from pplbench.workflow import extensions, shards

TIMEOUT_S = {"quick": 900.0, "full": 7200.0}
LAUNCHES = 8

L = TypeVar("L", bound=Limits)


@dataclass(frozen=True)
class Choices:
    labels: tuple[str, ...]  # PPL or PPL.PROGRAM; for these three, empty means all
    instances: tuple[str, ...]
    algorithms: tuple[str, ...]
    data: list[str]  # what --ppl-data read
    settings: Mapping[str, Mapping[str, float]]  # by algorithm
    tier: str
    seed: int
    given: discovery.Given
    timeout_s: float
    memory_mb: float | None
    save_draws: Path | None
    report: Path | None
    shard: tuple[int, int] | None
    durations: Path | None
    slow: bool
    resume: bool
    make_references: bool
    conformance: bool
    references: Path
    ini_limits: Mapping[str, Mapping[str, float | None]]  # by kind
    given_limits: Mapping[str, Mapping[str, float | None]]
    comparing: bool
    against: Mapping[str, str]
    launches: int
    accept: tuple[str, ...]
    warn_only: bool
    rebuild: bool
    require_baseline: bool

    @classmethod
    def read(cls, config: pytest.Config) -> Choices:
        try:
            extensions.load_installed()
            return cls._read(config)
        except InputError as error:
            raise pytest.UsageError(f"pplbench: {error}") from None

    @classmethod
    def _read(cls, config: pytest.Config) -> Choices:
        option, here = config.option, config.invocation_params.dir
        tier = option.ppl_tier or "quick"
        timeout_s = (
            TIMEOUT_S["full" if option.ppl_make_references else tier]
            if option.ppl_timeout is None
            else option.ppl_timeout
        )
        if option.ppl_memory is not None:
            checks.positive_number("--ppl-memory", option.ppl_memory)
        if option.ppl_report and (option.benchmark_disable and not option.benchmark_enable):
            raise InputError("--ppl-report needs the record, which --benchmark-disable switches off")
        kinds: tuple[type[Limits], ...] = (Thresholds, Tolerances)
        data: list[str] = []
        instances = _names("model", option.ppl_model, models.names(), dotted=True)
        algorithms = _names("algorithm", option.ppl_algorithm, ppls.algorithms())
        if option.ppl_data is not None:
            from pplbench.plugin import data_options

            name, data = data_options.register(option, here, instances, algorithms)
            instances = (name,)
        elif idle := [flag for flag in options.OF_DATA if config.getoption(flag) is not None]:
            raise InputError(f"{idle[0]} needs --ppl-data")
        return cls(
            labels=_names("PPL", option.ppl, ppls.labels()),
            instances=instances,
            algorithms=algorithms,
            data=data,
            settings=_settings(options.split(option.ppl_setting)),
            tier=tier,
            seed=checks.whole_number("--ppl-seed", option.ppl_seed or 0, minimum=0),
            given=discovery.Given.read(option, here),
            timeout_s=checks.positive_number("--ppl-timeout", timeout_s),
            memory_mb=option.ppl_memory,
            save_draws=_path(here, option.ppl_save_draws),
            report=_path(here, option.ppl_report),
            shard=None if option.ppl_shard is None else shards.parse(option.ppl_shard),
            durations=_path(here, option.ppl_durations),
            slow=bool(option.ppl_slow),
            resume=bool(option.ppl_resume),
            make_references=bool(option.ppl_make_references),
            conformance=bool(option.ppl_conformance),
            references=here / Path(option.ppl_references or managed.home() / "references").expanduser(),
            ini_limits={
                each.kind: each.parse(options.split(config.getini(f"ppl_{each.kind}s"))) for each in kinds
            },
            given_limits={
                each.kind: each.parse(options.split(config.getoption(f"ppl_{each.kind}"))) for each in kinds
            },
            comparing=_comparing(config),
            against=dict(map(_against, option.ppl_against or ())),
            launches=checks.whole_number(
                "--ppl-launches", LAUNCHES if option.ppl_launches is None else option.ppl_launches, minimum=2
            ),
            accept=tuple(options.split(option.ppl_accept)),
            warn_only=bool(option.ppl_warn_only),
            rebuild=not option.ppl_no_rebuild,
            require_baseline=bool(option.ppl_require_baseline),
        )

    @property
    def ppls(self) -> list[str]:
        return list(dict.fromkeys(label.partition(".")[0] for label in self.labels))

    def selects(self, instance: str | None, label: str | None, algorithm: str | None) -> bool:
        """None stands for what is not known until the test runs."""
        if self.conformance and not (self.instances or self.labels or self.algorithms):
            return not (instance and label and algorithm) or extensions.involves(
                Cell(instance, label, algorithm)
            )
        instances, labels = ({name, name and name.partition(".")[0]} for name in (instance, label))
        wanted = ((self.instances, instances), (self.labels, labels), (self.algorithms, {algorithm}))
        return all(not chosen or None in names or not names.isdisjoint(chosen) for chosen, names in wanted)

    def algorithms_of(self, instance: str, case: Case, ppl: PPL) -> list[str]:
        """Those of the tier. An instance or algorithm that is asked for by name runs in either tier."""
        tier = ppl.with_added(case.quick if self.tier == "quick" else case.full)
        declared = ppl.with_added([*case.full, *case.quick])
        if instance in self.instances and (self.algorithms or not tier):
            return declared
        return [name for name in declared if name in tier or (tier and name in self.algorithms)]

    def limits(self, defaults: L, item: pytest.Item, declared: Mapping[str, float | None]) -> L:
        """Each overrides the one before: ini file, case, markers from outer to inner, command line."""
        limits = defaults.updated(self.ini_limits[defaults.kind]).updated(declared)
        for marker in reversed(list(item.iter_markers(f"ppl_{defaults.kind}s"))):
            if marker.args:
                raise InputError(f"{marker.name} takes keywords only, such as {next(iter(vars(limits)))}=...")
            limits = limits.updated(marker.kwargs)
        return limits.updated(self.given_limits[defaults.kind])


def _path(here: Path, text: str | None) -> Path | None:
    return here / Path(text).expanduser() if text else None


def _comparing(config: pytest.Config) -> bool:
    stored = bool(config.getoption("benchmark_compare", None))
    if config.getoption("benchmark_compare_fail", None) and not stored:
        raise InputError("--benchmark-compare-fail needs --benchmark-compare")
    if config.option.ppl_require_baseline and not (stored or config.option.ppl_against):
        raise InputError("--ppl-require-baseline needs --benchmark-compare or --ppl-against")
    return stored or bool(config.option.ppl_against)


def _against(entry: str) -> tuple[str, str]:
    name, _, spec = (part.strip() for part in entry.partition("="))
    if not spec or spec.startswith("="):
        raise InputError(f"--ppl-against takes PPL=SPEC, such as numpyro=numpyro==0.19.0, not {entry!r}")
    require_known("PPL", name, ppls.REGISTRY)
    return name, spec


def _settings(entries: Iterable[str]) -> dict[str, dict[str, float]]:
    """By algorithm. A setting without one goes to each that reads it."""
    added = {each.name: each.settings for ppl in ppls.REGISTRY.values() for each in ppl.more_algorithms}
    reads = {name: [*Settings(like).used(), *added.get(name, ())] for name, like in ppls.algorithms().items()}
    by_algorithm: dict[str, dict[str, float]] = {name: {} for name in reads}
    for key, value in checks.assignments("--ppl-setting", entries).items():
        algorithm, _, name = key.rpartition(".")
        if algorithm:
            require_known("algorithm", algorithm, reads)
        meant = [algorithm] if algorithm else list(reads)
        require_known("setting", name, dict.fromkeys(known for each in meant for known in reads[each]))
        for each in (each for each in meant if name in reads[each]):
            Settings.of(ppls.like(each), "quick", {name: value}, added.get(each))
            by_algorithm[each][name] = value
    return by_algorithm


def _names(
    kind: str, entries: list[str] | None, known: Iterable[str], dotted: bool = False
) -> tuple[str, ...]:
    names = options.split(entries)
    if entries and not names:  # an unset shell variable, say, must not select everything
        names = [""]
    for name in names:
        require_known(kind, name.partition(".")[0] if dotted else name, known)
    return tuple(names)
