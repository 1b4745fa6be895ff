"""A repository on a fake GitHub, for which the comment script runs."""

import base64
import io
import json
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

from markdown_it import MarkdownIt

from pplbench.commands.init.scaffold import TEMPLATES

FORK, BRANCH, COMMIT = 20, "faster", "a" * 40
START = "2030-01-01T12:00:00Z"


def zipped(**texts):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as opened:
        for name, text in texts.items():
            opened.writestr(f"{name}.md", text)
    return archive.getvalue()


def shown(markdown):
    """As HTML, without the zero-width spaces in code spans, where they change nothing that is seen."""
    html = MarkdownIt().enable("table").render(markdown)
    return re.sub("<code>.*?</code>", lambda span: span[0].replace("\u200b", ""), html)


class FakeGitHub:
    def __init__(self, folder):
        self._folder = folder
        self.state = {"pulls": [], "runs": [], "artifacts": [], "comments": [], "down": False}
        command = [sys.executable, "-IS", str(Path(__file__).with_name("fake_gh.py"))]
        (folder / "gh").write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (folder / "gh").chmod(0o755)

    def pull(self, number, repository=FORK, branch=BRANCH, state="open"):
        head = {"repo": repository and {"id": repository}, "ref": branch, "sha": COMMIT}
        self.state["pulls"].append({"number": number, "state": state, "head": head})

    def push(self, commit):
        for pull in self.state["pulls"]:
            pull["head"]["sha"] = commit

    def run(self, conclusion, summary=None, commit=COMMIT, repository=FORK):
        """With no conclusion, it is still running."""
        number = len(self.state["runs"])
        run = {
            "id": number,
            "workflow_id": 5,
            "event": "pull_request",
            "head_repository": {"id": repository},
            "head_branch": BRANCH,
            "head_sha": commit,
            "status": "completed" if conclusion else "in_progress",
            "conclusion": conclusion,
            "run_started_at": START,
            "updated_at": f"2030-01-01T13:{number:02}:00Z",
            "html_url": f"https://github.example/runs/{number}",
        }
        self.state["runs"].append(run)
        if summary is not None:
            self.upload(run, zipped(summary=summary))
        return run

    def end(self, number, conclusion):
        run = self.state["runs"][number]
        run |= {"status": "completed", "conclusion": conclusion, "updated_at": "2030-01-01T14:00:00Z"}
        return run

    def upload(self, run, archive, **differences):
        artifact = {"id": len(self.state["artifacts"]), "run": run["id"], "name": "pplbench"}
        artifact |= {"created_at": START, "expired": False, "size_in_bytes": len(archive)}
        self.state["artifacts"].append({**artifact, "zip": base64.b64encode(archive).decode(), **differences})

    def comment(self, number, user, body):
        comments = self.state["comments"]
        comments.append({"id": len(comments), "pull": number, "user": {"login": user}, "body": body})

    def notify(self, run):
        """Run the script on this run's event, and return each comment's pull request and text."""
        state, event = self._folder / "state.json", self._folder / "event.json"
        state.write_text(json.dumps(self.state))
        event.write_text(json.dumps({"workflow_run": run}))
        variables = {
            "PATH": str(self._folder),
            "FAKE_GITHUB": str(state),
            "GITHUB_EVENT_PATH": str(event),
            "GITHUB_REPOSITORY": "owner/ppl",
        }
        # Without site-packages, as on GitHub's machine.
        subprocess.run([sys.executable, "-IS", TEMPLATES / "comment.py"], env=variables, check=True)
        self.state = json.loads(state.read_text())
        return [(comment["pull"], comment["body"]) for comment in self.state["comments"]]
