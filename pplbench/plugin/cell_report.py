"""What a cell's test tells the recorder. It travels in the test's report, which xdist passes on."""

from __future__ import annotations

from typing import Literal

import msgspec

from pplbench.checks.outcome import Status
from pplbench.core.cell import Cell
from pplbench.core.software import Package
from pplbench.record.schema import Shard

# Under --ppl-make-references a test either made a reference, or is silent.
CellStatus = Literal["measured", "reference", "silent"] | Status
INTERRUPTED = "interrupted before it finished"


class CellFiles(msgspec.Struct):
    """What became of a cell's files."""

    checkpoint: str | None = None  # its file's name
    resumed: bool = False  # whether an earlier run wrote that
    warning: str | None = None
    draws: str | None = None  # their file, if its final name has to wait for the other tests
    unwritten: str | None = None  # why the draws could not be written


class CellReport(msgspec.Struct, kw_only=True):
    place: int  # among the run's cells
    count: int  # of those
    header: list[str] | None  # only a worker knows what it has installed
    missing: list[str]
    shard: Shard | None
    cell: Cell | None
    status: CellStatus = "error"
    reason: str = INTERRUPTED
    software: dict[str, Package] | None = None  # of a cell that ended in an error
    entry: bytes | None = None  # a measured cell's, in the record's form
    rounds: str | None = None  # pytest-benchmark's, from a worker
    files: CellFiles = msgspec.field(default_factory=CellFiles)

    @property
    def is_finished(self) -> bool:
        return (self.status, self.reason) != ("error", INTERRUPTED)

    def pack(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def unpack(cls, text: str) -> CellReport:
        return msgspec.json.decode(text, type=cls)
