"""xdist workers behind loopback sockets or an sshd, which have folders of their own."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.faulty.toy import Toy
from tests.project import ROOT, alive, wait_until

SERVE = """
import execnet
from execnet.script import socketserver

socketserver.execmodel = execnet.gateway_base.get_execmodel("thread")
listener = socketserver.bind_and_listen("127.0.0.1:0", socketserver.execmodel)
print("port", listener.getsockname()[1], flush=True)
socketserver.startserver(listener, loop=True)
"""
HARDWARE = """
def pytest_benchmark_update_machine_info(machine_info):
    import pplbench
    assert pplbench.__file__.startswith({!r})
    machine_info["node"] = {!r}
"""
MORE_CELLS = """
for name in ("second", "third"):
    CASES[f"gp_regression.{name}"] = Case(lambda model: model.published(), quick=NUTS)
"""
SSHD = """
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/user.pub
AuthenticationMethods publickey
StrictModes no
PidFile none
"""
SSH = """
Host bench
  HostName 127.0.0.1
  Port {port}
  IdentityFile {folder}/user
  IdentitiesOnly yes
  UserKnownHostsFile {folder}/known_hosts
  BatchMode yes
"""
NO_PATH = ("-o", "testpaths=benchmarks")


class Worker:
    def __init__(self, project, name, scripts, faults, **constants):
        self.project = project
        project.write("conftest.py", HARDWARE.format(str(scripts.parent), name))
        project.write("fixtures/instances.py", MORE_CELLS)
        toy = Toy(project.folder / "checkout")
        toy.edit(**constants)
        (project.folder / "tests").symlink_to(ROOT / "tests")  # the fake PPLs, without this pplbench
        path = os.pathsep.join([str(project.folder), str(toy.folder)])
        variables = project.variables(faults, PYTHONPATH=path, TMPDIR=str(project.folder))
        with (project.folder / "log").open("w") as log:
            command = [scripts / "python", "-c", SERVE]
            self.process = subprocess.Popen(
                command, cwd=project.folder, env=variables, stdout=log, stderr=log
            )
        wait_until(lambda: "port" in project.notes("log"))
        port = project.notes("log")[project.notes("log").index("port") + 1]
        self.option = f"--tx=socket=127.0.0.1:{port}//chdir={project.folder}"


@pytest.fixture(scope="module")
def installations(new_installation):
    return {name: new_installation() for name in ("north", "south")}


@pytest.fixture
def crew(new_project, installations):
    workers = []

    def start(faults, **constants):
        workers.extend(Worker(new_project(), *each, faults, **constants) for each in installations.items())
        return workers, ["--dist=load", *NO_PATH, *(worker.option for worker in workers)]

    yield start
    for worker in workers:
        worker.process.kill()
        worker.process.wait()


@pytest.mark.downloads
@pytest.mark.slow
def test_two_remote_workers_give_one_record_and_honour_the_baseline(project, toy_options, crew):
    project.write("fixtures/instances.py", MORE_CELLS)
    base = project.run("benchmarks", "--ppl-algorithm=nuts", "--benchmark-save=base", **toy_options)
    _, options = crew("toy", CPU_S=0.4)
    comparing = ["--ppl=toy", "--ppl-algorithm=nuts", "--benchmark-compare", "--ppl-no-rebuild"]
    run = project.run(
        *options, *comparing, "--ppl-report=report", faults="toy"
    )  # toyppl is not installed here
    assert list(run.cells) == list(base.cells)
    assert {cell["machine"]["host"] for cell in run.cells.values()} == {"north", "south"}
    assert {cell["comparison"]["verdict"] for cell in run.cells.values()} == {"regressed"}
    assert (run.code, run.case("toy")[0]) == (1, "failure")
    assert "not installed" not in run.output
    assert (project.folder / "report/index.html").exists()


@pytest.mark.parametrize("after_the_other_was_told_to_stop", [False, True])
@pytest.mark.downloads
@pytest.mark.slow
def test_killing_a_worker_loses_only_its_cell(project, crew, after_the_other_was_told_to_stop):
    faults = "hang healthy sound"
    workers, options = crew(faults)
    chosen = "(healthy or sound) and not hmc or gp_regression-hang-nuts"
    process = project.start(*options, "-k", chosen, "-v", faults=faults, PYTHONUNBUFFERED="1")
    wait_until(lambda: any(worker.project.notes("pids") for worker in workers))
    [stuck] = [worker for worker in workers if worker.project.notes("pids")]
    if after_the_other_was_told_to_stop:
        next(line for line in process.stdout if "third-healthy-nuts]" in line and "PASSED" in line)
    stuck.process.kill()
    run = project.finish(process)
    assert (run.code, len(run.cells)) == (1, 8)
    [lost] = run.record["pplbench"]["errors"]
    assert (lost["cell"], "crashed" in lost["reason"]) == ("gp_regression/hang/nuts", True)
    wait_until(lambda: not any(alive(int(pid)) for pid in stuck.project.notes("pids")))


@pytest.fixture
def ssh_config(tmp_path, pytestconfig):
    """Names the host `bench`: an sshd of this test's own, on the loopback, which takes one new key."""
    if (sshd := shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")) is None:
        (pytest.fail if pytestconfig.getoption("--no-skips") else pytest.skip)("sshd is not installed")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # root's sshd needs it, and only its service makes it
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "sshd_config").write_text(SSHD.format(folder=tmp_path, port=port))
    (tmp_path / "known_hosts").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    (config := tmp_path / "ssh_config").write_text(SSH.format(folder=tmp_path, port=port))
    (log := tmp_path / "log").touch()
    with subprocess.Popen([sshd, "-D", "-f", tmp_path / "sshd_config", "-E", log]) as server:
        try:
            wait_until(lambda: "listening" in log.read_text())
            yield config
        finally:
            server.terminate()


@pytest.mark.slow
def test_ssh_workers_give_one_scoreboard(project, new_project, ssh_config):
    remote, faults = new_project(), "healthy sound"
    for each in (project, remote):
        each.write("fixtures/instances.py", MORE_CELLS)
    variables = {k: v for k, v in remote.variables(faults).items() if k.startswith(("FAULT", "PYTHONPATH"))}
    python = shlex.join(["env", *map("=".join, variables.items()), sys.executable])
    worker = f"--tx=2*ssh=bench//ssh_config={ssh_config}//python={python}//chdir={remote.folder}"
    options = (
        "--dist=load",
        *NO_PATH,
        worker,
        "--ppl-algorithm=nuts",
        "--ppl-seed=0,1",
        "--ppl-report=report",
    )
    run = project.run(*options, faults=faults)
    assert (run.code, len(run.cells), len(remote.notes("launches")), project.notes("launches")) == (
        0,
        12,
        12,
        [],
    )
    assert "scoreboard: 3 posteriors with 2 seeds" in run.output
    assert (project.folder / "report/scoreboard/means.csv").exists()
    assert (ssh_config.parent / "log").read_text().count("Accepted publickey") == 2


def test_a_path_that_xdist_cannot_send_is_explained(project):
    run = project.run("benchmarks", "--ppl=healthy", "--dist=load", "--tx=socket=127.0.0.1:0")
    assert (run.code, "-o testpaths=DIR" in run.output) == (pytest.ExitCode.USAGE_ERROR, True)
