"""Importing this, before PyMC, gives PyMC the cell's precision and empty caches."""

import os
from pathlib import Path

from pplbench.ppls import terms

# Numba and PyTensor read these on import. The child's folder is new, so their caches on disk start empty.
os.environ["NUMBA_CACHE_DIR"] = str(Path("numba").absolute())
os.environ["PYTENSOR_FLAGS"] = ",".join(
    filter(
        None,
        [
            os.environ.get("PYTENSOR_FLAGS"),
            f"base_compiledir='{Path.cwd()}'",
            f"floatX={terms.of_this_child().precision}",
        ],
    )
)
