"""Ways to look into a record, and to change it."""

import json

HOSTILE = """=1+1 <img src=x onerror=throw(1)><b>*a* _b_ `c` [d](e) | "f" 'g' @h \\ <!-- &amp; é"""


def cells(record):
    return {each["extra_info"]["cell"]: each["extra_info"] for each in record["benchmarks"]}


def with_hostile_names(record):
    """In the names of an instance, a PPL, a parameter, a metric and the hardware, and in messages."""
    text = json.dumps(record)
    for name in ("gp_regression", "unmixed", "rho", "Slide rule", "numpy"):
        text = text.replace(name, json.dumps(HOSTILE)[1:-1] + name[0])
    record = json.loads(text.replace("last words", "</script></details>" + json.dumps(HOSTILE)[1:-1]))
    for cell in cells(record).values():
        cell["custom"] = {HOSTILE: -1.5}
    return record


def regress(cell):
    change = {"verdict": "regressed", "ratio": 1.5, "interval": [1.4, 1.6], "tolerance": 0.02}
    cell["comparison"]["changes"]["s_per_gradient"] = change
    cell["comparison"] |= {"verdict": "regressed", "packages": {"jax": ["0.4.31", "0.4.33"]}}
    cell |= {"outcome": "failed", "failures": [{"check": "regression", "message": "regressed"}]}
