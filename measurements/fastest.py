"""Does `pplbench fastest` pick the way that plain scripts show to be soonest for repeated fits?

Each program's result is a file in --results, and is kept. So a run can be taken up again, and two runs on
cores of their own share the work.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
import zipfile
from pathlib import Path

from tabulate import tabulate

import pplbench
from pplbench.core.draws import flatten
from pplbench.environments import discovery
from pplbench.ppls.stan import toolchain
from pplbench.problems import posteriordb
from pplbench.registration import CATALOGUE

PPLS = ("stan", "pymc", "numpyro")
PLAIN = Path(__file__).with_name("plain_ways.py")
CLOSE = 1.25


def plain_seconds(ppl, program, data, folder):
    interpreter, found = discovery.find(CATALOGUE.ppl(ppl)), {}
    cmdstan = interpreter.cmdstan
    variables = toolchain.variables_for(cmdstan) | {"CMDSTAN": str(cmdstan)} if cmdstan else dict(os.environ)
    for kind in (ppl, "numpyro-cached") if ppl == "numpyro" else (ppl,):
        command = [interpreter.executable, PLAIN, kind, program, data, folder / "plain.json"]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr[-3000:])
        found |= json.loads((folder / "plain.json").read_text())
    return found


def largest_error(posterior, reference_draws):
    """Of a mean or an sd, in the sds of the database's reference."""
    errors = [
        abs(posterior[name][moment] - exact) / draws.std()
        for name, draws in zip(*flatten(reference_draws), strict=True)
        if name in posterior
        for moment, exact in (("mean", draws.mean()), ("sd", draws.std()))
    ]
    return max(errors)


def measure(posterior, ppl, folder, kept):
    """`kept` is a file for the plain scripts' times, which no change to the race outdates."""
    program, data = posterior.programs[ppl].file, folder / "data.json"
    with zipfile.ZipFile(posterior.data) as archive:
        data.write_bytes(archive.read(archive.namelist()[0]))
    started = time.monotonic()
    ways = pplbench.fastest(f"{ppl}={program}", data, json=folder / "race.json")
    raced = time.monotonic()
    if not kept.exists():
        kept.write_text(json.dumps(plain_seconds(ppl, program, data, folder)))
    pick = None if ways[0].dropped else ways[0]
    return {
        "race": json.loads((folder / "race.json").read_text()),
        "pick": pick and pick.name,
        "error_sds": pick and largest_error(pick.posterior, posterior.problem().reference_draws),
        "plain": json.loads(kept.read_text()),
        "race_s": raced - started,
    }


def judged(result):
    """The pick's time over the best, by the plain scripts, and its gain over the usual call, by the race."""
    seconds = {name: each for name, each in result["plain"].items() if isinstance(each, float)}
    ways = result["race"]["ways"]
    [usual] = [way for way in ways if way["is_yardstick"]]
    gain = None if usual["dropped"] else usual["seconds_to_ess"] / ways[0]["seconds_to_ess"]
    return seconds[result["pick"]] / min(seconds.values()) if result["pick"] in seconds else None, gain


def show(results):
    def entry(result):
        loss, gain = judged(result)
        figures = f"{loss:.2f}; {f'{gain:.1f}×' if gain else '-'}" if loss else "not sound in the scripts"
        return f"{result['pick']}: {figures}" if result["pick"] else "no winner"

    names = sorted({name for name, _ in results})
    rows = [
        [name, *(entry(results[name, ppl]) if (name, ppl) in results else "" for ppl in PPLS)]
        for name in names
    ]
    print(tabulate(rows, ["Posterior", *PPLS], "github"))
    close = sum(loss is not None and loss <= CLOSE for loss, _ in map(judged, results.values()))
    print(f"\n{close} of {len(results)} picks are within {CLOSE} times the best")
    print(f"largest error of a pick: {max(each['error_sds'] or 0 for each in results.values()):.2f} sds")
    for ppls in (*([ppl] for ppl in PPLS), PPLS):
        if gains := [gain for (_, ppl), each in results.items() if ppl in ppls and (gain := judged(each)[1])]:
            print(f"median gain in {', '.join(ppls)}: {statistics.median(gains):.1f}, over {len(gains)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posteriordb", type=Path)
    parser.add_argument("--results", type=Path, default=Path("fastest-results"))
    parser.add_argument("--posterior", nargs="*", help="by default, all that have a program in each PPL")
    parser.add_argument("--ppl", nargs="+", default=PPLS)
    options = parser.parse_args()
    options.results.mkdir(exist_ok=True)
    posteriors = posteriordb.posteriors(options.posteriordb, CATALOGUE.ppls)
    usual = [name for name, each in posteriors.items() if {*PPLS} <= {*each.programs} and each.has_reference]
    for name in usual if options.posterior is None else options.posterior:
        for ppl in options.ppl:
            try:  # an empty file says that a run has taken it
                (file := options.results / f"{name}.{ppl}.json").touch(exist_ok=False)
            except FileExistsError:
                continue
            try:
                with tempfile.TemporaryDirectory() as folder:
                    result = measure(posteriors[name], ppl, Path(folder), file.with_suffix(".plain"))
                file.write_text(json.dumps(result, indent=1))
            except BaseException:
                file.unlink()
                raise
    done = (file for file in options.results.glob("*.json") if file.stat().st_size)
    show({tuple(file.stem.split(".")): json.loads(file.read_text()) for file in done})


if __name__ == "__main__":
    main()
