"""A child as the harness sees it: something to ask, that may crash, hang or grow."""

import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import psutil

from pplbench.core.errors import CellError, InstallError, ProgramError
from pplbench.core.option_names import option
from pplbench.core.settings import Settings
from pplbench.environments import suggested_fixes
from pplbench.environments.interpreters import Interpreter
from pplbench.ppls import terms
from pplbench.ppls.terms import PLAIN
from pplbench.runner import wire
from pplbench.runner.process_tree import ProcessTree

IMPORT_TIMEOUT_S = 600
TIMED_OUT = "timed out"
TAIL_BYTES = 8192
TAIL_LINES = 30
READ_BYTES = 1 << 20
# Looks at the child start often, to catch short-lived programs, and thin out so as not to disturb it.
FIRST_LOOK_S, LAST_LOOK_S = 0.03, 0.5
LOOKING_SHARE = 0.02  # the most of one core that looks may take, if the cell runs on several
# Outlives a harness that is killed outright, and sees its pipe close. It kills the child's group, and any
# daemon that left the group but still has the child's mark in its environment.
MARK = "PPLBENCH_CHILD"
GUARD = f"""
read _
kill -s KILL -- "-$0" $(grep -lszxF "{MARK}=$1" /proc/[0-9]*/environ | cut -d/ -f3)
rm -rf -- "$1"
"""


@dataclass(frozen=True)
class Allowance:
    """The time and memory that a child may use."""

    timeout_s: float
    memory_mb: float | None = None
    started: float = field(default_factory=time.monotonic)


def next_pause(pause_s: float, look_s: float, cores: int) -> float:
    """The time until the next look at a child, if the last look took `look_s` of CPU time.

    Measuring many processes is slow, and a cell with several cores may have left none free for it.
    """
    usual = min(2 * pause_s, LAST_LOOK_S)
    return max(usual, look_s / LOOKING_SHARE) if cores > 1 else usual


def _without_queueing(answer: dict[str, Any]) -> dict[str, Any]:
    if not answer.get("cpu_s"):
        return answer
    share = min((answer["cpu_s"] + (answer.get("off_cpu_s") or 0)) / answer["wall_s"], 1)
    shortened = {name: share * answer[name] for name in ("wall_s", "import_s") if name in answer}
    return answer | shortened | {"queued_s": 0.0}


def _idle_s(cores: Sequence[int]) -> float | None:
    """How long these cores have had nothing to do. None if the child is not pinned to any."""
    times = psutil.cpu_times(percpu=True)
    if not cores or max(cores) >= len(times):
        return None
    return float(sum(times[core].idle + times[core].iowait for core in cores))


def queued_seconds(wall_s: float, cpu_s: float, idle_s: float, cores: int) -> float:
    """The time that other work may have cost. It had the cores whenever they were neither ours nor idle."""
    return max(min(cores * wall_s - cpu_s - idle_s, wall_s - cpu_s / cores), 0.0)


