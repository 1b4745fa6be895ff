"""What the harness knows about a PPL without importing it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

PYTHON = "python=3.12"  # the newest on which PyStan's models load
NUMPY = "numpy==2.5.5"
SCIPY = "scipy==1.18.1"


@dataclass(frozen=True)
class Recipe:
    """The contents of a managed environment."""

    programs: tuple[str, ...]  # from conda-forge
    libraries: tuple[str, ...]  # from PyPI


@dataclass(frozen=True)
class PPL:
    name: str
    adapter: Path
    programs: Path  # a pattern in which {model} stands for the model's name
    algorithms: tuple[str, ...]
    packages: tuple[str, ...]  # the distributions that the adapter leans on, the PPL's own first
    is_here: Callable[[], bool]  # whether the running interpreter has it
    pinned: Recipe
    newest: Recipe
    module: str | None = None  # the name under which Python imports it
    more_packages: str | None = None  # "module:function" that describes a PPL that is not a Python package
    needs_build: bool = False  # whether an external compiler makes one build for all algorithms
    why_not: Mapping[str, str] = field(default_factory=dict)  # by algorithm

    def program(self, model: str) -> Path:
        return self.programs.with_name(self.programs.name.format(model=model))

    def why_not_offered(self, algorithm: str) -> str:
        return self.why_not.get(algorithm, f"{self.name} does not offer {algorithm}")

    def unsupported(self, model: str, algorithm: str) -> str | None:
        """The reason why this PPL cannot run a pair, if there is one."""
        if algorithm not in self.algorithms:
            return self.why_not_offered(algorithm)
        if not self.program(model).is_file():
            return f"{self.name} has no program for {model}"
        return None


def importable(module: str) -> Callable[[], bool]:
    def check() -> bool:
        spec = find_spec(module)
        # Any folder of that name would pass for a namespace package, which has no origin.
        return spec is not None and spec.origin is not None

    return check
