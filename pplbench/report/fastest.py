"""A race's answer: as text, as a page and as JSON."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

import vl_convert
from tabulate import tabulate

from pplbench.core import files
from pplbench.core.files import Use
from pplbench.core.version import VERSION
from pplbench.race.standings import WAITS, Standings, WaitTime, WayResult, Ways
from pplbench.report import html, style
from pplbench.report.write_files import PAGE

JSON_SIGN = rb'\A\{\s*"pplbench_fastest"'
# What to try if no way is left, by a word of the reason.
ADVICE = {
    "divergence_rate": "raise target_accept in your script, or give group effects a non-centred form",
    "constant_chains": "give starting values in your script, since a chain never left its random one",
    "rhat_max": "give starting values, warm up longer, or look for parameters that the data cannot separate",
    "ess_": "take more draws in your script, or rescale the parameters that mix slowly",
    "its posterior is not": "look for several modes, and give starting values",
}


def outputs(report: Path | None, record: Path | None) -> Iterator[Use]:
    if report:
        yield Use("the report's page", report / PAGE)
    if record:
        yield Use("the JSON file", record, JSON_SIGN)


def text(ways: Ways) -> str:
    answers = [
        f"{wait}, {WAITS[wait]}:\n  {_answer(ways.standings(wait))}"
        for wait in WAITS
        if ways.standings(wait).winners
    ]
    table = tabulate(_rows(ways), ["way", *WAITS, ""], disable_numparse=True)
    code = [f"For {waits}: {name}\n\n{lines}" for waits, name, lines in _to_paste(ways)]
    return "\n\n".join(
        filter(None, [_title(ways), "\n".join(answers), table, "\n".join(_notes(ways)), *code])
    )


def _title(ways: Ways) -> str:
    return f"{ways.problem}: seconds to an ESS of {ways.ess:,}, on {style.counted(ways.cores, 'core')}"


def _answer(standings: Standings) -> str:
    best, *tied = standings.winners
    time = standings.time(best)
    assert time
    words = f"{best.name}, {_shown(time)}"
    yardstick = next(each for each in standings.ways if each.is_yardstick)
    if yardstick.times["repeat"] and not (yardstick.dropped or yardstick in standings.winners):
        measured = yardstick.typical(standings.wait)
        gain = (measured or standings.at_least(yardstick)) / time.seconds
        words += f", {'' if measured else 'at least '}{gain:,.{gain < 10:d}f}× as fast as {yardstick.name}"
    return words + (f". It ties with {'; '.join(each.name for each in tied)}" if tied else "")


def _shown(time: WaitTime) -> str:
    if time.low is None or time.high is None:
        return f"{style.seconds(time.seconds)} (measured once)"
    return f"{style.seconds(time.seconds)} ({style.seconds(time.low)} to {style.seconds(time.high)})"


def _rows(ways: Ways) -> Iterator[list[str]]:
    for way in ways:
        times = [None if way.dropped else way.typical(wait) for wait in WAITS]
        count = len(way.times["repeat"])
        runs = "dropped" if way.dropped else style.counted(count, "run") if count else "not run"
        yield [way.name, *(style.seconds(each) if each else "-" for each in times), runs]


def _notes(ways: Ways) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for way in ways:
        if way.dropped:
            by_reason.setdefault(way.dropped, []).append(way.name)
    for reason, names in by_reason.items():
        yield f"{'; '.join(names)}: {reason}"
    if all(way.dropped for way in ways):
        yield "No way gave a right posterior, so there is no winner."
        yield from (
            f"To try: {what}." for word, what in ADVICE.items() if any(word in each for each in by_reason)
        )
    if ways.shared:
        yield f"Not proven to be the same posterior: these are judged only on {', '.join(ways.shared)}."
    if ways.shared_cores:
        yield "Other work shared the cores, and lengthened some of these times."
    if not ways.is_complete:
        yield "The race was interrupted, so a way that it did not finish may be faster."


def _to_paste(ways: Ways) -> Iterator[tuple[str, str, str]]:
    """The waits, the name and the lines of as few ways as win them all."""
    left = {wait: winners for wait in WAITS if (winners := ways.standings(wait).winners)}
    while left:
        way = max(ways, key=lambda each: sum(each in winners for winners in left.values()))
        won = [wait for wait, winners in left.items() if way in winners]
        left = {wait: winners for wait, winners in left.items() if wait not in won}
        yield "all fits" if len(won) == len(WAITS) else f"{' and '.join(won)} fits", way.name, _lines(way)


def _lines(way: WayResult) -> str:
    settings = ", ".join(f"{name}={value}" for name, value in way.settings.items() if name != "seed")
    install = f"# First: pip install {shlex.join(way.packages)}\n" if way.packages else ""
    return install + (way.code or f"# The settings: {settings}")


def write_json(ways: Ways, path: Path) -> Path:
    def of_way(way: WayResult) -> dict[str, object]:
        names = "name cell settings is_yardstick dropped packages code times"
        names += " seconds_to_ess warm_seconds_to_ess cold_seconds_to_ess"
        return {name: getattr(way, name) for name in names.split()}

    def of_wait(standings: Standings) -> dict[str, object]:
        time = standings.time(standings.winners[0]) if standings.winners else None
        return {"winners": [each.name for each in standings.winners], **(time._asdict() if time else {})}

    record = {
        "pplbench_fastest": VERSION,
        **{name: getattr(ways, name) for name in ("problem", "cores", "ess", "is_complete", "shared_cores")},
        "shared": ways.shared,
        "waits": {wait: of_wait(ways.standings(wait)) for wait in WAITS},
        "ways": [of_way(each) for each in ways],
    }
    return files.write(path, json.dumps(record, indent=1, allow_nan=False))


def write_page(ways: Ways, folder: Path) -> Path:
    answers = {wait: _answer(each) for wait in WAITS if (each := ways.standings(wait)).winners}
    page = html.render(
        "fastest.html",
        title=_title(ways),
        waits=WAITS,
        answers=answers,
        chart=vl_convert.vegalite_to_svg(_chart(ways)) if answers else None,
        rows=list(_rows(ways)),
        notes=list(_notes(ways)),
        to_paste=list(_to_paste(ways)),
    )
    return files.write(folder / PAGE, page)


def _chart(ways: Ways) -> dict[str, object]:
    bars = [
        {"way": way.name, "wait": wait, **time._asdict(), "text": style.seconds(time.seconds)}
        for wait in WAITS
        for way in ways.standings(wait).ranked
        if (time := ways.standings(wait).time(way))
    ]
    x = {"field": "seconds", "type": "quantitative", "title": f"seconds to an ESS of {ways.ess:,}"}
    colours = {"domain": list(WAITS), "range": ["#0072B2", "#E69F00", "#009E73"]}
    colour = {"field": "wait", "scale": colours, "legend": {"orient": "top", "title": None}}
    return {
        "data": {"values": bars},
        "transform": [{"calculate": "max(datum.seconds, datum.high)", "as": "end"}],
        "width": 460,
        "height": {"step": 14},
        "encoding": {
            "y": {
                "field": "way",
                "sort": [each.name for each in ways],
                "title": None,
                "axis": {"labelLimit": 300},
            },
            "yOffset": {"field": "wait", "sort": list(WAITS)},
        },
        "layer": [
            {"mark": "bar", "encoding": {"x": x, "color": colour}},
            {"mark": "rule", "encoding": {"x": {**x, "field": "low"}, "x2": {"field": "high"}}},
            {
                "mark": {"type": "text", "align": "left", "dx": 4},
                "encoding": {"x": {**x, "field": "end"}, "text": {"field": "text"}},
            },
        ],
    }
