"""Draws from the exact posterior of the published GP, then spoils them in the way that its program names."""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from pplbench.core.fit import Gpu
from pplbench.ppls.contract import Output


def note(name, text):
    with Path(os.environ["FAULT_NOTES"], name).open("a") as file:
        print(text, file=file)


def gpu():
    return Gpu(os.environ.get("FAULT_GPU", "Abacus"), "1.0", 12.0)


def build(job):
    note("builds", job.build)
    if job.program.read_text() == "built_badly":
        sys.exit("syntax error in the program")
    time.sleep(0.3)
    (job.build / "binary").write_text("built")


def prepare(job):
    fault, length = job.program.read_text(), job.settings.draws
    note("launches", fault)
    exact = dict(np.load(os.environ["FAULT_POSTERIOR"]))
    if fault == "built" and job.build.name != "caches":  # a call has no build
        assert (job.build / "binary").read_text() == "built"
    if fault == "slow_compile":
        time.sleep(1)

    def sample(seed, _start):
        misbehave(fault)
        rng = np.random.default_rng(0 if fault == "duplicate" else seed)
        picks = rng.choice(len(exact["weights"]), length, p=exact["weights"])
        if fault == "sticky":
            picks = np.repeat(picks, 50)[:length]
        draws = {name: exact[name][picks] for name in job.shapes}
        spoil(fault, draws, first=seed == job.settings.chain_seeds()[0])
        if job.settings.variational:
            return Output.of_advi(job, draws)
        diverging = np.arange(length) < {"divergent": length // 10, "one_divergence": 1}.get(fault, 0)
        return Output.of_mcmc(job, draws, np.full(job.settings.warmup + length, 3), diverging)

    return sample


def log_density(job):
    x, y, power = job.data["x"], job.data["y"], 1 if job.program.read_text() == "other_model" else 2

    def density(point):
        alpha, rho, sigma = point.values()
        covariance = alpha**2 * np.exp(-((x - x.T) ** 2) / (2 * rho**2)) + sigma**power * np.eye(len(y))
        logs = np.log([alpha, rho, sigma])
        prior = -0.5 * np.square(logs / [0.1, 1, 1]).sum() - logs.sum()
        return prior - 0.5 * (y @ np.linalg.solve(covariance, y) + np.linalg.slogdet(covariance)[1])

    return density


def misbehave(fault):
    if fault == "crash":
        sys.exit("last words")
    if fault == "segfault":
        ctypes.string_at(0)
    if fault == "flood":
        sys.stdout.buffer.write(b"\xff chatter\n" * 2_000_000)
    if fault == "sleepy":
        time.sleep(0.5)
    if fault == "greedy":
        subprocess.run([sys.executable, "-c", "import time; held = b'x' * 300 * 2**20; time.sleep(1.2)"])
    if fault == "hang":
        helpers = [subprocess.Popen(["sleep", "600"]) for _ in range(2)]
        print("about to hang")
        note("pids", " ".join(map(str, [os.getpid(), *(helper.pid for helper in helpers)])))
        time.sleep(600)
    if fault in ("daemon", "daemon_hang"):
        # Its parent is gone before the harness can see it, and it has a session of its own.
        subprocess.run(["sh", "-c", 'setsid sleep 600 & echo $! >> "$FAULT_NOTES/daemons"'])
        time.sleep(600 * (fault == "daemon_hang"))
    if fault == "endless_flood":
        while True:
            sys.stdout.buffer.write(b"chatter\n" * 10_000)
    if fault == "blocked" and Path(os.environ["FAULT_NOTES"], "block").exists():
        note("pids", os.getpid())
        time.sleep(600)
    if fault == "snoop":
        note("path", "\n".join(sys.path))
        note("cores", sorted(os.sched_getaffinity(0)))
        note("threads", os.environ["OMP_NUM_THREADS"])


def spoil(fault, draws, first):
    if fault == "unmixed" and first:
        draws["alpha"] += 0.15
    if fault == "constant" and first:
        draws["alpha"][:] = 0.96
    if fault in ("still", "still_together"):  # at a point of each chain's own, or all at one
        for values in draws.values():
            values[:] = (values[0] if fault == "still" else 0.5) + 1e-3 * (values - values.mean())
    if fault == "nan":
        draws["rho"][7] = np.nan
    if fault == "biased":
        draws["sigma"] *= 1.6
    if fault == "narrow":
        draws.update({name: 0.2 * values + 0.8 * values.mean() for name, values in draws.items()})
    if fault == "shifted":
        draws["alpha"] += 0.025
    if fault == "wrong_shape":
        draws["rho"] = draws["rho"][:-1]
    if fault == "float32":
        draws["rho"] = draws["rho"].astype(np.float32)
