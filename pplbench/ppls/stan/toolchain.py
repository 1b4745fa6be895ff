"""What make needs in order to build a Stan program."""

import os
import platform
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pplbench.core.errors import InstallError
from pplbench.core.files import digest
from pplbench.core.settings import Settings

# conda's CmdStan finds its compiler through the variables that activation sets.
ACTIVATE = """
export CONDA_PREFIX="$0" PATH="$0/bin:$PATH"
for script in "$0"/etc/conda/activate.d/*.sh; do . "$script" >&2; done
exec env -0
"""
CONDA_FLAGS = ("CPPFLAGS", "CXXFLAGS")  # activation puts -O2 in these, which overrides CmdStan's -O3
THIS_MACHINE = f"_{digest(platform.node())[:6]}"
USUAL_BUILD = "# pplbench builds with CmdStan's own flags.\nPRECOMPILED_HEADERS=true"


def variables_for(cmdstan: Path) -> dict[str, str]:
    """The environment, with CmdStan's conda prefix activated if it has one."""
    prefix = cmdstan.parent.parent
    if not (prefix / "conda-meta").is_dir() or os.environ.get("CONDA_PREFIX") == str(prefix):
        return dict(os.environ)
    entries = os.fsdecode(subprocess.check_output(["bash", "-c", ACTIVATE, prefix])).split("\0")
    activated = dict(entry.partition("=")[::2] for entry in entries if entry)
    if has_usual_build(cmdstan):
        activated |= {name: os.environ.get(name, "") for name in CONDA_FLAGS}
    return activated


def has_usual_build(cmdstan: Path) -> bool:
    """Whether `give_usual_build` has changed it."""
    local = cmdstan / "make" / "local"
    return local.is_file() and USUAL_BUILD in local.read_text(errors="replace")


def give_usual_build(cmdstan: Path) -> None:
    """Make conda-forge's CmdStan build as one from `install_cmdstan` does, which is much sooner."""
    local = cmdstan / "make" / "local"
    lines = local.read_text()
    local.unlink()  # it may be a link into conda's cache of packages
    local.write_text(f"{lines}\n{USUAL_BUILD}\n")
    for made in (cmdstan / "src" / "cmdstan").glob("main*.[od]"):
        made.unlink()
    build_shared_parts(cmdstan, {})


def build_shared_parts(cmdstan: Path, options: Mapping[str, str]) -> None:
    """The main object file and the precompiled header, which make would otherwise add to the first build."""
    rule = "shared: $(CMDSTAN_MAIN_O) $(PRECOMPILED_MODEL_HEADER)"
    settings = [f"{name}={value}" for name, value in options.items()]
    command = ["make", "-C", str(cmdstan), "-j2", "-f", "makefile", "-f", "-", *settings, "shared"]
    done = subprocess.run(command, input=rule, env=variables_for(cmdstan), capture_output=True, text=True)
    if done.returncode:
        raise InstallError(f"CmdStan in {cmdstan} could not be built:\n{done.stderr.strip()[-2000:]}")


def options_for(settings: Settings, machine: str = THIS_MACHINE) -> dict[str, str]:
    """make's options. Without threads, `reduce_sum`, `map_rect` and Pathfinder's paths stay on one core."""
    options = {"STAN_THREADS": "true"} if settings.threads > 1 else {}
    if settings.compilation != "optimized":
        return options
    # Eigen aligns its arrays to suit the instructions, so CmdStan's main file must be compiled with the same.
    # STAN_FLAGS ends the name of that object, which suits only the machine that made it.
    ending = f"_native{machine}{'_threads' * bool(options)}"
    return options | {"CXXFLAGS_OPTIM": "-march=native", "STAN_FLAGS": ending, "PRECOMPILED_HEADERS": "false"}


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
