"""Counts JAX's compilations, for the `call` workload."""

import jax

_events: list[str] = []


def _note(event: str, _seconds: float, **_details: object) -> None:
    if event.endswith("/backend_compile_duration"):
        _events.append(event)


def compilations() -> int:
    """How many programs XLA has compiled so far."""
    return len(_events)


jax.monitoring.register_event_duration_secs_listener(_note)
