"""The `pplbench` command."""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pplbench import __version__, models, ppls
from pplbench.core.errors import PplbenchError
from pplbench.core.settings import ALGORITHMS
from pplbench.runner import interpreters, managed
from pplbench.workflow import scaffold

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return int(options.run(options))
    except (PplbenchError, OSError) as error:
        print(f"pplbench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("pplbench: interrupted; it is safe to run this again", file=sys.stderr)
        return INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pplbench", description="Set up the PPL benchmarks. Run them with `pytest benchmarks/`."
    )
    parser.add_argument("--version", action="version", version=f"pplbench {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    install = commands.add_parser("install", help="make a managed environment for each PPL")
    install.add_argument("ppls", nargs="*", metavar="PPL", help=f"default: {' '.join(ppls.REGISTRY)}")
    install.add_argument("--upgrade", action="store_true", help="take the newest releases, not the pins")
    install.set_defaults(run=_install)

    commands.add_parser("list", help="show models, PPLs, versions and what is missing").set_defaults(
        run=_list
    )

    init = commands.add_parser("init", help="put the benchmark suite into a folder")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.set_defaults(run=_init)
    return parser


def _say(ppl: str, message: str) -> None:
    print(f"{ppl}: {message}", flush=True)


def _install(options: argparse.Namespace) -> int:
    from pplbench.runner.install import install

    names = [name for entry in options.ppls for name in entry.split(",")] or ppls.REGISTRY
    failed = []
    for ppl in [ppls.get(name) for name in names]:
        started = time.monotonic()
        try:
            interpreter = install(ppl, options.upgrade, partial(_say, ppl.name))
        except PplbenchError as error:
            print(f"{ppl.name}: {error}", file=sys.stderr)
            failed.append(ppl.name)
            continue
        _say(ppl.name, f"ready in {time.monotonic() - started:.0f} s: {interpreter.summary()}")
        if ppl.is_here():
            _say(ppl.name, "this interpreter has its own copy, which runs will prefer; see --ppl-python")
    if failed:
        raise PplbenchError(f"could not install {', '.join(failed)}")
    return 0


def _list(_options: argparse.Namespace) -> int:
    print("Models")
    for name in models.NAMES:
        model = models.get(name)
        arguments = {**model.design, **model.priors}
        print(f"  {name}({', '.join(f'{key}={spec.default:g}' for key, spec in arguments.items())})")
    print(f"\nPPLs (managed environments are in {managed.home()})")
    for name, ppl in ppls.REGISTRY.items():
        interpreter = interpreters.find(ppl)
        print(f"  {name}: {interpreter.summary() if interpreter else interpreters.missing(name)}")
        print(f"    algorithms: {', '.join(ppl.algorithms)}")
        for algorithm in ALGORITHMS:
            if algorithm not in ppl.algorithms:
                print(f"    no {algorithm}: {ppl.why_not_offered(algorithm)}")
    return 0


def _init(options: argparse.Namespace) -> int:
    for path in scaffold.copy_suite(options.folder):
        print(f"wrote {path}")
    print("Next, in that folder: pplbench install numpyro && pytest benchmarks/ --ppl numpyro")
    return 0
