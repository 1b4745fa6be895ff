"""From record files to pages and figures."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import vl_convert

from pplbench.core.errors import InputError
from pplbench.core.files import RECORD_SIGN, Use, protect, write
from pplbench.record import runs
from pplbench.record.runs import ForeignRecordError
from pplbench.report.accuracy.table import VIEWS
from pplbench.report.figures.parts import Figure, Spec
from pplbench.report.html import one_run
from pplbench.report.scoreboard import text as scoreboard_text

PAGE, RECORD = "index.html", "record.json"
RUNS = "runs"  # the dashboard's folder of reports
# The latest runs get a report. One for every run of a year would take many minutes, and a gigabyte.
REPORTED_RUNS, REPORTED_CELLS = 14, 300
# The tables that may go beside a page, each with what shows that pplbench wrote it.
TABLE_SIGNS = {
    **dict.fromkeys(("accuracy/curves.csv", "accuracy/table.csv"), rb"\Aproblem,name,ppl,algorithm,"),
    **{
        f"accuracy/{view.name}.tex": rb"\A% Needs \\usepackage\{booktabs\}"
        for view in VIEWS
        if view.of == "worst"
    },
    **dict.fromkeys(("scoreboard/means.csv", "scoreboard/ratios.csv"), rb"\Abaseline,algorithm,metric,"),
}
FEED_SIGN = rb"<title>pplbench alerts</title>"
PIXEL_SCALE = 3
LONGEST_NAME = 100
IMAGE_KINDS: dict[str, Callable[[Spec], bytes]] = {
    "svg": lambda spec: vl_convert.vegalite_to_svg(spec).encode(),
    "png": partial(vl_convert.vegalite_to_png, scale=PIXEL_SCALE),
    "jpg": partial(vl_convert.vegalite_to_jpeg, scale=PIXEL_SCALE),
    "pdf": vl_convert.vegalite_to_pdf,
}


def outputs_of_record(folder: Path) -> list[Use]:
    return [Use("the report's record", folder / RECORD, RECORD_SIGN), *_outputs_of_run(folder)]


def _outputs_of_run(folder: Path, image_kinds: Sequence[str] = ()) -> Iterator[Use]:
    yield Use("the report's page", folder / PAGE)
    for name, sign in TABLE_SIGNS.items():
        yield Use("the report's table", folder / name, sign)
    for kind in image_kinds:
        yield from (Use("the report's figure", path) for path in (folder / "figures").glob(f"*.{kind}"))


def _inputs(records: Sequence[Path]) -> list[Use]:
    return [Use("a record to read", path) for path in records]


def of_record(record: str, folder: Path) -> Path:
    protect([], outputs_of_record(folder))  # a file may have appeared during the run
    page, *_ = of_run([write(folder / RECORD, record)], folder)
    return page


def of_run(
    paths: Sequence[Path],
    folder: Path,
    image_kinds: Sequence[str] = (),
    warn: Callable[[str], None] = lambda _: None,
    night: str | None = None,
) -> Iterator[Path]:
    """Gives each file as it is written, the page first."""
    protect(_inputs(paths), _outputs_of_run(folder, image_kinds))
    report = one_run.Report([runs.read(path) for path in dict.fromkeys(paths)])
    for omission in report.accuracy.omissions:
        warn(f"not pooled: {omission}")
    yield write(folder / PAGE, report.page(night))
    for name, text in report.accuracy.files():
        yield write(folder / "accuracy" / name, text)
    for name, text in scoreboard_text.files(report.scoreboard) if report.scoreboard else ():
        yield write(folder / "scoreboard" / name, text)
    for kind in image_kinds:
        yield from of_figures(report.figures(), folder / "figures", kind)


def of_history(paths: Sequence[Path], folder: Path, advice: str) -> tuple[Path, list[str]]:
    """The page, and why any file was left out of it: one bad night must not cost the rest."""
    from pplbench.report.html import dashboard  # SciPy takes a second to import

    files = [file for path in paths for file in (sorted(path.rglob("*.json")) if path.is_dir() else [path])]
    outputs = [
        Use("the dashboard's page", folder / PAGE),
        Use("the dashboard's feed", folder / dashboard.FEED, FEED_SIGN),
    ]
    protect(_inputs(files), outputs)
    read, left_out, seen = [], [], set()
    for file in files:
        try:
            run = runs.read(file, brief=True)
        except ForeignRecordError:
            continue
        except (InputError, OSError) as error:
            left_out.append(str(error).replace(str(file), file.name))
            continue
        if (identity := (run.when, *run.commands)) not in seen:  # a copy would count as another night
            seen.add(identity)
            read.append(run)
    if not read:
        places = ", ".join(map(str, paths))
        raise InputError("\n".join([f"no record of pplbench in {places}; {advice}", *left_out]))
    board = dashboard.Dashboard(read)
    latest = list(zip(board.nights, board.runs, strict=True))[-REPORTED_RUNS:]
    most_cells = max(len(run.cells) or 1 for _, run in latest)
    affordable = max(REPORTED_CELLS // most_cells, 1)
    reported = latest[-affordable:]
    outputs += [each for name, _ in reported for each in _outputs_of_run(folder / RUNS / name)]
    protect(_inputs(files), outputs)  # only now are the folders of the reports known
    for name, run in reported:
        with suppress(InputError):  # a record may have been cut down to what a history needs
            list(of_run([run.file], folder / RUNS / name, night=name))
    links = {name: f"{RUNS}/{name}/{PAGE}" for name in board.nights if (folder / RUNS / name / PAGE).exists()}
    write(folder / dashboard.FEED, board.feed())
    return write(folder / PAGE, board.page(links, left_out)), left_out


def of_figures(figures: Iterable[tuple[str, Figure]], folder: Path, kind: str) -> Iterator[Path]:
    """They are drawn without a browser."""
    folder.mkdir(parents=True, exist_ok=True)
    taken: set[str] = set()
    for name, figure in figures:
        stem = re.sub(r"[^\w.-]+", "_", name)[-LONGEST_NAME:].lstrip(".-").rstrip("_")
        while stem.lower() in taken:
            stem += "_"
        taken.add(stem.lower())
        path = folder / f"{stem}.{kind}"
        path.write_bytes(IMAGE_KINDS[kind](figure.spec))
        yield path
