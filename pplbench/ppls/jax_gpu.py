"""Importing this ends a cell that asks for a GPU, unless JAX has one."""

import jax

from pplbench.core.fit import Gpu
from pplbench.ppls import gpus, terms

if terms.of_this_child().device == "gpu" and jax.default_backend() != "gpu":
    gpus.refuse("JAX")


def gpu() -> Gpu:
    device = jax.devices()[0]
    return gpus.describe(device.device_kind, device.memory_stats()["peak_bytes_in_use"])
