import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from afterwit import config
from afterwit.deliver.parts import wires_for
from afterwit.deliver.spool import CLAIM_SECONDS, default_home, waiting
from afterwit.hosts import PROGRAMS
from afterwit.hosts.hook import OWN_CALL
from afterwit.hosts.projects import project_at
from tests.deliver.calling import HOOK, hook, payload, spool, spooled

pytestmark = pytest.mark.usefixtures("no_worker")


def prepare(by_root):
    path = Path(spool().context("claude"))
    path.parent.mkdir(exist_ok=True)
    entries = {str(root): {"text": text, "trials": {}, "survives_resume": True} for root, text in by_root.items()}
    path.write_text(json.dumps(entries))


def context_in(folder, **fields):
    answer = hook(payload("SessionStart", cwd=str(folder), **fields))
    return answer and answer["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("host", PROGRAMS)
def test_a_finished_turn_leaves_one_file_and_prints_nothing(host, tmp_path):
    assert hook(payload(transcript_path="/t.jsonl", last_assistant_message="my password"), host) is None
    [event] = spooled()
    assert (event["kind"], event["host"], event["session"], event["transcript"]) == ("turn", host, "s1", "/t.jsonl")
    assert "my password" not in json.dumps(event)
    assert not (tmp_path / "state" / "afterwit.db").exists()


@pytest.mark.parametrize(
    "stdin",
    [b"", b"\xff\xfe\0garbage", b"[]", b"null", b"{}", b"[" * 100_000, payload(session=7), payload("PostToolUse")],
    ids=lambda stdin: repr(stdin[:24]),
)
def test_input_that_is_no_event_is_ignored(stdin):
    assert hook(stdin) is None
    assert spooled() == []


@pytest.mark.parametrize("arguments", [["--nonsense"], ["emacs"], ["../claude"], ["claude", "--home"], ["claude", "x"]])
def test_wrong_arguments_do_not_fail_the_turn(arguments):
    assert hook(payload(), *arguments) is None
    assert spooled() == []


def test_no_arguments_do_not_fail_the_turn():
    assert subprocess.run(HOOK, input=payload(), capture_output=True).returncode == 0


def test_a_state_folder_that_cannot_be_written_does_not_fail_the_turn(home):
    (home / "file").touch()  # nothing can be made under a file, even by root
    assert hook(payload(), AFTERWIT_HOME=str(home / "file" / "state")) is None


def test_a_host_that_leaves_the_pipe_open_is_not_kept_waiting():
    with subprocess.Popen([*HOOK, "claude"], stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(payload())
        assert process.wait(60) == 0
    assert len(spooled()) == 1


def test_a_host_that_stopped_listening_does_not_fail_the_hook(home):
    prepare({"": "A note."})
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*HOOK, "claude"], input=payload("SessionStart"), stdout=writing)
    os.close(writing)
    assert done.returncode == 0


def test_our_own_calls_set_nothing_off():
    prepare({"": "A note."})
    assert hook(payload("SessionStart"), **{OWN_CALL: "1"}) is None
    assert spooled() == []


def test_the_hook_imports_nothing_slow():
    prepare({"": "A note."})
    code = "import sys; from afterwit.cli import main; main(['hook', 'claude']); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code], input=payload("SessionStart"), capture_output=True)
    assert b"A note." in done.stdout
    assert not set(done.stderr.decode().split()) & {"sqlite3", "msgspec", "typing", "pathlib", "subprocess", "argparse"}


@pytest.mark.parametrize("data_home", ["", "/data", "relative"])
def test_the_hook_finds_the_same_state_folder_as_everything_else(monkeypatch, data_home):
    monkeypatch.delenv("AFTERWIT_HOME")
    monkeypatch.setenv("XDG_DATA_HOME", data_home)
    assert Path(default_home()) == config.state_folder()


def test_a_projects_context_reaches_its_folders_and_worktrees_and_no_other_project(home, project):
    prepare({"": "general", project: "shop"})
    for folder in ("shop/src/deep", "shop/vendor/other/.git", "shopping", "tree"):
        (home / folder).mkdir(parents=True)
    (home / "tree" / ".git").write_text(f"gitdir: {project.as_posix()}/.git/worktrees/tree\n")
    assert [context_in(home / folder) for folder in ("shop", "shop/src/deep", "tree")] == ["shop"] * 3
    assert [context_in(home / folder) for folder in ("shop/vendor/other", "shopping")] == ["general"] * 2


def test_context_is_given_again_after_a_compaction_but_not_on_resuming(home):
    prepare({"": "A note."})
    assert [context_in(home, source=source) for source in ("compact", "resume")] == ["A note.", None]


def test_a_notice_is_shown_once_in_its_own_project_and_only_where_someone_can_see_it(home, project):
    spool().put(spool().notices("claude"), {"root": str(project), "text": "Learned: something"})
    assert hook(payload(cwd=str(home))) is None
    assert hook(payload(), CLAUDE_CODE_ENTRYPOINT="sdk-cli") is None
    assert hook(payload(unattended=True)) is None
    assert hook(payload()) == {"systemMessage": "Learned: something"}
    assert hook(payload()) is None
    assert waiting(spool().notices("claude")) == []


@pytest.mark.parametrize(("common", "root"), [("shop.git", "shop.git"), ("shop/.bare", "shop")])
def test_a_bare_repositorys_context_reaches_its_worktrees(home, common, root):
    for folder in (f"{common}/worktrees/main", "main"):
        (home / folder).mkdir(parents=True)
    (home / "main/.git").write_text(f"gitdir: ../{common}/worktrees/main\n")
    assert project_at(home / "main").root == str(home / root)
    prepare({"": "general", home / root: "shop"})
    assert context_in(home / "main") == "shop"


def test_a_subagent_is_given_the_context_and_leaves_no_event():
    prepare({"": "A note."})
    answer = hook(payload("SubagentStart", agent_id="a1"))["hookSpecificOutput"]
    assert (answer, spooled()) == ({"hookEventName": "SubagentStart", "additionalContext": "A note."}, [])


@pytest.mark.parametrize("host", PROGRAMS)
def test_an_event_that_reaches_a_projects_hook_and_the_users_counts_once(project, host):
    def events_left(*scopes):
        before = len(spooled())
        for scope in scopes:
            subprocess.run(wires_for(config.load(), host, scope).call_hook, input=payload(), check=True)
        return len(spooled()) - before

    assert [events_left(project, None), events_left(None, project)] == [1, 1]


@pytest.mark.parametrize(
    "marks", [{"timestamp": "2026-06-01T09:00:00Z"}, {"cursor_version": "3"}], ids=["copilot", "cursor"]
)
def test_of_the_hooks_that_a_host_runs_at_once_one_acts(marks, request):
    host = request.node.callspec.id
    routes = [[name, *via] for name in ("claude", host) for via in ([], ["--via", "project"], ["--via", "plugin"])]
    with ThreadPoolExecutor(len(routes)) as pool:
        list(pool.map(lambda route: hook(payload(**marks), *route), routes))
    assert [event["host"] for event in spooled()] == [host]


def test_a_hook_takes_over_from_one_that_is_no_longer_called(monkeypatch):
    assert spool().claim("turn", "plugin") and not spool().claim("turn", "user")
    later = time.time() + CLAIM_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert spool().claim("turn", "user") and not spool().claim("turn", "plugin")


def test_damaged_claims_cost_no_event():
    spool().claim("turn", "plugin")
    Path(spool().folder, "claims").write_bytes(b"\xff\n")
    assert spool().claim("turn", "user") and spool().claim("turn", "user") and not spool().claim("turn", "plugin")
