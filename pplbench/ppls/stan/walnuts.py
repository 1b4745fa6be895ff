"""walnutpie's WALNUTS over Stan's programs, on stanli. It reports no divergences.

It reports no gradients either, so count_gradients.cpp counts them. A callback in Python would slow it down.
"""

import ctypes
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import stanli
import walnutpie

from pplbench.core.split import Arrays
from pplbench.ppls.contract import Job, Output, Sampler
from pplbench.ppls.stan import on_stanli, require_cmdstan, toolchain, ways


def _counting_library() -> str:
    variables = toolchain.variables_for(require_cmdstan())
    library = Path(tempfile.mkdtemp(dir=Path.cwd()), "count_gradients.so")  # in the child's own folder
    keep_linked = [] if os.uname().sysname == "Darwin" else ["-Wl,--no-as-needed"]
    runtime = stanli._runtime_lib_path()
    files = [Path(__file__).with_name("count_gradients.cpp"), runtime, f"-Wl,-rpath,{runtime.parent}"]
    compiler = [*shlex.split(variables.get("CXX", "c++")), "-O2", "-shared", "-fPIC", *keep_linked]
    subprocess.run([*compiler, *files, "-ldl", "-o", library], env=variables, check=True)
    return str(library)


LIBRARY = _counting_library()  # now, so that it does not count as the program's compilation


def prepare(job: Job) -> Sampler:
    bridge, counter = on_stanli.bridge(job), ctypes.CDLL(LIBRARY)
    bridge.lib_path = LIBRARY
    options = ways.walnuts_options(job.settings) | {"num_chains": 1, "save_warmup": True}
    length = job.settings.warmup + job.settings.draws
    iteration = ctypes.c_long.in_dll(counter, "iteration")
    ctypes.c_long.in_dll(counter, "iterations").value = length

    def sample(seed: int, start: Arrays) -> Output:
        steps, iteration.value = np.zeros(length + 1, ctypes.c_long), 0
        ctypes.c_void_p.in_dll(counter, "gradients").value = steps.ctypes.data
        [chain] = walnutpie.walnuts_stan(bridge, seed=seed, inits=dict(start), **options)
        if iteration.value != length or steps[length]:
            raise SystemExit(f"WALNUTS did not write one draw after each of its {length} iterations")
        draws = {name: chain[name] for name in job.shapes if name in chain.parameters}
        return Output.of_mcmc(job, draws, steps[:length], None)

    return sample
