"""`pplbench fastest`: the fastest right way to run a user's programs."""

import argparse
from pathlib import Path
from typing import Any

from pplbench.commands import INTERRUPTED
from pplbench.plugin import flags

# These keep the suite's --ppl- names, because error messages tell the user to pass them.
OF_PROGRAMS = ("one-based", "shared", "prior", "drop-missing", "separator", "decimal", "encoding")


def add(commands: Any) -> None:
    fastest = commands.add_parser(
        "fastest",
        help="find the fastest right way to sample your model",
        epilog="Exits with 1 if no way gives a right posterior.",
    )
    fastest.add_argument(
        "programs", nargs="+", metavar="FILE", help="a script, a notebook, or a model's file"
    )
    fastest.add_argument("--data", type=Path, metavar="FILE", help="for a model that is not in a script")
    fastest.add_argument("--report", type=Path, metavar="DIR", help="also write the answer as a page")
    fastest.add_argument("--json", type=Path, metavar="FILE", help="also write it as JSON")
    group = fastest.add_argument_group("for programs and data that need them")
    for flag in (f"--ppl-{name}" for name in OF_PROGRAMS):
        group.add_argument(flag, **flags.ALL[flag])
    fastest.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    from pplbench import api  # it is slow to import
    from pplbench.plugin.problem_options import of_programs

    ways = api.fastest(
        options.programs, options.data, report=options.report, json=options.json, **of_programs(options)
    )
    print(ways)
    return INTERRUPTED if not ways.is_complete else 0 if ways.standings("repeat").ranked else 1
