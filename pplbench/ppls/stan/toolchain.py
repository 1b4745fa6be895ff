"""What make needs in order to build a Stan program."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pplbench.core.settings import Settings

# conda's CmdStan finds its compiler through the variables that activation sets.
ACTIVATE = """
export CONDA_PREFIX="$0" PATH="$0/bin:$PATH"
for script in "$0"/etc/conda/activate.d/*.sh; do . "$script" >&2; done
exec env -0
"""


def variables_for(cmdstan: Path) -> dict[str, str]:
    """The environment, with CmdStan's conda prefix activated if it has one."""
    prefix = cmdstan.parent.parent
    if not (prefix / "conda-meta").is_dir() or os.environ.get("CONDA_PREFIX") == str(prefix):
        return dict(os.environ)
    entries = os.fsdecode(subprocess.check_output(["bash", "-c", ACTIVATE, prefix])).split("\0")
    return dict(entry.partition("=")[::2] for entry in entries if entry)


def options_for(settings: Settings) -> dict[str, str]:
    """make's options. Without threads, `reduce_sum`, `map_rect` and Pathfinder's paths stay on one core."""
    return {"STAN_THREADS": "true"} if settings.threads > 1 else {}


def compiler(command: str, variables: Mapping[str, str]) -> dict[str, str]:
    """Its own first line about itself, under the key "compiler". Nothing if it cannot be run."""
    try:
        said = subprocess.check_output([*shlex.split(command), "--version"], env=variables, text=True)
    except (OSError, subprocess.CalledProcessError):
        return {}
    return {"compiler": said.partition("\n")[0]}


def suits_make(folder: Path) -> bool:
    """make splits a path at its spaces, and gives other characters a meaning."""
    return re.fullmatch(r"[\w/.+-]+", str(folder), re.ASCII) is not None


@contextmanager
def plain_folder() -> Iterator[Path]:
    """A temporary folder whose path suits make."""
    with tempfile.TemporaryDirectory(prefix="pplbench-", dir="/tmp") as folder:
        yield Path(folder)
