"""The healthy fake, made as slow, sleepy, sticky or greedy as the checkout of `toyppl` says."""

import itertools
import os
import runpy
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import toyppl

healthy = runpy.run_path(str(Path(__file__).with_name("adapter.py")))
log_density = healthy["log_density"]
ballast = b"x" * toyppl.BALLAST_MB * 2**20


def burn(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until:
        sum(range(1000))


def prepare(job):
    healthy["note"]("compilations", os.getpid())
    sampler = sampler_for(job, toyppl.CPU_S)
    burn(toyppl.COMPILE_S)
    if not toyppl.PORTABLE:
        return sampler
    from tests.faulty.portable import PortableToy

    return PortableToy(sampler)


def sampler_for(job, cpu_s):
    sampler, chains = healthy["prepare"](job), itertools.count()

    def sample(seed, start):
        until = time.process_time() + cpu_s * (8 if os.environ.get("XLA_FLAGS") == "--toy-slow" else 1)
        output = sampler(seed + toyppl.STREAM, start)
        draws = {name: np.repeat(each, toyppl.REPEATS)[: len(each)] for name, each in output.draws.items()}
        burn(until - time.process_time())
        time.sleep(toyppl.SLEEP_S)
        getattr(toyppl, "after_a_chain", list)()
        if next(chains) >= toyppl.GOOD_CHAINS:
            if toyppl.THEN == "nan":
                draws["rho"][-1] = np.nan
            else:  # finite draws, whose test likelihood overflows
                draws["sigma"] *= 1e200
        return replace(output, draws=draws, gradients=round(output.gradients * toyppl.GRADIENTS))

    return sample
