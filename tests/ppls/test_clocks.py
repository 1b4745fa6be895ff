"""Time off the CPU is waiting, and never the queue for a shared core."""

import os
import subprocess
import sys
import threading
import time

import pytest

from pplbench.ppls.clocks import Stopwatch, run_program

BURN = "import time\nwhile time.process_time() < 0.3: pass"


@pytest.fixture
def shared_core():
    usual = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(usual)})
    with subprocess.Popen([sys.executable, "-c", BURN.replace("0.3", "5")]) as rival:
        yield
        rival.kill()
    os.sched_setaffinity(0, usual)


@pytest.mark.usefixtures("shared_core")
@pytest.mark.parametrize("sleep_s", [0, 0.3])
def test_a_programs_sleep_is_told_from_its_queueing(sleep_s):
    watch = Stopwatch()
    run_program([sys.executable, "-c", f"{BURN}\ntime.sleep({sleep_s})"])
    times = watch.read()
    assert times.wall_s > times.cpu_s + sleep_s + 0.15
    assert times.off_cpu_s == pytest.approx(sleep_s, abs=0.12)


def test_work_in_a_thread_that_has_gone_is_not_taken_for_sleep():
    def burn():
        while time.thread_time() < 0.1:
            pass

    watch, thread = Stopwatch(), threading.Thread(target=burn)
    thread.start()
    thread.join()
    time.sleep(0.1)
    assert watch.read().off_cpu_s is None


def test_a_program_that_fails_raises():
    with pytest.raises(subprocess.CalledProcessError):
        run_program(["false"])
