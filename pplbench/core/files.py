"""Writing files so that each is either whole or absent and none of the user's is lost, and naming them."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pplbench.core.errors import InputError

# Patterns that tell our files from others. Each must go on matching what earlier releases wrote.
PAGE_SIGN = rb"\n<footer>Made by pplbench \S+ Figures are drawn"
RECORD_SIGN = rb'\A\s*\{\s*"machine_info"'  # the start, so that a record that was cut short counts


class Use(NamedTuple):
    """A file that a command reads or writes."""

    role: str  # for a message, such as "the baseline"
    path: Path
    sign: bytes | None = None  # of an output: a pattern that any earlier one holds


def protect(inputs: Iterable[Use], outputs: Iterable[Use]) -> None:
    """Refuse an output that would replace an input, another output, or a file that is not ours.

    Call this before any work is done. The signs also save inputs that cannot be listed,
    such as a file that a test opens by itself.
    """
    taken = {_identity(each.path): each for each in inputs}
    # A device or a pipe holds nothing to lose.
    writes = [each for each in outputs if each.path.is_file() or not each.path.exists()]
    for each in writes:
        # Two of one role are one output under two names.
        if (other := taken.setdefault(_identity(each.path), each)).role != each.role:
            raise _clash(other, each)
    for each in writes:
        for folder in each.path.parents:
            if (identity := _identity(folder)) in taken:
                raise _clash(taken[identity], Use(f"a folder for {each.role}", folder))
    for each in filter(_is_foreign, writes):
        raise InputError(
            f"{each.path} was not written by pplbench, and {each.role} would replace it;"
            " move it, or choose another place for the output"
        )


def _clash(first: Use, output: Use) -> InputError:
    alias = "" if first.path.absolute() == output.path.absolute() else f" (as {first.path})"
    return InputError(
        f"{output.path} is both {first.role}{alias} and {output.role}, so one would be lost;"
        " choose another place for the output"
    )


def _identity(path: Path) -> object:
    """The same for every spelling of a path and every link to it, whether or not the file exists yet."""
    real = Path(os.path.realpath(path))
    try:
        status = real.stat()
    except OSError:
        return real
    return status.st_dev, status.st_ino


def _is_foreign(output: Use) -> bool:
    path = Path(os.path.realpath(output.path))
    sign = output.sign or (PAGE_SIGN if output.path.suffix == ".html" else None)
    if sign is None or not path.is_file():
        return False
    content = path.read_bytes()
    return bool(content.strip()) and not re.search(sign, content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to write. A kill or a full disk leaves what was at `path` as it was."""
    if path.exists() and not path.is_file():  # /dev/stdout, say
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")  # its own, among threads and machines too
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write(path: Path, text: str) -> Path:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
    return path


def digest(*parts: object) -> str:
    """A short name for a file or folder, which differs if the repr of any part does."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def has_files(folder: Path) -> bool:
    """At any depth."""
    return any(names for _, _, names in os.walk(folder))
