"""The command-line and ini options. `choices.py` checks their values."""

import csv
from collections.abc import Iterable, Sequence
from typing import Any

import pytest


def _numbers(text: str) -> str:
    """In one spelling, so that 1 and 01 do not pass for two values."""
    return ",".join(str(int(each)) if each.isdecimal() else each for each in map(str.strip, text.split(",")))


SWITCH = {"action": "store_true", "default": None}
NAMES: dict[str, Any] = {"action": "append", "metavar": "NAME[,NAME]"}
ASSIGNMENTS = {"action": "append", "metavar": "NAME=VALUE"}
SPECS = {"action": "append", "metavar": "PPL=SPEC"}
SELECTING = {
    "--ppl": "run these PPLs, and fail if one is missing (default: all that are installed)",
    "--ppl-model": "run these models, or instances of them; * is a wildcard",
    "--ppl-algorithm": "run these algorithms",
    "--ppl-workload": "time these: chain (the sampler alone), call (what a user calls) or gradient",
}
OTHERS: dict[str, dict[str, Any]] = {
    "--ppl-tier": {"choices": ("quick", "full"), "help": "short chains (the default), or the published ones"},
    "--ppl-slow": {**SWITCH, "help": "also run cells declared too slow"},
    "--ppl-seed": {
        "type": _numbers,
        "metavar": "N[,N]",
        "help": "run each cell with each of these seeds (default: 0)",
    },
    "--ppl-setting": {"action": "append", "metavar": "[ALGORITHM.]NAME=VALUE", "help": "such as draws=2000"},
    "--ppl-python": {"action": "append", "metavar": "PPL=PATH", "help": "run a PPL in this interpreter"},
    "--ppl-julia": {"metavar": "PATH", "help": "run Turing in this Julia"},
    "--ppl-julia-project": {"metavar": "DIR", "help": "run Turing from this project"},
    "--ppl-timeout": {"type": float, "metavar": "S", "help": "seconds a cell (quick: 900, full: 7200)"},
    "--ppl-memory": {"type": float, "metavar": "MB", "help": "memory a cell (default: no limit)"},
    "--ppl-threshold": {**ASSIGNMENTS, "help": "set a limit, or NAME=off"},
    "--ppl-make-references": {**SWITCH, "help": "make each instance's reference posterior, and time nothing"},
    "--ppl-conformance": {**SWITCH, "help": "check that added models, PPLs and algorithms keep the rules"},
    "--ppl-references": {"metavar": "DIR", "help": "where to keep them (default: the cache folder)"},
    "--ppl-save-draws": {"metavar": "DIR", "help": "write each cell's draws here, for ArviZ"},
    "--ppl-report": {"metavar": "DIR", "help": "write the record and an HTML report here"},
    "--ppl-resume": {**SWITCH, "help": "reuse the cells that an interrupted or killed run had finished"},
    "--ppl-shard": {"metavar": "I/N", "help": "run the Ith of N equal parts; see `pplbench merge`"},
    "--ppl-durations": {"metavar": "RECORD", "help": "balance the shards by this run's durations"},
}
OF_PROGRAMS: dict[str, dict[str, Any]] = {
    "--ppl-program": {
        "action": "append",
        "metavar": "PPL=FILE[:FUNCTION]",
        "help": "run your own model; a script or notebook needs no PPL=",
    },
    "--ppl-one-based": {**NAMES, "help": "the indices that count from 1"},
    "--ppl-shared": {
        **NAMES,
        "help": "compare the programs on these quantities, without proving them the same",
    },
    "--ppl-posteriordb": {"metavar": "DIR", "help": "run posteriors from this clone; see --ppl-model"},
}
OF_DATA: dict[str, dict[str, Any]] = {
    "--ppl-data": {
        "metavar": "FILE",
        "help": "for --ppl-program or --ppl-model: a CSV, Parquet or .xlsx table, Stan's JSON, or R's dump",
    },
    "--ppl-response": {"metavar": "NAME", "help": "its column for the response (default: y)"},
    "--ppl-predictors": {**NAMES, "help": "default: all other columns"},
    "--ppl-train-fraction": {"type": float, "metavar": "F", "help": "default: 0.5; 1 leaves no test set"},
    "--ppl-test-data": {"metavar": "FILE", "help": "test on this file, and train on all of --ppl-data"},
    "--ppl-standardize": {**SWITCH, "help": "give each predictor mean 0 and sd 1"},
    "--ppl-drop-missing": {**SWITCH, "help": "leave out the rows that lack a value, and count them"},
    "--ppl-prior": {**ASSIGNMENTS, "help": "set one of the model's constants"},
    "--ppl-separator": {
        "metavar": "CHARACTER",
        "help": "between cells (default: whichever of , ; tab | fits)",
    },
    "--ppl-decimal": {"choices": ("point", "comma"), "help": "the decimal mark, where it is in doubt"},
    "--ppl-encoding": {"metavar": "NAME", "help": "of the files (default: utf-8)"},
}
COMPARING: dict[str, dict[str, Any]] = {
    "--ppl-against": {
        **SPECS,
        "help": "compare side by side with a path, requirements, git:REF, date:DAY or env:NAME=VALUE",
    },
    "--ppl-candidate": {**SPECS, "help": "run this in place of the installed PPL, and compare the two"},
    "--ppl-tolerance": {**ASSIGNMENTS, "help": "set how far a metric may move"},
    "--ppl-launches": {"type": int, "metavar": "N", "help": "the most for one comparison (default: 12)"},
    "--ppl-accept": {
        "action": "append",
        "metavar": "CELL",
        "help": "pass a deliberate change; * is a wildcard",
    },
    "--ppl-warn-only": {**SWITCH, "help": "report regressions, but do not fail on them"},
    "--ppl-no-rebuild": {**SWITCH, "help": "use a saved run's times even if its software differs"},
    "--ppl-require-baseline": {**SWITCH, "help": "fail a cell that has nothing to be compared with"},
}
ALL = {flag: {**NAMES, "help": text} for flag, text in SELECTING.items()}
ALL |= OTHERS | OF_PROGRAMS | OF_DATA | COMPARING


