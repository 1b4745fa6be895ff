"""Where managed environments live.

HOME/envs/PPL/ID/            an environment; conda prefixes cannot be moved, so each is made in place
HOME/envs/PPL/current.json   names the one in use, and is written only once that one works
"""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

import platformdirs

from pplbench.core import files
from pplbench.ppls.spec import Recipe


@dataclass(frozen=True)
class Environment:
    prefix: Path
    recipe: Recipe

    @property
    def executable(self) -> Path:
        return self.prefix / "bin" / self.recipe.language


def home() -> Path:
    return (
        Path(os.environ.get("PPLBENCH_HOME") or platformdirs.user_cache_dir("pplbench"))
        .expanduser()
        .absolute()
    )


def folder(ppl: str) -> Path:
    return home() / "envs" / ppl


def current(ppl: str) -> Environment | None:
    try:
        fields = json.loads((folder(ppl) / "current.json").read_text())
        recipe = Recipe(tuple(fields["programs"]), tuple(fields["libraries"]))
        environment = Environment(folder(ppl) / fields["prefix"], recipe)
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None
    return environment if environment.executable.exists() else None


def make_current(ppl: str, environment: Environment) -> None:
    fields = {"prefix": environment.prefix.name, **asdict(environment.recipe)}
    files.write(folder(ppl) / "current.json", json.dumps(fields))
