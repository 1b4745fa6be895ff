"""A real adapter, which fails if JAX traces or compiles anything during a chain."""

import os
import runpy

import jax

real = runpy.run_path(os.environ["SPY_ON"])
events = []
jax.monitoring.register_event_duration_secs_listener(lambda event, _seconds, **_: events.append(event))


def prepare(job):
    sampler = real["prepare"](job)
    assert any("backend_compile" in event for event in events), "the listener is deaf"

    def sample(seed, start):
        events.clear()
        output = (real["prepare"](job) if "SPY_SABOTAGE" in os.environ else sampler)(seed, start)
        assert not [event for event in events if "compile" in event], "JAX compiled inside the clock"
        return output

    return sample
