"""Small made-up histories, in which a test says what happens each night."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np

FIRST = datetime(2026, 1, 1, 3, tzinfo=UTC)
CELLS = ("a/numpyro/nuts", "b/numpyro/nuts", "a/stan/nuts@call")
TRACEBACK = (
    "the child exited with code 1 during import; run `pplbench install numpyro`\nIts last output:\n"
    '  Traceback (most recent call last):\n    File "model.py", line 1\n'
    "  ImportError: no jax.linear_util\n  \x1b[0m"
)


class Night:
    def __init__(self, number, names, rng):
        self.number, self.tier, self.untimed = number, "quick", {"errors": [], "skipped": []}
        self.cells = {name: self._cell(name, np.exp(0.02 * rng.standard_normal())) for name in names}

    def _cell(self, name, noise):
        software = {"jax": "1", "numpyro": "1"} if "/numpyro/" in name else {"cmdstan": "1"}
        return {
            "schema": 1,
            "cell": name,
            "tier": "quick",
            "fingerprint": "f",
            "outcome": "passed",
            "failures": [],
            "expected_failure": None,
            "standard_errors": {},
            "software": {package: {"version": version} for package, version in software.items()},
            "machine": {"host": "", "hardware": "Slide rule", "system": "", "cores": 1},
            "counts_start_gradients": True,
            "run_s": 0.002 * noise,
            "compile_s": 5 * noise,
            "ess_per_s": 400 / noise,
        }

    def slow(self, name, factor, metric="run_s"):
        self.cells[name][metric] *= factor
        self.cells[name]["ess_per_s"] /= factor

    def upgrade(self, package, **version):
        for cell in self.cells.values():
            if package in cell["software"]:
                cell["software"][package] = {"version": "2", **version}

    def fail(self, name, message="rhat_max is 2"):
        self.cells[name] |= {"outcome": "failed", "failures": [{"check": "rhat_max", "message": message}]}

    def judge(self, name, verdict, ratio, **old):
        """As the gate does, against these older packages."""
        cell, change = (
            self.cells[name],
            {"verdict": verdict, "ratio": ratio, "interval": [ratio] * 2, "tolerance": 0.04},
        )
        packages = {
            package: [version, cell["software"][package]["version"]] for package, version in old.items()
        }
        about = {"baseline": "old", "method": "side by side", "launches": 3, "verdict": verdict}
        cell["comparison"] = {**about, "changes": {"run_s": change}, "packages": packages}

    def end(self, name, kind, reason, keep_software=False):
        software = self.cells.pop(name)["software"]
        self.untimed[kind].append({"cell": name, "test": name, "reason": reason})
        self.untimed[kind][-1] |= {"software": software} if keep_software else {}

    def record(self):
        return {
            "datetime": (FIRST + timedelta(days=self.number)).isoformat(),
            "benchmarks": [{"fullname": name, "extra_info": cell} for name, cell in self.cells.items()],
            "pplbench": {"schema": 1, "tier": self.tier, "commands": ["pytest"], **self.untimed},
        }


def write(folder, change=lambda night: None, length=30, names=CELLS):
    folder.mkdir()
    rng = np.random.default_rng(0)
    for number in range(length):
        change(night := Night(number, names, rng))
        (folder / f"{number:02}.json").write_text(json.dumps(night.record()))
    return folder
