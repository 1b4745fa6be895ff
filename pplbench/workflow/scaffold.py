"""`pplbench init`: copy this project's own suite into a user's repository."""

import shutil
from pathlib import Path

from pplbench.core.errors import InputError

PACKAGE = Path(__file__).parent.parent
FOLDERS = ("benchmarks", "fixtures")


def copy_suite(target: Path) -> list[Path]:
    """Write the files that are missing. If one of the user's is in the way, write nothing."""
    packaged = PACKAGE / "_suite"  # a wheel has it; a source checkout has the originals
    root = packaged if packaged.is_dir() else PACKAGE.parent
    copies = {
        target / path.relative_to(root): path for name in FOLDERS for path in (root / name).glob("*.py")
    }
    in_the_way = [
        str(copy)
        for copy, source in sorted(copies.items())
        if copy.exists() and copy.name != "__init__.py" and copy.read_bytes() != source.read_bytes()
    ]
    if in_the_way:
        raise InputError(
            f"nothing was written, because these exist and differ: {', '.join(in_the_way)}."
            " Move them, or choose another folder"
        )
    missing = sorted(copy for copy in copies if not copy.exists())
    for folder in {copy.parent for copy in missing}:
        folder.mkdir(parents=True, exist_ok=True)
    for copy in missing:
        shutil.copyfile(copies[copy], copy)
    return missing