def add(parser: pytest.Parser) -> None:
    group = parser.getgroup("pplbench", "benchmarks of probabilistic programming languages")
    for flag, details in ALL.items():
        group.addoption(flag, **details)
    parser.addini("ppl_thresholds", "limits for every cell: one NAME=VALUE a line", type="linelist")
    parser.addini("ppl_tolerances", "how far metrics may move: one NAME=VALUE a line", type="linelist")


def refuse_repeats(config: pytest.Config) -> None:
    """The command line may override `addopts`, so each is read alone. PYTEST_ADDOPTS is often added to."""
    from pplbench.core.strict_parser import StrictParser

    for arguments in (config.getini("addopts"), config.invocation_params.args):
        parser = StrictParser(add_help=False, allow_abbrev=False, fromfile_prefix_chars="@")
        for flag, details in (OTHERS | OF_PROGRAMS | OF_DATA | COMPARING).items():
            parser.add_argument(flag, **details)
        parser.parse_known_args(list(map(str, arguments)))


def split(entries: Iterable[str] | None) -> list[str]:
    """The items of comma lists. One that holds a comma goes in double quotes."""
    rows = csv.reader((entry.replace("\n", " ") for entry in entries or ()), skipinitialspace=True)
    return [item.strip() for row in rows for item in row if item.strip()]


def names(entries: Sequence[str] | None) -> list[str]:
    """Those of a selecting option. An unset shell variable, say, must not select everything."""
    return split(entries) or ([""] if entries else [])


def selects_cells(config: pytest.Config) -> bool:
    asking = ("--ppl-against", "--ppl-candidate", "--ppl-require-baseline", "--ppl-conformance", *OF_PROGRAMS)
    return any(config.getoption(flag) for flag in (*SELECTING, *asking))


def any_given(config: pytest.Config) -> bool:
    given = any(config.getoption(flag) is not None for flag in ALL)
    return given or bool(config.getini("ppl_thresholds") or config.getini("ppl_tolerances"))
