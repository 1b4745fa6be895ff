"""Importing this puts JAX on the cell's terms: its device, its precision, and no cache on disk."""

import os

import jax

from pplbench.core.fit import Gpu
from pplbench.ppls import gpus, terms

_settings = terms.of_this_child()

jax.config.update("jax_enable_x64", _settings.precision == "float64")
jax.config.update("jax_enable_compilation_cache", False)
if _settings.device == "cpu":
    jax.config.update("jax_platforms", "cpu")
else:
    # JAX would claim most of the GPU's memory, and leave none for the other side of a comparison.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if jax.default_backend() != "gpu":
        gpus.refuse("JAX")


def gpu() -> Gpu:
    device = jax.devices()[0]
    return gpus.describe(device.device_kind, device.memory_stats()["peak_bytes_in_use"])
