"""The dashboard of many runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from pplbench.record.cells import TimedCell
from pplbench.record.runs import Run
from pplbench.report import html, style, trends
from pplbench.report.figures import history
from pplbench.report.trends import MarkedStep, Track

REASON_CHARACTERS = 200


def page(runs: Sequence[Run[TimedCell]], left_out: Sequence[str] = ()) -> str:
    runs = sorted(runs, key=lambda run: run.when)
    tracks = trends.tracks(runs)
    tiers = {track.tier for track in tracks}
    names = [f"{track.cell.name} ({track.tier})" if len(tiers) > 1 else track.cell.name for track in tracks]
    return html.render(
        "dashboard.html",
        runs=runs,
        tracks=list(zip(names, tracks, strict=True)),
        alerts=_alerts(tracks),
        commits=lambda change: _commits(change, runs),
        recent_runs=trends.RECENT_RUNS,
        left_out=left_out,
        figures=history.figures(),
        data={
            "runs": [[int(1000 * run.when.timestamp()), run.name, run.commit] for run in runs],
            "tracks": [
                {"name": name, **_packed(track, runs)} for name, track in zip(names, tracks, strict=True)
            ],
        },
    )


def _alerts(tracks: Sequence[Track]) -> list[tuple[int, list[MarkedStep]]]:
    """A track's number with its steps at one run: the worse first, and then the latest."""
    alerts: dict[tuple[int, int], list[MarkedStep]] = {}
    for number, track in enumerate(tracks):
        for change in track.alerts:
            alerts.setdefault((number, change.run), []).append(change)
    listed = [(number, changes) for (number, _), changes in alerts.items()]
    return sorted(listed, key=lambda alert: (not any(each.worse for each in alert[1]), -alert[1][0].run))


def _commits(change: MarkedStep, runs: Sequence[Run[TimedCell]]) -> str:
    old, new = (runs[place].commit or "unknown" for place in (change.previous_run, change.run))
    return new if old == new else f"{old} → {new}"


def _packed(track: Track, runs: Sequence[Run[TimedCell]]) -> dict[str, Any]:
    """In columns, to keep the page small."""
    setups = list(track.lines())
    cells = [point.cell if isinstance(point.cell, TimedCell) else None for point in track.points]
    setup = [setups.index((cell.hardware, cell.fingerprint)) if cell else None for cell in cells]
    columns = {name: [_rounded(cell, name) for cell in cells] for name in history.PLOTTED}
    statuses: dict[str, int] = {}
    return {
        "colour": style.colour(track.cell.ppl),
        "setups": [f"{hardware}, settings {fingerprint[:6]}" for hardware, fingerprint in setups],
        "run": [point.run for point in track.points],
        "setup": setup,
        "line": list(_lines(cells, setup)),
        "status": [statuses.setdefault(_status(point), len(statuses)) for point in track.points],
        "statuses": list(statuses),
        "values": {
            name: column for name, column in columns.items() if any(each is not None for each in column)
        },
        "steps": [
            {
                "run": change.run,
                "metric": change.metric,
                "change": str(change),
                "worse": change.worse,
                "commits": _commits(change, runs),
                "packages": ", ".join(change.packages) or "none changed",
            }
            for change in track.changes
        ],
    }


def _lines(cells: Sequence[TimedCell | None], setups: Sequence[int | None]) -> Iterator[int | None]:
    """The line on which each point lies. A line has one set-up, and ends at a gap or a failure."""
    lines: dict[tuple[int | None, int], int] = {}
    breaks = 0
    for cell, setup in zip(cells, setups, strict=True):
        if cell and cell.has_right_answer:
            yield lines.setdefault((setup, breaks), len(lines))
        else:
            breaks += 1
            yield None


def _status(point: trends.Night) -> str:
    reason = point.cell.reason.partition("\n")[0][:REASON_CHARACTERS] if point.cell else ""
    return f"{point.status}: {reason}" if reason else point.status


def _rounded(cell: TimedCell | None, metric: str) -> float | None:
    value = cell.metrics[metric] if cell else None
    return None if value is None else float(f"{value:.6g}")
