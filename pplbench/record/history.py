"""Saved runs, and which of their cells a new result is compared with."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

from pplbench.core.comparison import ChainFigures, Measurement, NotCompared, Stored
from pplbench.core.metric_table import METRICS
from pplbench.core.software import Package
from pplbench.record import schema
from pplbench.record.machines import Machine
from pplbench.record.schema import Entry

UNREADABLE = (KeyError, TypeError, AttributeError)


@dataclass(frozen=True)
class Saved:
    run: str
    machine_info: Mapping[str, Any]
    benchmark: Mapping[str, Any]

    @property
    def entry(self) -> Entry:
        entry: Entry = self.benchmark["extra_info"]
        return entry

    @property
    def sound(self) -> bool:
        """A regression that was only warned of is no baseline. A result that merely lacked one is."""
        comparison = self.entry.get("comparison") or {}
        if comparison.get("verdict") == "regressed" and not comparison.get("accepted"):
            return False
        failed = {failure["check"] for failure in self.entry["failures"]} - {schema.NO_BASELINE}
        return not failed or bool(self.entry["expected_failure"])

    def stored(self) -> Stored:
        entry = self.entry
        chains = [ChainFigures(**_numbers(chain, ChainFigures)) for chain in entry["chains"]]
        software = {
            name: Package(*(each[key] and str(each[key]) for key in ("version", "commit", "edits")))
            for name, each in entry["software"].items()
        }
        measurement = Measurement(chains, **_numbers(entry, Measurement, but="chains"))
        metrics = {name: entry[name] for name in METRICS}
        machine = Machine(**entry["machine"]) if "machine" in entry else Machine.of(self.machine_info)
        return Stored(self.run, measurement, software, machine.hardware, metrics, self.benchmark["stats"])


def _numbers(values: Mapping[str, Any], kind: type, but: str = "") -> dict[str, Any]:
    picked = {field.name: values[field.name] for field in fields(kind) if field.name != but}
    if wrong := [name for name, value in picked.items() if not isinstance(value, int | float | None)]:
        raise TypeError(f"{wrong[0]} is not a number")
    return picked


class History:
    def __init__(self, runs: Iterable[tuple[str, Mapping[str, Any]]]) -> None:
        """`runs` has each record with its name, the oldest first."""
        self._by_cell: dict[str, list[Saved]] = {}
        self._latest_run: str | None = None
        self._runs: list[str] = []
        for run, record in runs:
            machine = record.get("machine_info") or {}
            self._runs.append(run)
            for benchmark in record["benchmarks"]:
                for entry in schema.entries([benchmark]):
                    self._by_cell.setdefault(entry["cell"], []).insert(0, Saved(run, machine, benchmark))
                    self._latest_run = run

    @property
    def empty(self) -> bool:
        return not self._runs

    def essentials(self) -> list[tuple[str, dict[str, Any]]]:
        """Runs that give the same baselines, less the results that never could be one."""
        kept: list[tuple[str, dict[str, Any]]] = [(run, {"benchmarks": []}) for run in self._runs[-1:]]
        for saved in self._by_cell.values():
            latest: dict[tuple[str, bool | None], Saved] = {}
            for each in saved:
                sound = None
                with suppress(*UNREADABLE):
                    sound = each.sound
                latest.setdefault((str(each.entry.get("fingerprint")), sound), each)
            kept += [
                (each.run, {"machine_info": each.machine_info, "benchmarks": [each.benchmark]})
                for each in reversed(latest.values())
            ]
        return kept

    def baseline(self, entry: Entry) -> Stored | NotCompared:
        """The cell's latest sound result with the same data, program and settings."""
        saved = self._by_cell.get(entry["cell"])
        if not saved:
            return NotCompared("new", "no saved run has it")
        try:
            comparable = [each for each in saved if each.entry["fingerprint"] == entry["fingerprint"]]
            if not comparable:
                what = _difference(saved[0].entry, entry)
                return NotCompared("not comparable", f"{what} changed since {saved[0].run}")
            if sound := next((each for each in comparable if each.sound), None):
                return sound.stored()
        except UNREADABLE as error:
            return NotCompared("no baseline", f"its saved result cannot be read ({error!r})")
        return NotCompared("no baseline", "it failed or regressed in every saved run")

    def cells_of(self, runs: Iterable[str], tier: str) -> list[str]:
        """Those of these runs, and of the latest."""
        names = {*runs, self._latest_run}
        return [
            cell
            for cell, saved in self._by_cell.items()
            if any(each.run in names and each.entry.get("tier") == tier for each in saved)
        ]


def _difference(old: Entry, new: Entry) -> str:
    if old["instance"]["data_hash"] != new["instance"]["data_hash"]:
        return "its data or priors"
    names = [name for name, value in new["settings"].items() if old["settings"].get(name) != value]
    settings = [name for name in names if name != "seed"]
    return f"its settings ({', '.join(settings)})" if settings else "its program"
