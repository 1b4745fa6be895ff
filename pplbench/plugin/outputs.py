"""The places that a run reads and writes, checked before it starts, so that a bad one cannot cost an hour."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

import pytest

from pplbench.core.errors import InputError
from pplbench.plugin import bridge, saved_runs
from pplbench.plugin.choices import RunChoices
from pplbench.record import runs

LEAST_FREE_MB = 20  # the full tier's record and report


def check(config: pytest.Config, choices: RunChoices) -> None:
    try:
        for folder in filter(None, _folders(config, choices)):
            require_room(folder)
        for path in saved_runs.files(config):
            runs.require_readable(path)
    except InputError as error:
        bridge.save_nothing(config)
        raise pytest.UsageError(f"pplbench: {error}") from None


def _folders(config: pytest.Config, choices: RunChoices) -> list[Path | None]:
    if hasattr(config, "workerinput"):
        return [choices.save_draws]
    record: Path | None = config.getoption("benchmark_json", None)
    if record and record.is_dir():
        raise InputError(f"--benchmark-json needs a file, and {record} is a folder")
    saving = config.getoption("benchmark_save", None) or config.getoption("benchmark_autosave", None)
    return [
        record.resolve().parent if record and (record.is_file() or not record.exists()) else None,
        saved_runs.folder(config) if saving else None,
        choices.report,
        choices.save_draws,
    ]


def require_room(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write in the folder {folder} ({error.strerror}); choose another") from None
    if (free_mb := shutil.disk_usage(folder).free // 2**20) < LEAST_FREE_MB:
        raise InputError(f"the disk of {folder} has {free_mb} MB free; make room, or choose another folder")
