"""nutpie's NUTS over Stan's programs, on stanli, for chains and for calls. nutpie chooses its own starts."""

import json
from typing import Any

import nutpie

from pplbench.ppls import nutpie_nuts
from pplbench.ppls.contract import Caller, Job, Sampler
from pplbench.ppls.stan import on_stanli


def _compiled(job: Job) -> Any:
    """`nutpie.compile_stan_model` would download BridgeStan's C++ and compile the program with it."""
    bridge = on_stanli.bridge(job)
    library = nutpie._lib.StanLibrary(bridge.lib_path)
    empty = nutpie.compile_stan.CompiledStanModel(
        dims={}, _coords={}, code="", data=None, library=library, model=None
    )
    return empty.with_data(**json.loads(bridge.data))


def prepare(job: Job) -> Sampler:
    compiled = _compiled(job)
    return nutpie_nuts.sampler(job, lambda _start: compiled)


def define(job: Job) -> Caller:
    return nutpie_nuts.caller(job, _compiled(job))
