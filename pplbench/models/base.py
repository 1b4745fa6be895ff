"""What every model does: simulate an instance, split it, and evaluate densities."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from pplbench.core import checks
from pplbench.core.errors import InputError
from pplbench.core.reference import LogLikelihood, WeightedPoints
from pplbench.core.split import Array, Arrays, Split
from pplbench.models import inputs
from pplbench.models.inputs import Argument, Column


class Model(ABC):
    name: ClassVar[str]
    priors: ClassVar[Mapping[str, Argument]]  # constants that the programs read
    design: ClassVar[Mapping[str, Argument]]  # arguments of the simulator alone
    columns: ClassVar[Mapping[str, Column]]  # the data: one row an observation

    @abstractmethod
    def shapes(self, split: Split) -> dict[str, tuple[int, ...]]:
        """The shape of each parameter."""

    @abstractmethod
    def sizes(self, split: Split) -> dict[str, int]:
        """The sizes of the training data, for programs that declare them."""

    @abstractmethod
    def simulate(self, rng: np.random.Generator, arguments: Mapping[str, Any]) -> tuple[Arrays, Arrays]:
        """Draw parameters from the prior, then data given them."""

    @abstractmethod
    def log_joint(self, parameters: Arrays, split: Split) -> float:
        """log p(parameters, train), with no Jacobian."""

    @abstractmethod
    def test_log_likelihood(self, draws: Arrays, split: Split) -> LogLikelihood:
        """log p(test | train, draw) for draws of shape (draw, ...)."""

    def exact_posterior(self, split: Split) -> WeightedPoints | None:
        """The posterior without sampling, where there is a way to it."""
        return None

    def band(self, draws: Arrays, split: Split) -> dict[str, Any] | None:
        """The fitted function on a grid, for a model that has one to plot."""
        return None

    def published(self) -> Instance:
        """The instance that a published comparison used."""
        raise InputError(f"{self.name} has no published instance")

    def instantiate(self, seed: int, **arguments: float) -> Instance:
        """Draw true parameters from the prior, and observations given them."""
        seed = checks.whole_number("seed", seed, minimum=0)
        values = inputs.read_arguments(self.name, {**self.design, **self.priors}, arguments)
        truth, data = self.simulate(np.random.default_rng(seed), values)
        return Instance(
            self,
            priors={name: values[name] for name in self.priors},
            data={name: _portable(column) for name, column in data.items()},
            origin={"source": "simulated", "seed": seed, "arguments": values},
            truth=truth,
        )

    def split_from(
        self, train: Mapping[str, Any], test: Mapping[str, Any] | None = None, **priors: float
    ) -> Split:
        """Check the user's own data. Without `test` there is no PLL."""
        values = inputs.read_arguments(self.name, self.priors, priors)
        train_data = inputs.read_data("train", self.columns, train)
        test_data = None if test is None else inputs.read_data("test", self.columns, test, like=train_data)
        return Split(self.name, values, train_data, test_data, {"source": "given", "arguments": values})

    def program_data(self, split: Split) -> dict[str, Any]:
        """All that a program may read. The test set is not part of it."""
        return {**self.sizes(split), **split.priors, **split.train}


@dataclass(frozen=True, eq=False)
class Instance:
    model: Model
    priors: Mapping[str, float]
    data: Arrays = field(repr=False)
    origin: Mapping[str, Any]
    truth: Arrays | None = None

    def split(self, train_fraction: float = 0.5) -> Split:
        """Give the first rows to training and the rest to testing. A fraction of 1 leaves no test set."""
        if train_fraction != 1:
            checks.fraction("train_fraction", train_fraction)
        rows = len(next(iter(self.data.values())))
        cut = round(rows * train_fraction)
        if cut == 0 or (cut == rows and train_fraction != 1):
            raise InputError(f"train_fraction={train_fraction} of {rows} rows leaves one side empty")
        train = {name: column[:cut] for name, column in self.data.items()}
        test = {name: column[cut:] for name, column in self.data.items()} if cut < rows else None
        origin = {**self.origin, "train_fraction": train_fraction}
        return Split(self.model.name, self.priors, train, test, origin, self.truth)


def _portable(column: Array) -> Array:
    """Drop the last digits, which differ between BLAS builds and would change the data's hash."""
    return column.astype(np.float32).astype(np.float64) if column.dtype.kind == "f" else column
