"""stanc, which reads a program without building it."""

import json
import subprocess
from pathlib import Path
from typing import Any

from pplbench.ppls.contract import Job
from pplbench.ppls.inspection import Inputs
from pplbench.ppls.stan import require_cmdstan, source


def variables(job: Job, stanc: Path | None = None) -> dict[str, Any]:
    """By block, each variable's type. A program that does not parse raises Stan's own message."""
    (file := job.scratch / "read.stan").write_text(source.text(job.program), encoding="utf-8")
    done = subprocess.run(
        [stanc or require_cmdstan() / "bin" / "stanc", "--info", file],
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise source.error(job.program, done.stderr)
    return dict(json.loads(done.stdout))


def inputs(job: Job, stanc: Path | None = None) -> Inputs:
    """Its data block."""
    declared = variables(job, stanc)["inputs"]
    single = [name for name, each in declared.items() if not each["dimensions"]]
    return Inputs(required=list(declared), single=single, only_numbers=True)
