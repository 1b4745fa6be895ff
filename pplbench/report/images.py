"""Figures as files, drawn without a browser."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import vl_convert

from pplbench.report.figures.parts import Figure

WIDTH_PX = 640
PNG_SCALE = 3
LONGEST_NAME = 100


def save(figures: Iterable[tuple[str, Figure]], folder: Path, kind: str) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    taken: set[str] = set()
    for name, figure in figures:
        stem = re.sub(r"[^\w.-]+", "_", name)[-LONGEST_NAME:].lstrip(".-")
        while stem.lower() in taken:
            stem += "_"
        taken.add(stem.lower())
        spec, path = {**figure.spec, "width": WIDTH_PX}, folder / f"{stem}.{kind}"
        if kind == "svg":
            path.write_text(vl_convert.vegalite_to_svg(spec), encoding="utf-8")
        else:
            path.write_bytes(vl_convert.vegalite_to_png(spec, scale=PNG_SCALE))
        yield path
