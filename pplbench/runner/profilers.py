"""Profiling a child. Each profiler yields a list, which is whole once it has stopped."""

import json
import os
import re
import shutil
import signal
import subprocess
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from pplbench.core.errors import PplbenchError
from pplbench.core.where import Frame, Sampled
from pplbench.runner.process import Child

STACKS_A_SECOND = 80  # py-spy falls behind at more, on the deep stacks of a compiler
PERF_SAMPLES_A_SECOND = 997
STOPPING_S = 60
TEMPLATE_OR_CALL = re.compile(r"<[^<>]*>|\([^()]*\)")
# Stan Math puts a function's derivative in a lambda, whose class is named after the function.
STAN_DERIVATIVE = re.compile(r"callback_vari<.*?(stan::math::(?!var_value|internal)\w+)[<(]")


class ProfilerError(PplbenchError):
    """A profiler is missing, or the system forbids it."""


@contextmanager
def inside(name: str, child: Child) -> Iterator[Sampled]:
    """`name` is a function of child_profilers.py."""
    if child.interpreter.ppl.language != "python":
        raise ProfilerError("Python's profilers cannot see into Julia")
    found: Sampled = []
    child.ask("profiling", do="start_profiler", name=name)
    yield found
    sampled = child.ask("profiling", do="stop_profiler")["sampled"]
    found += [(tuple(Frame(*frame) for frame in stack), amount) for stack, amount in sampled]


@contextmanager
def python_stacks(child: Child) -> Iterator[Sampled]:
    """The main thread's, in the order of time, and also while it waits. Each counts 1."""
    found: Sampled = []
    (file := child.scratch / "stacks.json").unlink(missing_ok=True)
    command = ["py-spy", "record", f"--pid={child.pid}", f"--rate={STACKS_A_SECOND}", f"--output={file}"]
    command += ["--format=speedscope", "--idle", "--nonblocking", "--full-filenames"]
    with (
        inside("from_outside", child),
        _attached(command, "Sampling process", "Python's functions") as process,
    ):
        yield found
        process.send_signal(signal.SIGINT)
    if not file.exists():
        raise ProfilerError("py-spy wrote no profile")
    written = json.loads(file.read_bytes())
    frames = [Frame(each["name"], each["file"], each["line"] or 0) for each in written["shared"]["frames"]]
    for thread in written["profiles"]:
        stacks = [tuple(frames[place] for place in each) for each in thread["samples"]]
        if any(frame.name == "clocked" for stack in stacks for frame in stack):
            # A stack that changed while it was read has lost its outer frames.
            found += [(stack, 1) for stack in stacks if any(map(_is_main, stack))]


def _is_main(frame: Frame) -> bool:
    return frame.name == "main" and frame.file.endswith("runner/child.py")


@contextmanager
def native_functions(child: Child) -> Iterator[Sampled]:
    """The CPU seconds in each one's own code, in the child and in the programs that it starts."""
    found: Sampled = []
    file = child.scratch / "perf.data"
    command = ["perf", "record", f"--pid={child.pid}", f"--freq={PERF_SAMPLES_A_SECOND}", f"--output={file}"]
    command += ["--event=cpu-clock:u", "--no-buildid-cache", "--", "sh", "-c", "echo attached; read _"]
    with _attached(command, "attached", "compiled functions"):
        yield found
    command = ["perf", "report", f"--input={file}", "--stdio", "--quiet", "--fields=period,dso,symbol"]
    report = subprocess.run(
        [*command, "--field-separator=\t"], capture_output=True, text=True, errors="replace"
    )
    for nanoseconds, library, symbol in re.findall(
        r"(?m)^ *(\d+) *\t(.*?) *\t\[.\] (.*?)\s*$", report.stdout
    ):
        if "python" not in library.split(".")[0]:  # the stacks show what the interpreter does
            found.append(((Frame(native_name(symbol, library)),), int(nanoseconds) / 1e9))


def native_name(symbol: str, library: str) -> str:
    """Without template arguments, which run to thousands of characters."""
    if symbol.startswith("0x"):
        return f"code without a name in {re.sub(r' tid [0-9]+', '', library)}"
    if derivative := STAN_DERIVATIVE.search(symbol):
        return derivative[1]
    count = 1
    while count:
        symbol, count = TEMPLATE_OR_CALL.subn("", symbol)
    return symbol.partition("<")[0].strip()  # perf cuts a long name short


@contextmanager
def _attached(command: list[str], greeting: str, seen: str) -> Iterator["subprocess.Popen[bytes]"]:
    """A profiler that has said `greeting`. Its input is closed at the end, and then it must stop.

    `seen` is what it would show.
    """
    name, path = command[0], os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    if not (program := shutil.which(name, path=path)):
        raise ProfilerError(f"{name} is not installed, so {seen} are not shown")
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [program, *command[1:]], stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT
    ) as process:
        try:
            said = ""
            for line in cast(IO[bytes], process.stdout):
                if greeting in (text := line.decode(errors="replace")):
                    break
                said += text
            else:
                raise ProfilerError(
                    f"{seen} are not shown, since {name} could not attach: {' '.join(said.split()[:20])}"
                )
            yield process
            process.communicate(timeout=STOPPING_S)
        except subprocess.TimeoutExpired:
            raise ProfilerError(f"{name} did not stop") from None
        finally:
            process.kill()
