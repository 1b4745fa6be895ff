from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Parameter:
    shape: tuple[int, ...] = ()
    support: Literal["real", "positive", "simplex", "binary"] = "real"  # a simplex lies along the last axis
