"""The script that keeps one comment on a pull request, against a fake `gh`."""

import re
import subprocess

import pytest
from markdown_it import MarkdownIt

from tests.adoption.fake_github import COMMIT, FakeGitHub, zipped

NEWER = "b" * 40


@pytest.fixture
def github(tmp_path):
    github = FakeGitHub(tmp_path)
    github.pull(1, repository=21)  # another fork, with the same branch and commit
    github.pull(2, branch="other")
    github.pull(3, state="closed")
    github.pull(4, repository=None)  # a deleted fork
    github.pull(7)
    return github


def only_comment(github, run):
    [(pull, body)] = github.notify(run)
    assert pull == 7
    return body


def test_one_comment_follows_the_runs(github):
    assert github.notify(github.run(None, "slower")) == []
    failed = only_comment(github, github.end(0, "failure"))
    assert f"failed** on {COMMIT} ([log](https://github.example/runs/0)).\n\nslower" in failed
    github.push(NEWER)
    running = only_comment(github, github.run(None, "mended", commit=NEWER))
    assert (f"is running** on {NEWER}" in running, "slower" in running) == (True, False)
    passed = only_comment(github, github.end(1, "success"))
    assert (f"passed** on {NEWER}" in passed, passed.endswith("mended")) == (True, True)


def test_other_comments_are_left_alone(github):
    others = [("someone", "<!-- pplbench --> mine"), ("github-actions[bot]", "coverage <!-- pplbench -->")]
    for user, body in others:
        github.comment(7, user, body)
    github.notify(github.run("success", "first"))
    *kept, (_, ours) = github.notify(github.run("success", "second"))
    assert kept == [(7, body) for _, body in others]
    assert ours.endswith("second")


@pytest.mark.parametrize("commit", [COMMIT, NEWER], ids=["label removed", "pushed"])
def test_a_late_event_brings_back_no_old_result(github, commit):
    old = github.run("success", "old")
    github.push(commit)
    github.run("failure", "new", commit=commit)
    assert only_comment(github, old).endswith("new")


def test_a_run_that_gave_way_does_not_hide_the_one_that_took_its_place(github):
    """As when a pull request is opened with a label, or an earlier run is started again."""
    kept, cancelled = github.run(None, "slower"), github.run("cancelled")
    assert github.notify(cancelled) == []
    github.end(kept["id"], "failure")
    assert all(only_comment(github, run).endswith("slower") for run in (kept, cancelled))


def test_a_later_run_that_was_cancelled_brings_back_no_pass(github):
    github.run("success", "with the label")
    assert "did not judge" in only_comment(github, github.run("cancelled"))


def test_a_commit_without_a_run_does_not_keep_the_last_ones_pass(github):
    old = github.run("success", "old")
    github.notify(old)
    github.push(NEWER)
    assert only_comment(github, old).endswith(f"has not run** on {NEWER}.")


def test_another_forks_run_of_the_same_commit_is_not_shown(github):
    own = github.run("failure", "own")
    theirs = github.run("success", "pull request 7", repository=21)
    assert only_comment(github, own).endswith("own")
    assert [(pull, body[-3:]) for pull, body in github.notify(theirs)] == [(7, "own"), (1, "t 7")]


def test_no_comment_without_exactly_one_pull_request(github):
    assert github.notify(github.run("success", "text", repository=99)) == []
    github.pull(8)
    assert github.notify(github.run("success", "text")) == []


@pytest.mark.parametrize("conclusion", ["cancelled", "timed_out", "skipped"])
def test_a_run_that_did_not_finish_judged_nothing(github, conclusion):
    body = only_comment(github, github.run(conclusion, "1 passed"))
    assert ("did not judge" in body, conclusion in body, "passed" in body) == (True, True, False)


@pytest.mark.parametrize(
    ("archive", "differences"),
    [
        (zipped(summary="text"), {"name": "another"}),
        (zipped(summary="text"), {"created_at": "2030-01-01T11:00:00Z"}),
        (zipped(summary="text"), {"expired": True}),
        (zipped(summary="text"), {"size_in_bytes": 10**9}),
        (zipped(other="text"), {}),
        (b"text", {}),
    ],
    ids=["none", "of an earlier attempt", "expired", "huge", "no summary", "not a zip"],
)
def test_a_run_with_no_usable_artifact(github, archive, differences):
    run = github.run("failure")
    github.upload(run, archive, **differences)
    assert re.search(r"failed\*\* .* The run left no results to show.$", only_comment(github, run))


@pytest.mark.parametrize("piece", ["@", "😀", b"\xff"])
def test_a_long_summary_is_cut(github, piece):
    assert "cut short" in only_comment(github, github.run("success", piece * 100_000))


def test_a_summary_cannot_mention_link_or_embed(github):
    summary = r"""
@someone `x`@org/team _x_@someone \@someone &#64;someone &commat;someone #12 org/repo#12 GH-12 gh\-12
[text](//a.example) ![](//a.example) [reference] https://a.example WWW.a.example <https://a.example>

[reference]: //a.example

<img src=x> <details open ontoggle=x> <!-- hidden
"""
    html = MarkdownIt().render(only_comment(github, github.run("failure", summary)).partition("\n\n")[2])
    assert "someone" in html
    assert {*re.findall(r"<([\w!]+)", html)} == {"p", "code", "em"}
    assert not re.search(r"@\w|#\d|gh-\d|://|www\.", html, re.IGNORECASE)


def test_a_failure_of_github_fails_the_job(github):
    github.state["down"] = True
    with pytest.raises(subprocess.CalledProcessError):
        github.notify(github.run("success", "text"))
