"""Views of draws that have shape (chain, draw, ...)."""

import numpy as np

from pplbench.core.split import Array, Arrays


def flatten(draws: Arrays) -> tuple[list[str], Array]:
    """Name each scalar, as in "beta[0]", and stack them with shape (scalar, chain, draw)."""
    names = [
        f"{name}[{','.join(map(str, index))}]" if index else name
        for name, values in draws.items()
        for index in np.ndindex(values.shape[2:])
    ]
    stacked = np.concatenate([values.reshape(*values.shape[:2], -1) for values in draws.values()], axis=2)
    return names, np.ascontiguousarray(np.moveaxis(stacked, 2, 0))


def pool(draws: Arrays) -> dict[str, Array]:
    """Join the chains, to shape (chain × draw, ...)."""
    return {name: values.reshape(-1, *values.shape[2:]) for name, values in draws.items()}
