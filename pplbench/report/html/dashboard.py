"""The dashboard of many runs, and the feed of its alerts."""

import re
import uuid
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from pplbench.core.software import Software
from pplbench.metrics.table import METRICS
from pplbench.record.runs import Run
from pplbench.registration import CATALOGUE
from pplbench.report import error_causes, html, style
from pplbench.report.figures import history as figures
from pplbench.report.figures.history import PLOTTED
from pplbench.report.history import alerts, not_compared, shifts, tracks
from pplbench.report.history.alerts import Cause
from pplbench.report.history.shift import Shift
from pplbench.report.history.tracks import Night, Track

FEED = "alerts.xml"
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # such as a traceback's colour codes


class Dashboard:
    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = sorted(runs, key=lambda run: run.when)
        self.nights = list(_names(self.runs))
        self.tracks = tracks.of_runs(self.runs)
        self.shifts = shifts.of_tracks(self.tracks)
        self.alerts = alerts.of_shifts(self.shifts)
        lasting = [alert for alert in self.alerts if alert.lead.undone is None]
        self.worse = [alert for alert in lasting if alert.lead.worse]
        self.better = [alert for alert in lasting if not alert.lead.worse]
        self.resolved = [alert for alert in self.alerts if alert.lead.undone is not None]
        self.breakages, self.missing = alerts.breakages(self.tracks), alerts.missing(self.tracks)
        self.not_compared = not_compared.of_tracks(self.tracks)

    def page(self, reports: Mapping[str, str], left_out: Sequence[str] = ()) -> str:
        """`reports` has the link to each night's report, where there is one."""
        return html.render(
            "dashboard.html",
            board=self,
            other_changes=alerts.other_changes,
            recent_runs=tracks.RECENT_RUNS,
            left_out=left_out,
            feed=FEED,
            figures=figures.figures(),
            data=self._script_data(reports),
        )

    def feed(self) -> str:
        return NOT_XML.sub("", html.render("feed.xml", board=self, identity=_identity))

    def day(self, run: int) -> str:
        return f"{self.runs[run].when:%Y-%m-%d}"

    @property
    def new_packages(self) -> dict[str, list[str]]:
        """By PPL, those that changed in the latest run."""
        found: dict[str, dict[str, None]] = {}
        for track in self.tracks:
            found.setdefault(track.cell.ppl, {}).update(dict.fromkeys(track.new_packages(len(self.runs) - 1)))
        return {ppl: list(changes) for ppl, changes in sorted(found.items()) if changes}

    def commits(self, cause: Cause) -> str | None:
        """Of the repository that holds the suite, if they differ."""
        old, new = (self.runs[place].commit for place in (cause.good, cause.bad))
        return f"{old or 'unknown'} → {new or 'unknown'}" if old != new else None

    def bisect(self, row: alerts.AlertRow) -> str:
        return alerts.bisect_command(row.track, row.cause, self.runs)

    def worst(self, track: Track) -> Shift | None:
        """Of its shifts for the worse that have an open alert."""
        rows = (alert.rows[track] for alert in self.worse if track in alert.rows)
        worse = [shift for row in rows for shift in row.shifts if shift.worse]
        return max(worse, key=lambda shift: shift.severity, default=None)

    def _script_data(self, reports: Mapping[str, str]) -> dict[str, Any]:
        """The history as the page's script reads it: in columns, with what repeats kept once."""
        outcomes, softwares = _Numbering(), _Numbering()
        # Cells share their software's object, which spares comparing its contents for each.
        distinct = {id(night.software): night.software for track in self.tracks for night in track.nights}
        software_number = {key: softwares[_versions(software)] for key, software in distinct.items()}
        columns = [
            {
                **_columns(track),
                "outcome": [outcomes[night.status, night.reason] for night in track.nights],
                "software": [software_number[id(night.software)] for night in track.nights],
                "shifts": [_shift(each) for each in found],
            }
            for track, found in self.shifts.items()
        ]
        return {
            "runs": [
                {
                    "name": name,
                    "when": int(1000 * run.when.timestamp()),
                    "file": run.file.name,
                    "commit": run.commit,
                    "report": reports.get(name),
                }
                for name, run in zip(self.nights, self.runs, strict=True)
            ],
            "tracks": columns,
            "outcomes": [[status, error_causes.cause(reason), reason] for status, reason in outcomes],
            "softwares": list(softwares),
            "metrics": {name: [METRICS[name].label, METRICS[name].unit] for name in PLOTTED},
            "first": self._first_view(),
        }

    def _first_view(self) -> dict[str, str]:
        """What the history shows until the reader chooses."""
        if self.worse:
            return {"cell": self.worse[0].lead.track.name, "metric": self.worse[0].lead.metric}
        candidates = [*(each.tracks[0] for each in self.breakages), *self.tracks]
        return {"cell": candidates[0].name} if candidates else {}


def _names(runs: Sequence[Run]) -> Iterator[str]:
    """For an address and a folder. A run keeps its name as others come and go."""
    uses = Counter[str]()
    for run in runs:
        uses[name := f"{run.when:%Y-%m-%dT%H%M%S}"] += 1
        yield name if uses[name] == 1 else f"{name}-{uses[name]}"


def _identity(*parts: object) -> str:
    """The same for as long as its parts are, so that a feed's reader shows an entry once."""
    return uuid.uuid5(uuid.NAMESPACE_URL, repr(("pplbench", *parts))).urn


class _Numbering(dict[Any, int]):
    """Gives each new value the next number."""

    def __missing__(self, value: Hashable) -> int:
        return self.setdefault(value, len(self))


def _versions(software: Software | None) -> tuple[tuple[str, str], ...]:
    return tuple((name, str(package)) for name, package in (software or {}).items())


def _columns(track: Track) -> dict[str, Any]:
    numbers = {setup: number for number, setup in enumerate(track.lines)}
    cells = [night.timed for night in track.nights]
    setups = [numbers[cell.hardware, cell.fingerprint] if cell else None for cell in cells]
    columns = {name: [cell and cell.metrics[name] for cell in cells] for name in PLOTTED}
    return {
        "name": track.name,
        "packages": list(ppl.packages[:2])
        if (ppl := CATALOGUE.ppls.get(track.cell.ppl))
        else [track.cell.ppl],
        "colour": style.colour(track.cell.ppl),
        "setups": [f"{hardware}, settings {fingerprint[:6]}" for hardware, fingerprint in numbers],
        "run": [night.run for night in track.nights],
        "setup": setups,
        "line": list(_lines(track.nights, setups)),
        "values": {
            name: [value and float(f"{value:.6g}") for value in column]
            for name, column in columns.items()
            if column.count(None) < len(column)
        },
    }


def _lines(nights: Sequence[Night], setups: Sequence[int | None]) -> Iterator[int | None]:
    """The line on which each point lies. A line has one set-up, and ends at a gap or a failure."""
    lines, breaks = _Numbering(), 0
    for night, setup in zip(nights, setups, strict=True):
        if night.timed and night.timed.has_right_answer:
            yield lines[setup, breaks]
        else:
            breaks += 1
            yield None


def _shift(shift: Shift) -> dict[str, Any]:
    remarks = ["worse" if shift.worse else "better"]
    if shift.undone is not None:
        remarks.append("later undone")
    elif shift.worse and shift.is_accepted:
        remarks.append("accepted")
    elif not shift.is_confirmed:
        remarks.append("not yet confirmed")
    text = f"{shift} ({shift.values}), {', '.join(remarks)}"
    return {"run": shift.run, "metric": shift.metric, "worse": shift.worse, "text": text}
