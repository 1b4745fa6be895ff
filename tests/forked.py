"""Runs pytest in a fork of a process that has imported the libraries, which is most of a short run's time.

Nothing of pplbench is imported here, so each run loads it afresh.
"""

import atexit
import multiprocessing
import os
import runpy
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["arviz_stats.base.array", "jinja2", "msgspec", "pytest", "scipy.stats"])


def run_pytest(arguments, folder, variables, timeout):
    """Its exit code and output."""
    with NamedTemporaryFile() as log:
        process = FORKS.Process(target=_become_pytest, args=(arguments, folder, variables, log.name))
        process.start()
        process.join(timeout)
        process.kill()
        return process.exitcode, Path(log.name).read_text()


def _become_pytest(arguments, folder, variables, log):
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    sys.path[:0] = [str(folder), *variables["PYTHONPATH"].split(os.pathsep)]
    sys.argv = ["pytest", *map(str, arguments)]
    try:
        runpy.run_module("pytest", run_name="__main__", alter_sys=True)
    finally:
        atexit._run_exitfuncs()  # multiprocessing would skip them
