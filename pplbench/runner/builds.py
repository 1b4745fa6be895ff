"""One build of a program for all of its algorithms, and for all the workers of a run."""

import json
import math
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pplbench.core import files
from pplbench.core.errors import CellError, InstallError
from pplbench.core.files import digest
from pplbench.core.settings import Settings
from pplbench.core.version import VERSION
from pplbench.environments import managed
from pplbench.environments.locks import locked
from pplbench.ppls.stan import toolchain
from pplbench.ppls.terms import PLAIN
from pplbench.runner.execution import Execution
from pplbench.runner.process import Allowance, Child
from pplbench.runner.session import Build, Task, write_job


def variant(settings: Settings) -> str:
    """The end of a build's name. It has the settings that a compiler may need, if not at their defaults."""
    names = [value for name, value in settings.execution.items() if name in ("device", "precision")]
    return "".join(f"-{name}" for name in names) + ("-threads" if settings.threads > 1 else "")


def obtain(
    folder: Path,
    run_id: str,
    make: Callable[[Path], tuple[float, ...]],
    on_wait: Callable[[], None],
    for_a_cell: bool = True,
) -> Build:
    """`make` fills the folder and returns `Build`'s figures, which belong to its run alone.

    It is cold for the first cell that asks for it, even if the run made it earlier to inspect the program.
    """
    receipt, unused = folder.with_suffix(".json"), folder.with_suffix(".unused")
    with locked(folder.with_suffix(".lock"), on_wait):
        if is_new := not (receipt.exists() and folder.exists()):
            receipt.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)  # what an interrupted build left
            folder.mkdir()
            files.write(receipt, json.dumps([run_id, *make(folder)]))
            unused.touch()
        made_by, *figures = json.loads(receipt.read_text())
        if made_by != run_id:
            return Build(folder, "kept")
        state: Literal["cold", "shared"] = "cold" if unused.exists() else "shared"
        if for_a_cell:
            unused.unlink(missing_ok=True)
        return replace(Build(folder, state, *figures), is_new=is_new)


def build_for(
    task: Task, execution: Execution, cores: Sequence[int], for_a_cell: bool = True
) -> Build | None:
    """The program's build, made now unless there is one. None for a PPL that needs none."""
    interpreter, progress = execution.interpreter, execution.progress
    if not interpreter.ppl.needs_build:
        return None

    def make(folder: Path) -> tuple[float, ...]:
        # A child of its own keeps the compiler's memory out of whichever cell happens to come first.
        allowance = Allowance(execution.timeout_s, execution.memory_mb)
        with Child(interpreter, allowance, cores, progress, task.settings) as child:
            child.shares_core = execution.shares_core
            if task.session and task.workload_file:
                task.session.load(child, task)
            else:
                child.load()
            reply = child.ask("compilation", do="build", job_file=write_job(child, task, folder))
        return reply["wall_s"], reply["cpu_s"], child.peak_rss_mb, reply["queued_s"]

    root = (execution.keep_builds and interpreter.kept_builds) or execution.run_folder
    maker = digest(
        task.program_hash, VERSION, interpreter.executable, interpreter.overlay, interpreter.toolchain
    )
    maker += f"-{task.workload_file.stem}" if task.workload_file else ""  # its file may build something else
    maker += variant(task.settings)
    folder, run = root / f"{interpreter.ppl.name}-{maker}", execution.run_folder.name
    return obtain(folder, run, make, lambda: progress("waiting for a shared build"), for_a_cell)


def precompile(execution: Execution, cores: Sequence[int], settings: Settings = PLAIN) -> None:
    """Do the PPL's own one-off building, once a run. Otherwise it would add to the first cell's figures."""
    interpreter, options = execution.interpreter, toolchain.options_for(settings)

    def wait() -> None:
        execution.progress("waiting for precompilation")

    def julia_project(_folder: Path) -> tuple[float, ...]:
        with Child(interpreter, Allowance(math.inf), cores, execution.progress) as child:
            child.ask("precompilation", do="precompile")
        return ()

    def cmdstan_with_options(_folder: Path) -> tuple[float, ...]:
        assert interpreter.cmdstan
        execution.progress("precompilation")
        try:
            with locked(managed.home() / "cmdstan.lock", wait):  # other runs may use this CmdStan too
                toolchain.build_shared_parts(interpreter.cmdstan, options)
        except InstallError as error:
            raise CellError(str(error)) from None
        return ()

    if interpreter.ppl.language == "julia" and interpreter.source != "managed":
        make, place = julia_project, interpreter.place
    elif options and interpreter.cmdstan:
        make, place = cmdstan_with_options, f"{interpreter.cmdstan}{options}"
    else:
        return
    folder = execution.run_folder / f"precompiled-{digest(place)}"
    obtain(folder, "", make, wait)
