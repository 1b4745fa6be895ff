"""Reference posteriors as small JSON files, named by the model and a hash of its data."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pplbench.core import files
from pplbench.core.errors import InputError
from pplbench.core.reference import Estimator, Reference, Spread
from pplbench.core.split import Split
from pplbench.record.strict import strict

SCHEMA = 1
PACKAGED = Path(__file__).parent.parent / "references"  # those of the suite's instances


def path_in(folder: Path, split: Split) -> Path:
    return folder / f"{split.model}-{split.data_hash}.json"


def find(folders: Iterable[Path], split: Split) -> Reference | None:
    for path in (path_in(folder, split) for folder in folders):
        if path.exists():
            try:
                return _parse(json.loads(path.read_text()))
            except (ValueError, KeyError, TypeError) as error:
                advice = "delete it, or make it again with --ppl-make-references"
                raise InputError(
                    f"{path} is not a reference that this version reads ({error!r}); {advice}"
                ) from None
    return None


def _parse(fields: Mapping[str, Any]) -> Reference:
    if fields["schema"] != SCHEMA:
        raise ValueError(f"schema {fields['schema']}")
    estimators = {name: Estimator(**each) for name, each in fields["predictive"].items()}
    return Reference(
        fields["method"], fields["posterior"], fields["spread"] and Spread(**fields["spread"]), estimators
    )


def save(reference: Reference, split: Split, made_with: Mapping[str, Any], folder: Path) -> Path:
    fields = strict({"schema": SCHEMA, "instance": split.origin, "made_with": made_with, **asdict(reference)})
    rounded = json.loads(json.dumps(fields), parse_float=lambda text: float(f"{float(text):.12g}"))
    lines = [
        f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}" for key, value in rounded.items()
    ]
    return files.write(path_in(folder, split), "{\n" + ",\n".join(lines) + "\n}\n")