class Child:
    def __init__(
        self,
        interpreter: Interpreter,
        allowance: Allowance,
        cores: Sequence[int] = (),
        progress: Callable[[str], None] = lambda _stage: None,
        settings: Settings = PLAIN,
        caches: Path | None = None,
    ) -> None:
        self.interpreter, self._allowance, self._progress = interpreter, allowance, progress
        self.cores, self._settings, self._caches = cores, settings, caches
        self._tail = b""
        self.shares_core = False  # if so, its answers leave out the time that it queued for the core

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pplbench-")))
            self.caches = self._caches or self.scratch / "caches"  # where its PPL keeps what it compiles
            self.caches.mkdir(exist_ok=True)
            self._start(stack)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._cleanup.close()

    def _start(self, stack: ExitStack) -> None:
        self._replies, reply_end = os.pipe()
        stack.callback(os.close, self._replies)
        try:
            self._process = subprocess.Popen(
                self.interpreter.command("runner.child", str(reply_end)),
                env={
                    **self.interpreter.variables(),
                    **terms.variables(self._settings),
                    terms.CACHES: str(self.caches),
                    MARK: str(self.scratch),
                },
                cwd=self.scratch,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[reply_end],
                start_new_session=True,
            )
        except OSError as error:
            raise CellError(f"cannot run {self.interpreter.executable}: {error}") from None
        finally:
            os.close(reply_end)
        stack.enter_context(self._process)
        self._tree = ProcessTree(self._process.pid)
        guard = ["/bin/sh", "-c", GUARD, str(self._process.pid), str(self.scratch)]
        stack.enter_context(
            subprocess.Popen(guard, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True)
        )
        stack.callback(self._tree.kill)
        if self.cores:
            os.sched_setaffinity(self._process.pid, self.cores)
        assert self._process.stdout is not None
        self._output = self._process.stdout.fileno()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def peak_rss_mb(self) -> float:
        return self._tree.peak_mb

    @property
    def rss_mb(self) -> float:
        """At the end of the last request."""
        return self._tree.mb

    def load(self, sampler: Path | None = None, adapter: Path | None = None) -> float:
        """Import the PPL's adapter, or another, and any added sampler. Returns the seconds that took."""
        files = {"adapter": str(adapter or self.interpreter.ppl.adapter), "sampler": sampler and str(sampler)}
        return float(self.ask("import", do="load", **files)["wall_s"])

    def ask(self, stage: str, **request: Any) -> dict[str, Any]:
        """Send a request and wait for its answer. `stage` names it in progress lines and errors."""
        assert self._process.stdin is not None
        idle_before = _idle_s(self.cores)
        with suppress(BrokenPipeError):  # the wait below reports a dead child
            self._process.stdin.write(wire.encode(request))
        reply, pause = bytearray(), FIRST_LOOK_S
        next_look = time.monotonic() + pause
        open_pipes = [self._replies, self._output]
        while not reply.endswith(b"\n"):
            for pipe in select.select(open_pipes, [], [], max(next_look - time.monotonic(), 0))[0]:
                if not (chunk := os.read(pipe, READ_BYTES)):
                    open_pipes.remove(pipe)
                elif pipe == self._replies:
                    reply += chunk
                else:
                    self._keep(chunk)
            if time.monotonic() >= next_look:
                before = time.thread_time()
                self._look(stage)
                pause = next_pause(pause, time.thread_time() - before, self._settings.cores)
                next_look = time.monotonic() + pause
        idle_after = _idle_s(self.cores)
        self._look(stage)
        answer = wire.decode(bytes(reply))
        if "wall_s" in answer:
            answer["queued_s"] = None
            if answer["cpu_s"] is not None and idle_before is not None and idle_after is not None:
                times = answer["wall_s"], answer["cpu_s"], idle_after - idle_before
                answer["queued_s"] = queued_seconds(*times, len(self.cores))
        if "fault" in answer:
            failed = f"the {self.interpreter.ppl.name} program failed during {stage}"
            advice = suggested_fixes.for_missing_import(self.interpreter, answer["fault"])
            raise ProgramError("\n  ".join([failed, *answer["fault"].splitlines(), *filter(None, [advice])]))
        return _without_queueing(answer) if self.shares_core else answer

    def successor(self) -> "Child":
        """Another process like this one, which finds its caches. It has a time allowance of its own."""
        allowance = replace(self._allowance, started=time.monotonic())
        return Child(self.interpreter, allowance, self.cores, self._progress, self._settings, self.caches)

    def renew(self) -> None:
        """Start its time allowance again."""
        self._allowance = replace(self._allowance, started=time.monotonic())

    def _keep(self, output: bytes) -> None:
        self._tail = (self._tail + output)[-TAIL_BYTES:]

    def _look(self, stage: str) -> None:
        self._tree.measure()
        allowance = self._allowance
        if (code := self._process.poll()) is not None:
            ending = f"exited with code {code}" if code >= 0 else f"was killed ({signal.strsignal(-code)})"
            advice = self._advice(stage)
            raise self._error(f"the child {ending} during {stage}{f'; {advice}' if advice else ''}")
        if time.monotonic() - allowance.started > allowance.timeout_s:
            raise self._error(
                f"{TIMED_OUT} after {allowance.timeout_s:g} s, during {stage}; see {option('timeout')}"
            )
        if allowance.memory_mb is not None and self.peak_rss_mb > allowance.memory_mb:
            raise self._error(
                f"used {self.peak_rss_mb:.0f} MB during {stage},"
                f" over {option('memory')}={allowance.memory_mb:g}"
            )
        self._progress(stage)

    def _advice(self, stage: str) -> str | None:
        if stage == "import" and self.interpreter.source == "managed" and self._settings.device == "cpu":
            return f"if its environment is damaged, run `pplbench install {self.interpreter.ppl.name}`"
        return suggested_fixes.for_missing_package(self.interpreter, self._last_output())

    def _last_output(self) -> str:
        if select.select([self._output], [], [], 0)[0]:
            self._keep(os.read(self._output, READ_BYTES))
        return self._tail.decode(errors="replace").strip()

    def _error(self, reason: str) -> CellError:
        lines = self._last_output().splitlines()[-TAIL_LINES:]
        return CellError("\n  ".join([f"{reason}\nIts last output:", *lines]) if lines else reason)


def require_import(interpreter: Interpreter) -> None:
    """The test of an environment that has just been made."""
    try:
        with Child(interpreter, Allowance(IMPORT_TIMEOUT_S)) as child:
            child.load()
    except CellError as error:
        raise InstallError(f"the environment does not work: {error}") from None
