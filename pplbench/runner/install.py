"""Making a managed environment: programs from conda-forge, libraries from PyPI."""

from __future__ import annotations

import asyncio
import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable
from pathlib import Path

import rattler
import uv

from pplbench.core.errors import CellError, InstallError
from pplbench.ppls.spec import PPL
from pplbench.runner import managed
from pplbench.runner.interpreters import Interpreter
from pplbench.runner.locks import locked
from pplbench.runner.process import Child, Limits

IMPORT_TIMEOUT_S = 600


def install(ppl: PPL, upgrade: bool, say: Callable[[str], None]) -> Interpreter:
    """Leave the PPL's environment at its pins, or at the newest releases. On failure the old one stays."""
    recipe = ppl.newest if upgrade else ppl.pinned
    with locked(managed.folder(ppl.name) / "lock", lambda: say("waiting for another installation")):
        old = managed.current(ppl.name)
        if old and old.recipe == recipe and not upgrade:
            return Interpreter(ppl, old.python, "managed")
        new = managed.Environment(managed.folder(ppl.name) / uuid.uuid4().hex[:8], recipe)
        interpreter = Interpreter(ppl, new.python, "managed")
        try:
            say(f"installing {', '.join(recipe.programs)}")
            _install_programs(new)
            say(f"installing {', '.join(recipe.libraries)}")
            _install_libraries(new)
            say("checking that it imports")
            _check(interpreter)
        except BaseException:
            shutil.rmtree(new.prefix, ignore_errors=True)
            raise
        managed.make_current(ppl.name, new)
        # A run may still be using the one just replaced, so that goes at the next installation.
        _remove_all_but(ppl, {new.prefix, old.prefix} if old else {new.prefix})
        return interpreter


def _install_programs(environment: managed.Environment) -> None:
    async def solve_and_link() -> None:
        records = await rattler.solve(
            ["conda-forge"], environment.recipe.programs, virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, environment.prefix, show_progress=sys.stderr.isatty())

    try:
        asyncio.run(solve_and_link())
    except Exception as error:  # rattler's exceptions share no base class
        raise InstallError(f"conda-forge could not supply the programs: {error}") from None


def _install_libraries(environment: managed.Environment) -> None:
    command = [uv.find_uv_bin(), "pip", "install", "--compile-bytecode", "--python", str(environment.python)]
    # In the prefix, uv follows the user's own settings but not those of the project they stand in.
    if subprocess.run([*command, *environment.recipe.libraries], cwd=environment.prefix).returncode:
        raise InstallError("uv could not install the libraries; its message is above")


def _check(interpreter: Interpreter) -> None:
    try:
        with Child(interpreter, Limits(IMPORT_TIMEOUT_S)) as child:
            child.load()
    except CellError as error:
        raise InstallError(f"the new environment does not work: {error}") from None


def _remove_all_but(ppl: PPL, keep: set[Path]) -> None:
    for path in managed.folder(ppl.name).iterdir():
        if path.is_dir() and path not in keep:
            shutil.rmtree(path, ignore_errors=True)
