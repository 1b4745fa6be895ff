"""Writing files so that each is either whole or absent, and naming them."""

import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
