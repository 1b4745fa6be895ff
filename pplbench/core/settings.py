"""The settings that every PPL is given for an algorithm."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pplbench.core import validation
from pplbench.core.algorithms import COMMON_ALGORITHMS, KINDS, WITHOUT_ALGORITHM, StockAlgorithm
from pplbench.core.errors import InputError, require_known
from pplbench.core.option_names import option

TIERS = ("quick", "full")
ALGORITHMS = tuple(COMMON_ALGORITHMS)
GRADIENT_ALGORITHMS = tuple(name for name, each in COMMON_ALGORITHMS.items() if each.uses_gradients)

# The values of each execution setting but `cores`, the default first.
EXECUTION_CHOICES = {
    "chain_method": ("sequential", "parallel", "vectorized"),
    "compilation": ("usual", "cached", "jax", "optimized"),
    "device": ("cpu", "gpu"),
    "metric": ("diagonal", "dense", "low_rank"),
    "precision": ("float64", "float32"),
}

_CHECKS: dict[str, Callable[[str, object], float | str]] = {
    **{name: partial(validation.one_of, known=values) for name, values in EXECUTION_CHOICES.items()},
    "cores": partial(validation.whole_number, minimum=1),
    "seed": partial(validation.whole_number, minimum=0),
    "chains": partial(validation.whole_number, minimum=1),
    "draws": partial(validation.whole_number, minimum=4),  # the fewest that have an ESS
    "ess": partial(validation.whole_number, minimum=1),
    "warmup": partial(validation.whole_number, minimum=1),
    "init_radius": validation.positive_number,
    "step_size": validation.positive_number,
    "leapfrog_steps": partial(validation.whole_number, minimum=1),
    "max_depth": partial(validation.whole_number, minimum=1),
    "target_accept": validation.fraction,
    "iterations": partial(validation.whole_number, minimum=1),
    "elbo_samples": partial(validation.whole_number, minimum=1),
    "learning_rate": validation.positive_number,
}
_OWN_CHECKS: dict[str, Callable[[str, object], float]] = {
    "energy_variance": validation.positive_number,
    "mean_steps": validation.positive_number,
    "paths": partial(validation.whole_number, minimum=1),
}


def parse_settings(entries: Iterable[str]) -> dict[str, float | str]:
    """From entries of the form NAME=VALUE. Those that name an algorithm come last, to override the rest."""
    given: dict[str, float | str] = {}
    for entry in entries:
        key, _, text = (part.strip() for part in entry.partition("="))
        if not text:
            raise InputError(f"{option('setting')} takes NAME=VALUE, not {entry!r}")
        given[key] = validation.number_or_word(text)
    return dict(sorted(given.items(), key=lambda item: "." in item[0]))


def _as_word(value: object) -> object:
    """So that Python's False, and "False", are "false"."""
    return str(value).lower() if str(value).lower() in ("true", "false") else value


@dataclass(frozen=True)
class Settings:
    algorithm: str  # a stock one: for an added algorithm, the one that it is like
    seed: int = 0
    chains: int = 4  # for an approximation, independent fits
    draws: int = 1000
    warmup: int = 1000
    init_radius: float = 2.0  # starts are uniform within this distance of 0, unconstrained
    step_size: float = 1.0  # fixed for HMC; where adaptation starts for NUTS
    leapfrog_steps: int = 100
    max_depth: int = 10
    target_accept: float = 0.8
    iterations: int = 2000
    elbo_samples: int = 1
    learning_rate: float = 0.01
    own: Mapping[str, float | str] = field(default_factory=dict)  # this algorithm's alone, and the PPL's
    cores: int = 1
    chain_method: str = "sequential"
    device: str = "cpu"
    metric: str = "diagonal"
    precision: str = "float64"
    compilation: str = "usual"
    ess: int = 1000  # for `seconds_to_ess`. It changes no fit, so it is not among those `used`

    @classmethod
    def of(
        cls,
        algorithm: str,
        tier: str,
        overrides: Mapping[str, object],
        own: Mapping[str, float] | None = None,
        choices: Mapping[str, tuple[str, ...]] | None = None,
    ) -> Settings:
        """The tier's settings for an algorithm, with the user's checked overrides."""
        require_known("algorithm", algorithm, KINDS)
        require_known("tier", tier, TIERS)
        stock = KINDS[algorithm]
        values: dict[str, Any] = dict(stock.tiers.get(tier, {}))
        own, choices = {**stock.own, **(own or {})}, choices or {}
        chosen = {name: options[0] for name, options in choices.items()}
        known = dict.fromkeys([*stock.settings, *own, *choices])
        for name, value in overrides.items():
            if algorithm in WITHOUT_ALGORITHM and name in _CHECKS and name not in known:
                _CHECKS[name](name, value)  # a sampler's, from a test that serves every workload
                continue
            require_known(f"{algorithm} setting", name, known)
            if name in choices:
                chosen[name] = validation.one_of(name, _as_word(value), choices[name])
            elif name not in own:
                values[name] = _CHECKS[name](name, value)
            elif name in stock.own:
                own[name] = _OWN_CHECKS[name](name, value)
            elif isinstance(own[name], int):
                own[name] = validation.whole_number(name, value, minimum=0)
            else:
                own[name] = validation.finite_number(name, value)
        return cls(algorithm, **values, own={**own, **chosen})

    @property
    def kind(self) -> StockAlgorithm:
        return KINDS[self.algorithm]

    @property
    def variational(self) -> bool:
        """Whether the algorithm is ADVI, for an adapter that has to choose what to run."""
        return self.algorithm in ("advi", "advi_fullrank")

    @property
    def runtime(self) -> str | None:
        """Another implementation of the PPL's language, if one runs the program."""
        return str(self.own["runtime"]) if "runtime" in self.own else None

    @property
    def path_length(self) -> float:
        """HMC's path, for PPLs that take int(length / step) steps. The half step survives rounding."""
        return (self.leapfrog_steps + 0.5) * self.step_size

    @property
    def execution(self) -> dict[str, float | str]:
        """The execution settings that are not at their defaults."""
        values = {name: getattr(self, name) for name in self.kind.execution}
        return {name: value for name, value in values.items() if value != getattr(Settings, name)}

    @property
    def is_concurrent(self) -> bool:
        """Whether work overlaps, so that only the wall clock says how long it took."""
        return self.cores > 1 or self.chain_method == "parallel" or self.device == "gpu"

    @property
    def threads(self) -> int:
        """How many one chain may use. Parallel chains share the cores."""
        return max(self.cores // self.chains, 1) if self.chain_method == "parallel" else self.cores

    def used(self) -> dict[str, float | str]:
        """What this algorithm reads. A default execution is left out, so older fingerprints still match."""
        return {name: getattr(self, name) for name in self.kind.reads} | self.execution | dict(self.own)

    def chain_seeds(self, indices: range | None = None) -> list[int]:
        """One seed a chain, from the run's seed and the chain's index. Stan takes at most 31 bits."""
        from numpy.random import SeedSequence

        indices = range(self.chains) if indices is None else indices
        return [int(SeedSequence([self.seed, i]).generate_state(1)[0] >> 1) for i in indices]
