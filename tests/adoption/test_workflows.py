"""The workflows that `pplbench init --github` writes, and the manual's nightly one."""

import os
import re
import subprocess
import sys
from itertools import dropwhile
from pathlib import Path

import feedparser
import pytest
import yaml

from pplbench import cli
from pplbench.commands.init import github
from pplbench.environments import install
from tests import faulty
from tests.adoption.fake_github import FakeGitHub, shown
from tests.faulty.toy import Toy
from tests.project import ROOT

# The first major version of each action that runs on Node 24.
NODE_24 = {
    "actions/checkout": 5,
    "actions/deploy-pages": 5,
    "actions/download-artifact": 7,
    "actions/setup-python": 6,
    "actions/upload-artifact": 6,
    "actions/upload-pages-artifact": 5,
    "julia-actions/setup-julia": 3,
}


@pytest.fixture(scope="module")
def workflows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workflows")
    for ppl in github.COVERED:
        (folder / ppl / "tests").mkdir(parents=True)
        assert cli.main(["init", str(folder / ppl), "--github", ppl]) == 0
    [nightly] = re.findall(
        r"```yaml\n(.*?)```", (ROOT / "docs/guides/nightly-dashboard.md").read_text(), re.DOTALL
    )
    (folder / "nightly.yml").write_text(nightly)
    return {str(path.relative_to(folder)): path for path in folder.rglob("*.yml")}


@pytest.mark.downloads
def test_actionlint_finds_nothing(workflows, tmp_path):
    install.programs(tmp_path / "tools", ["actionlint", "shellcheck"])

    def complaints(*paths):
        command = [tmp_path / "tools/bin/actionlint", f"-shellcheck={tmp_path}/tools/bin/shellcheck", *paths]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    assert len(workflows) == 2 * len(github.COVERED) + 1
    assert complaints(*workflows.values()) == (0, "")
    unquoted = tmp_path / "unquoted.yml"
    unquoted.write_text(workflows["nightly.yml"].read_text().replace('"$GITHUB_STEP_SUMMARY"', "$SUMMARY"))
    assert "SC2086" in complaints(unquoted)[1]


def test_every_action_runs_on_node_24(workflows):
    used = {
        each for path in workflows.values() for each in re.findall(r"uses: (\S+)@v(\d+)", path.read_text())
    }
    assert {action for action, version in used if int(version) >= NODE_24[action]} == {*NODE_24}
    assert not {action for action, version in used if int(version) < NODE_24[action]}


def test_a_pull_requests_code_never_meets_a_token_that_can_write(workflows):
    gate, comment = (
        yaml.safe_load(workflows[f"numpyro/.github/workflows/{name}.yml"].read_text())
        for name in ("pplbench", "pplbench-comment")
    )
    assert (list(gate[True]), gate["permissions"]) == (["pull_request"], {"contents": "read"})  # True is `on`
    assert "permissions" not in gate["jobs"]["gate"]
    assert {"labeled", "unlabeled"} <= {*gate[True]["pull_request"]["types"]}
    assert comment[True]["workflow_run"]["workflows"] == [gate["name"]]
    checkout, script = comment["jobs"]["comment"]["steps"]
    assert not {"ref", "repository"} & {*checkout["with"]}
    assert script["run"] == "python3 .github/pplbench/comment.py"


