"""The ways that a problem's programs can be sampled, each as a cell."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pplbench.catalogue import Catalogue
from pplbench.core.cell import Cell
from pplbench.core.errors import InputError
from pplbench.core.files import digest
from pplbench.measure.cell_setup import CellSetup
from pplbench.ppls.spec import PPL, Program, Way
from pplbench.problems.problem import Problem
from pplbench.workloads.call import CALL

TIER = "full"  # whose lengths are the PPLs' own defaults
PARALLEL = "chain_method=parallel"


@dataclass(frozen=True)
class Entrant:
    name: str
    setup: CellSetup
    requires: tuple[str, ...]  # from PyPI

    @property
    def build(self) -> str:
        """Ways with the same one cache the same things. That is known only of a PPL that lists its ways."""
        settings = self.setup.settings
        if settings.compilation == "cached" or not self.setup.ppl.ways:  # JAX compiles every setting in
            return digest(self.name)
        return digest(self.setup.cell.name, settings.compilation, settings.threads)


def entrants(catalogue: Catalogue, problem: Problem, cores: int) -> list[Entrant]:
    """The yardstick comes first. A way that would repeat an earlier one's work is left out."""
    found: dict[str, Entrant] = {}
    for label, program in problem.programs.items():
        ppl = catalogue.ppl(program.ppl)
        for way, overrides in _ways(ppl, program, cores):
            cell = Cell.of(problem.name, label, ppl.in_place_of.get(way.algorithm, way.algorithm), CALL.name)
            setup = CellSetup.of(catalogue, problem, cell, TIER, overrides)
            name = f"{way.name} ({program.name})" if program.name else way.name
            added = ppl.added(cell.algorithm)
            needs = (*(added.requires if added else ()), *CALL.packages(ppl, cell.algorithm), *way.requires)
            # A pinned release may not suit the user's Python.
            entrant = Entrant(name, setup, tuple(each.replace("==", "<=") for each in needs))
            found.setdefault(repr((cell, sorted(setup.settings.used().items()))), entrant)
    return list(found.values())


def _ways(ppl: PPL, program: Program, cores: int) -> Iterator[tuple[Way, Mapping[str, object]]]:
    if program.samples_by_itself:
        raise InputError(f"{program.function} chooses its own sampler; give a script that calls it instead")
    if program.script:
        own = Way(f"{program.script.name} as written", algorithm=str(program.settings["algorithm"]))
        yield own, {}
    chains = int(program.settings.get("chains", 4))
    for way in ppl.ways or _supported(ppl):
        plain = {name: each[0] for name, each in ppl.call_settings.items()}  # in place of a script's choices
        plain |= {} if "nuts" in ppl.in_place_of else {"metric": "diagonal", "compilation": "usual"}
        method = way.settings.get("chain_method", "parallel" if PARALLEL in ppl.supports else "sequential")
        # More cores than chains would make some PPLs build for threads.
        used = min(cores, chains) if method == "parallel" or not ppl.needs_build else 1
        yield way, {**plain, **way.settings, "chain_method": method, "cores": used}


def _supported(ppl: PPL) -> Iterator[Way]:
    yield Way(ppl.name)
    for name, _, value in (each.partition("=") for each in ppl.supports):
        if value in ("dense", "vectorized"):
            yield Way(f"{ppl.name}, {value}", {name: value})
