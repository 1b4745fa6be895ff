"""The messages between harness and child: a line of JSON each, with arrays as exact bytes."""

import base64
import json
from typing import Any

import numpy as np


def encode(message: dict[str, Any]) -> bytes:
    return json.dumps(message, default=_pack).encode() + b"\n"


def decode(line: bytes) -> dict[str, Any]:
    message: dict[str, Any] = json.loads(line, object_hook=_unpack)
    return message


def _pack(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    array = np.asarray(value)
    return {
        "dtype": array.dtype.str,
        "shape": array.shape,
        "base64": base64.b64encode(array.tobytes()).decode(),
    }


def _unpack(fields: dict[str, Any]) -> Any:
    if fields.keys() != {"dtype", "shape", "base64"}:
        return fields
    return np.frombuffer(base64.b64decode(fields["base64"]), fields["dtype"]).reshape(fields["shape"]).copy()
