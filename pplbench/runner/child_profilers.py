"""The profilers that run inside a child. Each yields a list, which is whole once it has stopped."""

import contextlib
import gc
import gzip
import json
import os
import re
import sys
import tempfile
import threading
import traceback
import tracemalloc
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pplbench.core.where import Frame, Sampled

PR_SET_PTRACER = 0x59616D61
ALLOCATION_FRAMES, ALLOCATIONS = 2, 200  # each frame slows every allocation
LOOK_S, NEW_PEAK = 0.01, 1.25


@contextmanager
def from_outside() -> Iterator[Sampled]:
    """Lets the harness's profiler read this process. By default, Ubuntu lets only an ancestor."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_PTRACER, *map(ctypes.c_ulong, (os.getppid(), 0, 0, 0)))
    yield []


@contextmanager
def kept_memory() -> Iterator[Sampled]:
    found: Sampled = []
    tracemalloc.start(ALLOCATION_FRAMES)
    yield found
    gc.collect()
    found += _allocations(tracemalloc.take_snapshot())


@contextmanager
def peak_memory() -> Iterator[Sampled]:
    """tracemalloc does not say what was alive at the peak, so a thread looks whenever memory has grown."""
    found: Sampled = []
    done, seen = threading.Event(), 0
    tracemalloc.start(ALLOCATION_FRAMES)
    highest = tracemalloc.take_snapshot()

    def look(growth: float) -> None:
        nonlocal highest, seen
        if (now := tracemalloc.get_traced_memory()[0]) > growth * seen:
            highest, seen = tracemalloc.take_snapshot(), now

    def watch() -> None:
        while not done.wait(LOOK_S):
            look(NEW_PEAK)

    (thread := threading.Thread(target=watch, daemon=True)).start()
    yield found
    done.set()
    thread.join()
    look(1)
    found += _allocations(highest)


def _allocations(snapshot: tracemalloc.Snapshot) -> Sampled:
    tracemalloc.stop()  # or it would trace this work too
    return [
        (tuple(Frame("", frame.filename, frame.lineno) for frame in each.traceback), each.size / 2**20)
        for each in snapshot.statistics("traceback")[:ALLOCATIONS]
        if each.traceback[-1].filename != tracemalloc.__file__
    ]


@contextmanager
def xla_compilations() -> Iterator[Sampled]:
    """Each with the stack that led to it outside JAX and, where JAX tells, the name of what was compiled."""
    import jax

    found: Sampled = []

    def note(event: str, _seconds: float, fun_name: str = "", **_details: object) -> None:
        if event.endswith("/backend_compile_duration"):
            stack = [Frame(each.name, each.filename, each.lineno or 0) for each in traceback.extract_stack()]
            inner = (jax.__path__[0], contextlib.__file__)
            outside = [each for each in stack if not any(map(Path(each.file).is_relative_to, inner))]
            found.append(((*outside, Frame(fun_name)) if fun_name else tuple(outside), 1))

    jax.monitoring.register_event_duration_secs_listener(note)
    yield found


@contextmanager
def xla_operations() -> Iterator[Sampled]:
    import jax

    found: Sampled = []
    with tempfile.TemporaryDirectory(dir=".") as folder:
        with jax.profiler.trace(folder):
            yield found
        [file] = Path(folder).rglob("*.trace.json.gz")
        events = json.loads(gzip.decompress(file.read_bytes()))["traceEvents"]
    found += _own_seconds([each for each in events if "hlo_op" in each.get("args", ())])


def _own_seconds(events: list[dict[str, Any]]) -> Sampled:
    """By kind of operation, since two compilations number theirs differently. A loop leaves out its body."""
    microseconds: Counter[str] = Counter()
    around: list[tuple[tuple[int, float], str]] = []  # the thread and end of each open one, with its kind
    for event in sorted(events, key=lambda each: (each["tid"], each["ts"], -each["dur"])):
        while around and around[-1][0] <= (event["tid"], event["ts"]):
            around.pop()
        if around:
            microseconds[around[-1][1]] -= event["dur"]
        microseconds[kind := re.sub(r"\..*", "", event["name"])] += event["dur"]
        around.append(((event["tid"], event["ts"] + event["dur"]), kind))
    microseconds["call, a loop compiled as one piece"] = microseconds.pop("call", 0)
    return [((Frame(kind),), each / 1e6) for kind, each in microseconds.items() if each > 0]


@contextmanager
def torch_operations() -> Iterator[Sampled]:
    import torch

    found: Sampled = []
    with torch.autograd.profiler.profile() as profile:
        yield found
    found += [((Frame(each.key),), each.self_cpu_time_total / 1e6) for each in profile.key_averages()]
