"""The records of a run's shards, made into one."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from pplbench.core import software
from pplbench.core.errors import InputError
from pplbench.record import runs, schema
from pplbench.record.runs import Run, Whole


@dataclass(frozen=True)
class Share:
    """What one shard was given to do."""

    index: int
    count: int
    seed: int
    plan: str  # a hash of which test goes to which shard
    tests: dict[str, int]  # its own, each with its place in the whole run


@dataclass(frozen=True)
class _Shard:
    path: Path
    run: Run[Whole]
    share: Share
    record: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> _Shard:
        run, record = runs.read(path, Whole), json.loads(path.read_bytes())
        try:
            return cls(path, run, msgspec.convert(record[schema.SECTION].get("shard"), Share), record)
        except msgspec.ValidationError:
            raise InputError(f"{path} is not a shard: it was not run with --ppl-shard") from None

    def listed(self, key: str) -> list[dict[str, Any]]:
        return list(self.record[schema.SECTION][key])


def merge(paths: Sequence[Path]) -> dict[str, Any]:
    shards = sorted(map(_Shard.read, paths), key=lambda shard: shard.share.index)
    _require_one_run(shards)
    _require_all(shards)
    _require_same_cells(shards)
    place = {test: index for shard in shards for test, index in shard.share.tests.items()}
    first, sections = shards[0].record, [shard.record[schema.SECTION] for shard in shards]

    def in_order(lists: Iterable[list[dict[str, Any]]], key: str) -> list[dict[str, Any]]:
        return sorted((each for part in lists for each in part), key=lambda each: place.get(each[key], -1))

    section = {
        **sections[0],
        **{key: in_order((shard.listed(key) for shard in shards), "test") for key in schema.UNTIMED},
        "gone": [cell for cell in sections[0]["gone"] if all(cell in each["gone"] for each in sections)],
        "commands": [command for shard in shards for command in shard.run.commands],
        "shard": None,
    }
    return {
        **first,
        "benchmarks": in_order((shard.record["benchmarks"] for shard in shards), "fullname"),
        "datetime": max(shard.run.when for shard in shards).isoformat(),
        schema.SECTION: section,
    }


def _require_one_run(shards: Sequence[_Shard]) -> None:
    shared: dict[str, Callable[[_Shard], object]] = {
        "number of shards": lambda shard: shard.share.count,
        "tier": lambda shard: shard.run.tier,
        "seed": lambda shard: shard.share.seed,
        "commit": lambda shard: shard.record["commit_info"].get("id"),
        "plan, which follows from the selected tests and their durations": lambda shard: shard.share.plan,
    }
    first = shards[0]
    for what, value in shared.items():
        if other := next((shard for shard in shards if value(shard) != value(first)), None):
            raise InputError(
                f"{first.path} and {other.path} differ in their {what}: {value(first)} and {value(other)}"
            )


def _require_all(shards: Sequence[_Shard]) -> None:
    count, found = shards[0].share.count, Counter(shard.share.index for shard in shards)
    for index in (index for index, times in found.items() if times > 1):
        files = " and ".join(str(shard.path) for shard in shards if shard.share.index == index)
        raise InputError(f"shard {index}/{count} is given more than once: {files}")
    if missing := [f"{index}/{count}" for index in range(1, count + 1) if index not in found]:
        raise InputError(f"missing shards: {', '.join(missing)}")
    for shard in shards:
        reached = {each["fullname"] for each in shard.record["benchmarks"]}
        reached |= {each["test"] for key in schema.UNTIMED for each in shard.listed(key)}
        if left := [test for test in shard.share.tests if test not in reached]:
            raise InputError(
                f"{shard.path} stopped before {len(left)} of its tests, such as {left[0]}; rerun it"
            )


def _require_same_cells(shards: Sequence[_Shard]) -> None:
    """Cells that are to be shown together must have had the same data, and a PPL the same software."""
    of_ppl: dict[str, tuple[Path, Whole]] = {}
    of_instance: dict[str, tuple[Path, Whole]] = {}
    for shard in shards:
        for cell in shard.run.cells:
            path, other = of_instance.setdefault(cell.instance_name, (shard.path, cell))
            if path != shard.path and other.instance.data_hash != cell.instance.data_hash:
                raise InputError(f"{path} and {shard.path} differ in the data of {cell.instance_name}")
            path, other = of_ppl.setdefault(cell.ppl, (shard.path, cell))
            if path != shard.path and (changed := software.describe(other.software, cell.software)):
                raise InputError(
                    f"{path} and {shard.path} differ in {cell.ppl}'s software: {', '.join(changed)}"
                )
