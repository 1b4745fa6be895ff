"""The fakes' entry point. For the toy, its checkout says what a repeated call costs, compiles and leaks."""

import runpy
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from pplbench.ppls.contract import Called

adapter = runpy.run_path(str(Path(__file__).with_name("adapter.py")))
state = SimpleNamespace(calls=0, compilations=0, leaked=[])


def compilations():
    return state.compilations


def define(job):
    fault, sampler = job.program.read_text(), adapter["prepare"](job)
    if fault == "cached" and not (cached := job.build / "cached").exists():
        time.sleep(1)
        cached.touch()
    toy = __import__("toyppl") if fault == "toy" else None
    if getattr(toy, "CACHES", False) and not (cached := job.build / "cached").exists():
        adapter["note"]("cold", "cold")
        cached.touch()

    def call(seed):
        first, state.calls = state.calls == 0, state.calls + 1
        state.compilations += first or bool(toy and toy.RECOMPILES)
        if toy:
            until = time.process_time() + (toy.COMPILE_S if first else toy.CPU_S)
            state.leaked.append(b"x" * toy.LEAK_MB * 2**20)
        chains = [
            sampler(index if fault == "replaying" else seed + index, None)
            for index in range(job.settings.chains)
        ]
        draws = {name: np.stack([chain.draws[name] for chain in chains]) for name in job.shapes}
        if fault == "spoilt_later" and not first:
            draws["rho"][-1, -1] = np.nan
        if fault == "shifted_later" and state.calls == 3:
            draws["alpha"] += 0.025
        if fault == "apart_later" and state.calls == 3:
            draws["alpha"] += 1
        if fault == "sticky_later" and not first:
            draws = {
                name: np.repeat(values, 50, axis=1)[:, : values.shape[1]] for name, values in draws.items()
            }
        if fault == "slow_warmup":
            busy_until = time.process_time() + 0.1 + 0.1 * job.settings.draws / 500
            while time.process_time() < busy_until:
                sum(range(1000))
        while toy and time.process_time() < until:
            sum(range(1000))
        if job.settings.variational or fault == "one_chain":
            return Called.of_fit(job, chains[0].draws)
        return Called.of_chains(job, draws, lambda: [chain.diverging for chain in chains])

    return call
