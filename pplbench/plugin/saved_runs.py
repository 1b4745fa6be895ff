"""The runs that --benchmark-compare names. Like bridge.py, this uses pytest-benchmark's internals."""

from __future__ import annotations

import warnings
from collections.abc import Generator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest
from pytest_benchmark.logger import PytestBenchmarkWarning

if TYPE_CHECKING:
    from pplbench.core.comparison import StoredFigures
    from pplbench.record.history import History

HISTORY: pytest.StashKey[History] = pytest.StashKey()
NUMBERED = "[0-9][0-9][0-9][0-9]_"
SENT = "pplbench_history"  # to a worker, which may not have the files


def _session(config: pytest.Config) -> Any:
    return config._benchmarksession  # type: ignore[attr-defined]


class MachineCheck:
    """Silences pytest-benchmark's warning about another machine, which even a new clock speed raises."""

    def __init__(self) -> None:
        # Under -W error these would end pytest with an internal error, before any cell can say what is wrong.
        warnings.filterwarnings("default", "Can't compare|Failed to load", PytestBenchmarkWarning)

    @pytest.hookimpl(wrapper=True, optionalhook=True)
    def pytest_benchmark_compare_machine_info(
        self, compared_benchmark: Mapping[str, Any]
    ) -> Generator[None, Any, Any]:
        if "pplbench" not in compared_benchmark:
            return (yield)
        # Wording the warning raises ValueError when the storage lies outside the current folder.
        with warnings.catch_warnings(action="ignore"), suppress(ValueError):
            return (yield)
        return []


def folder(config: pytest.Config) -> Path | None:
    """Where runs are saved, unless that is a server."""
    return getattr(_session(config).storage, "path", None)


def files(config: pytest.Config) -> list[Path]:
    """Those that --benchmark-compare reads."""
    compare = config.getoption("benchmark_compare", None)
    if not (compare and folder(config)) or hasattr(config, "workerinput"):
        return []
    return list(_session(config).storage.query(NUMBERED if compare is True else compare))


def history(config: pytest.Config) -> History | None:
    """Every saved run, or those that an ID names. None without --benchmark-compare."""
    from pplbench.record.history import History

    compare = config.getoption("benchmark_compare", None)
    if compare and HISTORY not in config.stash:
        if sent := getattr(config, "workerinput", {}).get(SENT):
            config.stash[HISTORY] = History.unpack(sent)
        else:
            runs = _session(config).storage.load(*([] if compare is True else [compare]))
            config.stash[HISTORY] = History((Path(path).stem, record) for path, record in runs)
    return config.stash.get(HISTORY, None)


def show(config: pytest.Config, baselines: Mapping[str, StoredFigures | None]) -> None:
    """Give pytest-benchmark's own table each test's real baseline, and leave its checks to other tests."""
    session = _session(config)
    shown = {
        path: {k: v for k, v in run.items() if k not in baselines}
        for path, run in session.compared_mapping.items()
    }
    for test, stored in baselines.items():
        if stored:
            shown.setdefault(Path(f"{stored.run}.json"), {})[test] = {"stats": stored.stats}
    session.compared_mapping = shown or {Path(): {}}  # an empty one would end in a traceback
    session.compare_fail = [_Sparing(check, baselines) for check in session.compare_fail or ()]


class _Sparing:
    def __init__(self, check: Any, tests: Mapping[str, Any]) -> None:
        self._check, self._tests = check, tests

    def fails(self, current: Any, compared: Any) -> Any:
        return None if current.fullname in self._tests else self._check.fails(current, compared)
