"""What the plain scripts share. They use nothing of pplbench: each is the fit as a user would tune it."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

task = SimpleNamespace(**json.loads(Path("task.json").read_text()))


def serve(fit: Callable[[int], object]) -> None:
    """Answer each seed on standard input with the seconds of one fit, or those that it returns."""
    for line in sys.stdin:
        started = time.perf_counter()
        own = fit(int(line))
        print("seconds", own if type(own) is float else time.perf_counter() - started, flush=True)
