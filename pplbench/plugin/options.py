"""The command-line and ini options. `choices.py` checks their values."""

from typing import Any

import pytest

SELECTING = {
    "--ppl": "run these PPLs, and fail if one is missing (default: all that are installed)",
    "--ppl-model": "run these models, or instances of them",
    "--ppl-algorithm": "run these algorithms",
}
OTHERS: dict[str, dict[str, Any]] = {
    "--ppl-tier": {"choices": ("quick", "full"), "help": "short chains (the default), or the published ones"},
    "--ppl-slow": {"action": "store_true", "default": None, "help": "also run cells declared too slow"},
    "--ppl-seed": {"type": int, "metavar": "N", "help": "what the chains' seeds derive from (default: 0)"},
    "--ppl-python": {"action": "append", "metavar": "PPL=PATH", "help": "run a PPL in this interpreter"},
    "--ppl-julia": {"metavar": "PATH", "help": "run Turing in this Julia"},
    "--ppl-julia-project": {"metavar": "DIR", "help": "run Turing from this project"},
    "--ppl-timeout": {"type": float, "metavar": "S", "help": "seconds a cell (quick: 900, full: 7200)"},
    "--ppl-memory": {"type": float, "metavar": "MB", "help": "memory a cell (default: no limit)"},
    "--ppl-threshold": {"action": "append", "metavar": "NAME=VALUE", "help": "set a limit, or NAME=off"},
    "--ppl-make-references": {
        "action": "store_true",
        "default": None,
        "help": "make each instance's reference posterior, and time nothing",
    },
    "--ppl-conformance": {
        "action": "store_true",
        "default": None,
        "help": "check that added models, PPLs, algorithms and programs keep the rules",
    },
    "--ppl-references": {"metavar": "DIR", "help": "where to keep them (default: the cache folder)"},
    "--ppl-save-draws": {"metavar": "DIR", "help": "write each cell's draws here, for ArviZ"},
    "--ppl-report": {"metavar": "DIR", "help": "write the record and an HTML report here"},
    "--ppl-shard": {"metavar": "I/N", "help": "run the Ith of N equal parts; see `pplbench merge`"},
    "--ppl-durations": {"metavar": "RECORD", "help": "balance the shards by this run's durations"},
}
SWITCH = {"action": "store_true", "default": None}
COMPARING: dict[str, dict[str, Any]] = {
    "--ppl-against": {
        "action": "append",
        "metavar": "PPL=SPEC",
        "help": "compare side by side with an interpreter's path, requirements or git:REF",
    },
    "--ppl-tolerance": {"action": "append", "metavar": "NAME=VALUE", "help": "set how far a metric may move"},
    "--ppl-launches": {"type": int, "metavar": "N", "help": "the most for one comparison (default: 8)"},
    "--ppl-accept": {
        "action": "append",
        "metavar": "CELL",
        "help": "pass a deliberate regression; * is a wildcard",
    },
    "--ppl-warn-only": {**SWITCH, "help": "report regressions, but do not fail on them"},
    "--ppl-no-rebuild": {**SWITCH, "help": "use a saved run's times even if its software differs"},
    "--ppl-require-baseline": {**SWITCH, "help": "fail a cell that has nothing to be compared with"},
}


def add(parser: pytest.Parser) -> None:
    group = parser.getgroup("pplbench", "benchmarks of probabilistic programming languages")
    for flag, text in SELECTING.items():
        group.addoption(flag, action="append", metavar="NAME[,NAME]", help=text)
    for flag, details in (OTHERS | COMPARING).items():
        group.addoption(flag, **details)
    parser.addini("ppl_thresholds", "limits for every cell: one NAME=VALUE a line", type="linelist")
    parser.addini("ppl_tolerances", "how far metrics may move: one NAME=VALUE a line", type="linelist")


def selects_cells(config: pytest.Config) -> bool:
    asking = ("--ppl-against", "--ppl-require-baseline", "--ppl-conformance")
    return any(config.getoption(flag) for flag in (*SELECTING, *asking))


def any_given(config: pytest.Config) -> bool:
    given = any(config.getoption(flag) is not None for flag in (*SELECTING, *OTHERS, *COMPARING))
    return given or bool(config.getini("ppl_thresholds") or config.getini("ppl_tolerances"))
