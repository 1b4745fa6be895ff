"""What a child hands back: draws, counts and times, not yet scored."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from pplbench.core.software import Software
from pplbench.core.split import Array, Arrays


@dataclass(frozen=True, eq=False)
class Chain:
    """Under the `call` workload a chain has no times or counts of its own.

    Under the `gradient` workload it is a round of gradients, and has no draws.
    """

    seed: int
    wall_s: float | None
    cpu_s: float | None
    gradients: int | None  # warm-up included
    warmup_gradients: int | None
    warmup_s: float | None
    diverging: Array | None = field(repr=False)  # one flag a kept draw
    draws: Arrays = field(repr=False)  # shape (draw, ...)
    off_cpu_s: float | None = None
    steps: Array | None = field(default=None, repr=False)  # the gradients of each kept draw
    queued_s: float | None = None  # lost to other work on its core


@dataclass(frozen=True)
class Call:
    """One call of a PPL's entry point."""

    seed: int
    wall_s: float
    cpu_s: float | None
    off_cpu_s: float | None
    compilations: int | None  # None where the PPL cannot tell
    rss_mb: float  # afterwards, with the garbage collected
    queued_s: float | None = None  # lost to other work on its cores


@dataclass(frozen=True)
class ShortCall:
    """The last call made again, with its seed and its warm-up, but with fewer draws."""

    draws: int
    wall_s: float
    queued_s: float | None = None


@dataclass(frozen=True)
class Gpu:
    name: str
    driver: str | None
    peak_mb: float


def hardware_with(gpu: Gpu | None, cpu: str) -> str:
    """Names what decides a cell's speed. Times are compared only where it agrees."""
    return f"{gpu.name} and {cpu}" if gpu else cpu


@dataclass(frozen=True, eq=False)
class Fit:
    chains: tuple[Chain, ...]
    import_s: float
    compile_s: float | None
    verify_s: float
    build: Literal["cold", "shared", "kept"]  # made by this cell, by this run, or by an earlier run
    peak_rss_mb: float
    build_peak_rss_mb: float | None
    versions: Mapping[str, str]
    environment: str  # where the interpreter came from
    core: int | None  # the first of those that it was pinned to
    compile_cpu_s: float | None = None
    yardstick_s: float | None = None
    software: Software = field(default_factory=dict, repr=False)
    toolchain: Mapping[str, str] = field(
        default_factory=dict
    )  # variables that bear on times, and the compiler
    calls: tuple[Call, ...] = ()  # under the `call` workload; the first is the cold one
    gpu: Gpu | None = None
    constants: tuple[str, ...] = ()  # the scalars that can take one value only, and are not judged
    # By copy and then by chain, if each chain ran on several copies of the compiled code.
    cpu_s_by_copy: tuple[tuple[float, ...], ...] = ()
    compile_queued_s: float | None = None
    later_chains: tuple[Chain, ...] = ()  # of the calls that `chains` leaves out
    short_call: ShortCall | None = None
    warm_call_s: float | None = None  # the first again, in a new process that finds the caches on disk

    @cached_property
    def draws(self) -> dict[str, Array]:
        """Each parameter with shape (chain, draw, ...)."""
        return {name: np.stack([chain.draws[name] for chain in self.chains]) for name in self.chains[0].draws}
