"""The phase of a fit to which each sampled stack belongs."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from pplbench.core.where import Frame, Sampled, Stack

BUILDING, COMPILING = "building the model", "compiling"
WARM_UP, SAMPLING, AFTER_SAMPLING = "warm-up", "sampling", "after sampling"
# These are patterns of "file:function", where a function is without its class.
# In such a frame, Python only waits for work that is done elsewhere.
WAITING = (
    r"jax/_src/.*:(_value|block_until_ready|device_get)$|pplbench/ppls/(clocks.py:run_program|jax_sampler)"
)
SAMPLER_LOOP = (
    r"numpyro/util.py:fori_collect|pyro/infer/svi.py:(run|step)|pyro/infer/mcmc/api.py:_gen_samples"
    r"|pymc/sampling/mcmc.py:(_iter_sample|_sample_many|_mp_sample)|pymc/variational/inference.py:fit"
    r"|nutpie/sample.py:wait|cmdstanpy/model.py:sample|/stan/model.py:sample"
)
# The first phase with a frame in the stack has it.
MARKS = {
    "import": r"importlib\._bootstrap",
    COMPILING: r"jax/_src/compiler.py|jax/_src/interpreters/mlir.py|numba/core/dispatcher.py:compile"
    r"|pytensor/compile/.*:function$|cmdstanpy/compilation.py|/stan/model.py:build",
    "tracing": r"jax/_src/interpreters/partial_eval.py:trace_to_|torch/jit/_trace.py",
    BUILDING: r":(initialize_model|init_nuts|model_of)$",
    SAMPLING: f"{SAMPLER_LOOP}|{WAITING}",
}


def in_phases(sampled: Sampled, usual: str) -> Iterator[tuple[str, Stack]]:
    """The timed stacks, which must be in the order of time. One that only waits comes without its frames.

    A stack without a mark is placed by when sampling began and ended in its round. A round without any
    mark is in the `usual` phase.
    """
    for is_timed, of_a_round in groupby((_timed_part(stack) for stack, _ in sampled), bool):
        stacks = list(of_a_round) if is_timed else []
        marks = [_phase(stack) for stack in stacks]
        # JAX's wait for its draws may come long after its loop has returned.
        sampling = _places(SAMPLER_LOOP, stacks) or _places(WAITING, stacks)
        for place, (mark, stack) in enumerate(zip(marks, stacks, strict=True)):
            if sampling:
                unmarked = (
                    BUILDING if place < sampling[0] else AFTER_SAMPLING if place > sampling[-1] else SAMPLING
                )
            else:
                unmarked = BUILDING if usual in marks else usual
            waits = mark == SAMPLING and _has(WAITING, stack)
            yield mark or unmarked, () if waits else stack


def _places(pattern: str, stacks: Sequence[Stack]) -> list[int]:
    return [place for place, stack in enumerate(stacks) if _has(pattern, stack)]


def _has(pattern: str, stack: Stack) -> bool:
    return any(_matches(pattern, frame) for frame in stack)


def _timed_part(stack: Stack) -> Stack:
    return next((stack[place:] for place, frame in enumerate(stack) if frame.name == "clocked"), ())


def _phase(stack: Stack) -> str | None:
    return next((phase for phase, mark in MARKS.items() if _has(mark, stack)), None)


@cache
def _matches(pattern: str, frame: Frame) -> bool:
    return bool(re.search(pattern, f"{frame.file}:{frame.name.rpartition('.')[2]}"))
