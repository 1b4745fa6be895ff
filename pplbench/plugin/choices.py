"""What the user chose for this run, checked."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pytest

from pplbench import models, ppls
from pplbench.core import checks
from pplbench.core.case import Case
from pplbench.core.errors import InputError, require_known
from pplbench.core.settings import ALGORITHMS
from pplbench.gates import thresholds
from pplbench.gates.thresholds import Thresholds
from pplbench.runner import interpreters, managed

TIMEOUT_S = {"quick": 900.0, "full": 7200.0}


@dataclass(frozen=True)
class Choices:
    ppls: tuple[str, ...]  # for these three, empty means all
    instances: tuple[str, ...]
    algorithms: tuple[str, ...]
    tier: str
    seed: int
    pythons: Mapping[str, Path]
    timeout_s: float
    memory_mb: float | None
    save_draws: Path | None
    slow: bool
    make_references: bool
    references: Path
    ini_thresholds: Mapping[str, float | None]
    given_thresholds: Mapping[str, float | None]

    @classmethod
    def read(cls, config: pytest.Config) -> Choices:
        try:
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
        return cls(
            ppls=_names("PPL", option.ppl, ppls.REGISTRY),
            instances=_names("model", option.ppl_model, models.NAMES, dotted=True),
            algorithms=_names("algorithm", option.ppl_algorithm, ALGORITHMS),
            tier=tier,
            seed=checks.whole_number("--ppl-seed", option.ppl_seed or 0, minimum=0),
            pythons=dict(interpreters.parse_given(entry, here) for entry in option.ppl_python or ()),
            timeout_s=checks.positive_number("--ppl-timeout", timeout_s),
            memory_mb=option.ppl_memory,
            save_draws=here / Path(option.ppl_save_draws).expanduser() if option.ppl_save_draws else None,
            slow=bool(option.ppl_slow),
            make_references=bool(option.ppl_make_references),
            references=here / Path(option.ppl_references or managed.home() / "references").expanduser(),
            ini_thresholds=thresholds.parse(_split(config.getini("ppl_thresholds"))),
            given_thresholds=thresholds.parse(_split(option.ppl_threshold)),
        )

    def selects(self, instance: str | None, ppl: str | None, algorithm: str | None) -> bool:
        """None stands for what is not known until the test runs."""
        instances = {instance, instance.partition(".")[0]} if instance else {None}
        wanted = ((self.instances, instances), (self.ppls, {ppl}), (self.algorithms, {algorithm}))
        return all(not chosen or None in names or not names.isdisjoint(chosen) for chosen, names in wanted)

    def algorithms_of(self, instance: str, case: Case) -> list[str]:
        """Those of the tier. An instance or algorithm that is asked for by name runs in either tier."""
        tier = case.quick if self.tier == "quick" else case.full
        declared = list(dict.fromkeys([*case.full, *case.quick]))
        if instance in self.instances and (self.algorithms or not tier):
            return declared
        return [name for name in declared if name in tier or (tier and name in self.algorithms)]

    def thresholds(self, item: pytest.Item) -> Thresholds:
        """The ini file gives way to markers, the outer to the inner, and those to the command line."""
        limits = Thresholds().updated(self.ini_thresholds)
        for marker in reversed(list(item.iter_markers("ppl_thresholds"))):
            if marker.args:
                raise InputError("ppl_thresholds takes keywords only, such as rhat_max=1.01")
            limits = limits.updated(marker.kwargs)
        return limits.updated(self.given_thresholds)


def _split(entries: Iterable[str] | None) -> list[str]:
    return [part.strip() for entry in entries or () for part in entry.split(",") if part.strip()]


def _names(
    kind: str, entries: list[str] | None, known: Iterable[str], dotted: bool = False
) -> tuple[str, ...]:
    names = _split(entries)
    if entries and not names:  # an unset shell variable, say, must not select everything
        names = [""]
    for name in names:
        require_known(kind, name.partition(".")[0] if dotted else name, known)
    return tuple(names)
