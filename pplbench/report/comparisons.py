"""The part of the terminal summary that says how each cell fared against its baseline."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from pplbench.report import diagnosis
from pplbench.report.diagnosis import Fields


def summary(cells: Sequence[Fields], gone: Sequence[str], warn_only: bool) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it should stand out."""
    shared: dict[str, None] = {}
    verdicts = Counter[str]()
    for cell in cells:
        if (comparison := cell["comparison"]) is None:
            yield f"{cell['cell']}: not compared, since its result is broken or unfinished", True
            verdicts["not compared"] += 1
            continue
        compared = comparison["method"] is not None
        regressed = comparison["verdict"] == "regressed" and not comparison["accepted"]
        verdicts[comparison["verdict"] if compared else "not compared"] += 1
        warning = "WARNING: " if regressed and warn_only else ""
        yield f"{warning}{cell['cell']}: {diagnosis.headline(comparison)}", regressed or not compared
        if compared:
            yield from ((f"  {line}", False) for line in diagnosis.findings(comparison))
            shared |= dict.fromkeys(diagnosis.shared(cell["ppl"], comparison))
    yield from ((line, False) for line in shared)
    if gone:
        yield f"gone (saved, but not in this run): {', '.join(gone)}", True
    if verdicts["not compared"] == len(cells):
        yield (
            "WARNING: NOTHING WAS COMPARED, so no regression could be found; see --ppl-require-baseline",
            True,
        )
    else:
        yield ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()), False
