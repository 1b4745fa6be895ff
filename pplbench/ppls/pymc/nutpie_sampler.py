"""nutpie's NUTS over PyMC's programs."""

from dataclasses import replace
from typing import Any

import nutpie

from pplbench.core.split import Arrays
from pplbench.ppls import nutpie_nuts
from pplbench.ppls.contract import Job, Sampler
from pplbench.ppls.pymc.compiled import CompiledProgram


def prepare(job: Job) -> Sampler:
    program = CompiledProgram(job)
    compiled = nutpie.compile_pymc_model(program.model, backend="numba")

    def started_at(start: Arrays) -> Any:
        position = program.vector(start)
        return replace(compiled, initial_point_func=lambda _seed: position)

    return nutpie_nuts.sampler(job, started_at)
