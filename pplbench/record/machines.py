"""The machine that a cell ran on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Machine:
    host: str
    hardware: str  # what decides a core's speed; the clock of the moment is left out
    system: str
    cores: int | None

    @classmethod
    def of(cls, machine_info: Mapping[str, Any]) -> Machine:
        """From pytest-benchmark's description, which a conftest.py may have cut down."""
        cpu = machine_info.get("cpu") or {}
        name = cpu.get("brand_raw") or machine_info.get("processor")
        return cls(
            host=str(machine_info.get("node") or ""),
            hardware=f"{name} ({machine_info.get('machine')})",
            system=f"{machine_info.get('system', '')} {machine_info.get('release', '')}".strip(),
            cores=cpu.get("count"),
        )
