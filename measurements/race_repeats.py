"""Do races on one program agree, and what does a race cost beside running every way in full?

python -m measurements.race_repeats agreement PPL=PROGRAM DATA
python -m measurements.race_repeats cost PPL=PROGRAM DATA
"""

import sys
import tempfile
import time
from pathlib import Path

import pplbench
from pplbench.measure.installations import Installations
from pplbench.measure.measurer import Measurer
from pplbench.measure.options import MeasureOptions
from pplbench.race.entrants import TIER, entrants
from pplbench.race.standings import REPEATS, WAITS
from pplbench.registration import CATALOGUE
from pplbench.runner.cores import usable_cores


def agreement(program, data):
    *races, sixth = (pplbench.fastest(program, data) for _ in range(6))
    for wait in WAITS:
        standings, last = [race.standings(wait) for race in races], sixth.standings(wait)
        winners = [[way.name for way in each.winners] for each in standings]
        times = [each.time(each.winners[0]) for each in standings]
        seconds = last.time(last.winners[0]).seconds
        held = sum(each.low <= seconds <= each.high for each in times)
        print(f"{wait}: among the winners of all five: {set.intersection(*map(set, winners))}; {winners}")
        intervals = ", ".join(f"{each.low:.3g} to {each.high:.3g}" for each in times)
        print(f"  {held} intervals hold the sixth's {seconds:.3g} s: {intervals}")


def cost(program, data):
    """A way in full is its `call` cell, which times all three waits. It runs once, and counts thrice."""
    started = time.monotonic()
    pplbench.fastest(program, data)
    race_s = time.monotonic() - started
    problem = pplbench.problem("raced", dict([program.split("=")]), data)
    with tempfile.TemporaryDirectory() as folder:
        measurer = Measurer(Installations(CATALOGUE, Path.cwd()), MeasureOptions(TIER), Path(folder))
        ways = entrants(CATALOGUE, problem, usable_cores())
        with measurer.inspected(ways[0].setup):  # once for all
            started = time.monotonic()
            verdicts = [measurer.measure(way.setup)[0].verdict for way in ways]
    full_s = REPEATS * (time.monotonic() - started)
    print(f"the race took {race_s:.0f} s, which is {race_s / full_s:.2f} of {full_s:.0f} s; {verdicts}")


if __name__ == "__main__":
    {"agreement": agreement, "cost": cost}[sys.argv[1]](*sys.argv[2:])
