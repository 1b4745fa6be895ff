"""Record files, read and checked. A reader names only the keys that it needs, so the rest cost nothing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Raw, Struct, field

from pplbench.core.errors import InputError
from pplbench.core.metric_table import METRICS
from pplbench.core.software import Package, Software
from pplbench.core.verdict import Failure
from pplbench.record import schema
from pplbench.record.machines import Machine

Number = float | None


class Named(Struct, kw_only=True):
    cell: str

    @property
    def instance_name(self) -> str:
        return self.cell.partition("/")[0]

    @property
    def label(self) -> str:
        """PPL or PPL.PROGRAM."""
        return self.cell.partition("/")[2].partition("/")[0]

    @property
    def algorithm(self) -> str:
        return self.cell.rpartition("/")[2]


class Brief(Named, kw_only=True):
    """What a history needs of a timed cell."""

    tier: str
    fingerprint: str
    outcome: str
    failures: list[Failure]
    expected_failure: str | None
    standard_errors: dict[str, Number]
    packed_software: Raw = field(name="software")
    machine: Machine | None = None
    metrics: dict[str, Number] = {}
    software: Software = field(default={}, name="unpacked")

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"

    @property
    def verdict(self) -> str:
        return "passed" if self.passed else "expected failure" if self.expected_failure else "failed"

    @property
    def reason(self) -> str:
        return "\n".join(filter(None, [self.expected_failure, *(each.message for each in self.failures)]))

    @property
    def hardware(self) -> str:
        assert self.machine is not None
        return self.machine.hardware

    @property
    def sound(self) -> bool:
        """Whether its times are those of a right answer. A regression does not spoil them."""
        return all(failure.check in schema.OF_COMPARISON for failure in self.failures)


class Instance(Struct):
    data_hash: str
    source: str = "given"
    seed: int | None = None
    arguments: dict[str, Any] = {}
    files: list[str] = []
    columns: dict[str, list[str]] = {}
    standardized: bool = False


class Chain(Struct):
    wall_s: float
    gradients: int
    warmup_gradients: int | None
    warmup_s: Number
    cpu_s: Number = None
    off_cpu_s: Number = None


class Curve(Struct):
    draws: list[int]
    chains: list[list[Number]]


class Moments(Struct):
    mean: Number
    sd: Number


class Reference(Struct):
    method: str
    posterior: dict[str, Moments]
    pll: Number = None


class Band(Struct):
    x: list[float]
    mean: list[Number]
    lower: list[Number]
    upper: list[Number]
    data: dict[str, list[float]]
    truth: list[float] | None = None


class Legend(Struct):
    name: str | None = None
    color: Annotated[str, msgspec.Meta(pattern=schema.COLOUR)] | None = None


class Whole(Brief, kw_only=True):
    """What a report of one run needs."""

    model: str
    ppl: str
    instance: Instance
    settings: dict[str, Any]
    versions: dict[str, str]
    build: str
    chains: list[Chain]
    custom: dict[str, Number]
    comparison: dict[str, Any] | None
    pll_curve: Curve | None
    posterior: dict[str, Moments]
    reference: Reference | None
    band: Band | None
    legend: Legend | None = None

    @property
    def contender(self) -> str:
        return (self.legend and self.legend.name) or f"{self.label} {self.algorithm}"

    @property
    def unjudged(self) -> bool:
        return self.passed and schema.unjudged(self.settings, self.reference)

    @property
    def queued(self) -> bool:
        return schema.queued(self.ppl, map(msgspec.structs.asdict, self.chains))

    @property
    def variational(self) -> bool:
        return "iterations" in self.settings


class Untimed(Named, kw_only=True):
    cell: str
    status: str  # a value of `schema.UNTIMED`
    reason: str


Timed = TypeVar("Timed", bound=Brief)


@dataclass(frozen=True)
class Run(Generic[Timed]):
    name: str
    when: datetime
    commit: str | None
    tier: str | None
    commands: list[str]
    cells: list[Timed]
    untimed: list[Untimed]
    gone: list[str]


class _Benchmark(Struct):
    extra_info: Raw = Raw(b"{}")


class _Marks(Struct):
    schema: Any = None
    cell: Any = None


class _Listed(Struct):
    cell: str | None
    test: str
    reason: str


class _Record(Struct):
    benchmarks: list[_Benchmark]
    when: datetime = field(name="datetime")
    machine_info: dict[str, Any] = {}
    commit_info: dict[str, Any] = {}
    section: dict[str, Any] | None = field(default=None, name=schema.SECTION)


_METRICS = msgspec.json.Decoder(msgspec.defstruct("Metrics", [(name, Number, None) for name in METRICS]))


class ForeignRecordError(InputError):
    """pytest-benchmark's JSON, but of a run without cells."""


def read(path: Path, detail: type[Timed]) -> Run[Timed]:
    with _explaining(path):
        return _run(path, _record(path), detail)


def require_readable(path: Path) -> None:
    """Of a saved run, which need not hold cells."""
    try:
        with _explaining(path):
            _record(path)
    except InputError as error:
        raise InputError(f"{error}. Move it away, or name another run with --benchmark-compare=ID") from None


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not a record of pplbench: {error}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not JSON, or is cut short: {error}") from None


def _record(path: Path) -> _Record:
    record = msgspec.json.decode(path.read_bytes(), type=_Record)
    if record.section is not None and (found := record.section.get("schema")) != schema.SCHEMA:
        raise InputError(f"{path} has format {found}, not {schema.SCHEMA}; upgrade pplbench")
    return record


def _run(path: Path, record: _Record, detail: type[Timed]) -> Run[Timed]:
    if (section := record.section) is None:
        raise ForeignRecordError(f"{path} is pytest-benchmark's JSON, but holds no cell of pplbench")
    machine = Machine.of(record.machine_info)
    infos = (benchmark.extra_info for benchmark in record.benchmarks)
    cells = [_cell(info, detail, machine) for info in infos if _is_cell(info)]
    untimed = [
        Untimed(cell=each.cell or each.test.replace("/", "_") + "//", status=status, reason=each.reason)
        for key, status in schema.UNTIMED.items()
        for each in msgspec.convert(section.get(key, []), list[_Listed])
    ]
    commands, gone = (msgspec.convert(section.get(key, []), list[str]) for key in ("commands", "gone"))
    when = record.when if record.when.tzinfo else record.when.replace(tzinfo=UTC)
    tier = section.get("tier") or next((cell.tier for cell in cells), None)
    return Run(
        path.stem, when.astimezone(UTC), _commit(record.commit_info), tier, commands, cells, untimed, gone
    )


def _is_cell(info: Raw) -> bool:
    marks = msgspec.json.decode(info, type=_Marks)
    return marks.schema == schema.SCHEMA and marks.cell is not None


def _cell(info: Raw, detail: type[Timed], machine: Machine) -> Timed:
    cell = msgspec.json.decode(info, type=detail)
    cell.metrics = msgspec.structs.asdict(_METRICS.decode(info))
    cell.machine = cell.machine or machine
    # A view into the file's bytes would keep them all in memory.
    cell.software, cell.packed_software = _software(bytes(cell.packed_software)), Raw()
    return cell


@lru_cache(maxsize=64)
def _software(packed: bytes) -> Software:
    """Most cells of a history share theirs."""
    return msgspec.json.decode(packed, type=dict[str, Package])


def _commit(info: Mapping[str, Any]) -> str | None:
    if info.get("id") in (None, "unversioned", "unknown"):
        return None
    return f"{str(info['id'])[:10]}{' with edits' * bool(info.get('dirty'))}"