@pytest.mark.downloads
@pytest.mark.slow
def test_the_steps_fail_a_slower_pull_request_unless_it_is_labelled(project, tmp_path, monkeypatch):
    toy = Toy(project.folder)
    toy.git("switch", "--create", "work")
    toy.commit(CPU_S=0.08)
    toy.commit(CPU_S=0.08, extra="# a second commit, which changes nothing")
    toy.git("switch", "--detach", "main")
    toy.git("merge", "--no-ff", "--no-edit", "work")
    monkeypatch.setattr(github, "COVERED", ["toy"])
    written = github.workflow_files(project.folder, faulty.spec("toy", project.folder))
    gate = yaml.safe_load(written[project.folder / ".github/workflows/pplbench.yml"])
    steps = {step.get("name"): step for step in gate["jobs"]["gate"]["steps"]}

    def run(name, **more):
        variables = project.variables(
            "toy",
            PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            PPLBENCH_HOME=str(tmp_path / "home"),
            PYTEST_ADDOPTS="--ppl-algorithm=nuts --ppl-workload=chain --ppl-launches=3",
            RUNNER_TEMP=str(tmp_path),
            GITHUB_STEP_SUMMARY=str(tmp_path / "page.md"),
            **more,
        )
        folder = project.folder / steps[name].get("working-directory", ".")
        return subprocess.run(["bash", "-ec", steps[name]["run"]], cwd=folder, env=variables).returncode

    assert [run("Compare with the target branch", ACCEPT=accept) for accept in ("", "*")] == [1, 0]
    assert run("Summarise") == 0
    summary = (tmp_path / "pplbench/summary.md").read_text()
    assert "`gp_regression/toy/nuts` (accepted)" in summary
    fake = FakeGitHub(tmp_path)
    fake.pull(7)
    [(_, comment)] = fake.notify(fake.run("success", summary))
    assert shown(comment).endswith(shown(summary))


def test_three_nights_of_the_nightly_steps_publish_past_a_damaged_record(workflows, project, tmp_path):
    jobs = yaml.safe_load(workflows["nightly.yml"].read_text())["jobs"]
    [*_, timing] = [step["run"] for step in jobs["shard"]["steps"] if "run" in step]
    timing = re.sub(r"--ppl \S+", "--ppl healthy,crash", timing)
    publishing = [*dropwhile(lambda step: "merge" not in step.get("run", ""), jobs["publish"]["steps"])]
    variables = project.variables(
        "healthy crash",
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        PYTEST_ADDOPTS="--ppl-algorithm=nuts,advi --ppl-workload=chain",
        GITHUB_STEP_SUMMARY=str(tmp_path / "summary.md"),
    )

    def run(script):
        return subprocess.run(["bash", "-ec", script], cwd=project.folder, env=variables).returncode

    def night(number):
        """Its steps' exit codes, on a fresh checkout. The second night's record is cut short on the way."""
        assert run(f"rm -rf records site shard-* tonight.json; git clone {tmp_path}/remote records") == 0
        for shard in jobs["shard"]["strategy"]["matrix"]["shard"]:
            run(timing.replace("${{ matrix.shard }}", str(shard)))
        codes, actions = [], []
        damage = 'cp() { head -c 900 "$1" > "$2"; }\n' * (number == 2)
        for step in publishing:
            if not any(codes) or step.get("if") == "${{ !cancelled() }}":
                if "run" in step:
                    codes.append(run(f"date() {{ echo night-{number}; }}\n{damage}{step['run']}"))
                else:
                    actions.append(step["uses"].partition("@")[0])
        assert actions == ["actions/upload-pages-artifact", "actions/deploy-pages"]
        return codes

    assert run(f"git init --bare -b records {tmp_path}/remote") == 0
    assert [night(number) for number in (1, 2, 3)] == [[0, 0, 0], [0, 0, 1], [0, 0, 1]]
    assert run(f"test $(git -C {tmp_path}/remote ls-tree records | grep -c night-..json) = 3") == 0
    assert "2 passed, 2 error" in (tmp_path / "summary.md").read_text()
    site = project.folder / "site"
    page, feed = (site / "index.html").read_text(), feedparser.parse(site / "alerts.xml")
    assert all(words in page for words in ("2 runs of", "2 cells failing since", "Left out: night-2.json"))
    assert (feed.bozo, feed.version) == (False, "atom10")
    assert any(entry.title.startswith("2 cells failing since") for entry in feed.entries)
    [link] = re.findall(r'href="([^"]+)">Latest report', page)
    assert "gp_regression/crash/nuts" in (site / link).read_text()
