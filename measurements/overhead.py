"""What does the harness itself cost?

python -m measurements.overhead [--ppl NAME,NAME]
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

REPEATS = 31


def pytest_seconds(*arguments: str, folder: str = ".") -> float:
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *arguments], cwd=folder, capture_output=True, check=True
    )
    return time.perf_counter() - started


def unrelated_run(folder: str) -> None:
    Path(folder, "test_other.py").write_text("def test_other(): pass\n")
    added = [
        pytest_seconds(folder=folder) - pytest_seconds("-p", "no:pplbench.plugin", folder=folder)
        for _ in range(REPEATS)
    ]
    print(f"added to an unrelated run: {1000 * statistics.median(added):.0f} ms")


def cells(folder: str, selection: list[str]) -> None:
    """A test's call, less its PPL's import, compile and run. Set-up is what the first cell pays once."""
    record, junit = Path(folder, "record.json"), Path(folder, "junit.xml")
    outputs = [f"--benchmark-json={record}", f"--junit-xml={junit}", "-o", "junit_duration_report=call"]
    total = pytest_seconds("benchmarks", "--ppl-workload=chain", *selection, *outputs)
    calls = {
        case.get("name"): float(case.attrib["time"]) for case in ElementTree.parse(junit).iter("testcase")
    }
    for entry in json.loads(record.read_text())["benchmarks"]:
        cell = entry["extra_info"]
        own = (
            cell["import_s"]
            + sum(entry["stats"]["data"])
            + (cell["compile_s"] if cell["build"] == "cold" else 0)
        )
        print(f"added to {cell['cell']}: {calls[entry['name']] - own:.2f} s")
    print(f"once a run, pytest's own start included: {total - sum(calls.values()):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    _, selection = parser.parse_known_args()
    collection = statistics.median(pytest_seconds("benchmarks", "--collect-only") for _ in range(5))
    print(f"collection, pytest's own start included: {collection:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        unrelated_run(folder)
        cells(folder, selection)


if __name__ == "__main__":
    main()
