"""Follows a guide as its reader would: saves the files that it shows, and runs its commands."""

import os
import re
import subprocess
from dataclasses import dataclass

from tests.project import ROOT

BLOCK = re.compile(
    r"(?:[Ss]ave [^`\n]* as `(?P<file>\S+)`:\n\n)?```(?P<kind>\w+)\n(?P<text>.*?)```", re.DOTALL
)


def guide(name):
    return (ROOT / "docs/guides" / name).read_text()


def without_figures(text):
    return " ".join(re.sub(r"\d[\d.,:]*", "0", text).split())


@dataclass
class Step:
    code: int
    output: str


def follow(text, folder, scripts, **variables):
    """Gives a step for each block of commands. Output that it shows must begin with a real line."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    path = os.pathsep.join([str(scripts), os.environ["PATH"]])
    variables = inherited | {"PATH": path, "VIRTUAL_ENV": str(scripts.parent)} | variables
    steps, last_folder = [], scripts / "last-folder"
    for block in BLOCK.finditer(text):
        if block["file"]:
            (folder / block["file"]).write_text(block["text"])
        elif block["kind"] == "sh":
            script = f"trap 'pwd > \"{last_folder}\"' EXIT\nexec 2>&1\n{block['text']}"
            done = subprocess.run(
                ["bash", "-e", "-c", script], cwd=folder, env=variables, stdout=subprocess.PIPE, text=True
            )
            print(block["text"], done.stdout, sep="\n")
            folder = folder / last_folder.read_text().strip()
            steps.append(Step(done.returncode, done.stdout))
        elif block["kind"] == "text":
            assert without_figures(block["text"].splitlines()[0]) in without_figures(steps[-1].output)
    return steps
