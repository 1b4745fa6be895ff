"""The gradient that PyMC's HMC and NUTS take."""

from pplbench.core.split import Array
from pplbench.ppls.contract import GradientLoop, Job
from pplbench.ppls.pymc.compiled import CompiledProgram


def gradient(job: Job) -> GradientLoop:
    program = CompiledProgram(job)
    evaluate, position = program.density(job.example), program.vector(job.example)

    def loop(count: int) -> tuple[float, Array]:
        for _ in range(count):
            value, slopes = evaluate(position)
        return float(value), slopes

    loop(1)  # Numba compiles on the first call
    return loop
