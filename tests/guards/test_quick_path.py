"""The hook runs on every call, so it must do next to nothing, and never get in the way."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterwit import config
from afterwit.attempt import Attempt
from afterwit.deliver import sieve
from afterwit.deliver.compiling import compiled
from afterwit.deliver.spool import Spool, waiting
from afterwit.deliver.wake import work_off
from afterwit.guards.deliveries import Deliveries, Delivery
from afterwit.hosts.hook import Event
from afterwit.lesson import Trigger

WORDS = [
    "go",
    "test",
    "-oP",
    "-P",
    "--tags=slow",
    "X=1",
    'X="1"',
    "'a b'",
    "===",
    "--in=*.go",
    "a?b=1",
    "&&",
    "status=0",
]
TRIGGERS = [
    Trigger(commands=("go test",), has=("--tags",)),
    Trigger(commands=("go",), has=("-P", "X=1")),
    Trigger(unquoted=("-*=*[*?[]*", "*[?]*=*", "==*")),
    Trigger(pattern=r"(?:^|&)\s*status=\d"),
]


def call(host, command):
    return host.payload("PreToolUse", tool_name="Bash", tool_input={"command": command})


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=6), st.sampled_from(TRIGGERS))
def test_the_sieve_holds_back_no_call_that_a_trigger_matches(words, trigger):
    rows = json.loads(compiled(Deliveries([Delivery("g", "No.", trigger)])).splitlines()[0])
    for line in (" ".join(words), " ".join(["X='1' go test", *words])):
        event = Event("call", "s1", "/shop")
        event.calls = [("shell", line, "")]
        assert sieve._lets_through(rows, event) or not trigger.matches(Attempt("shell", line))


@pytest.mark.parametrize(
    "line", ["cargo test --tags=a", "grep --include='*.go' x; echo $?", 'echo "=== a ===" && ls *.py']
)
def test_the_sieve_holds_back_a_call_that_only_looks_alike(line):
    rows = json.loads(compiled(Deliveries([Delivery("g", "No.", one) for one in TRIGGERS])).splitlines()[0])
    event = Event("call", "s1", "/shop")
    event.calls = [("shell", line, "")]
    assert not sieve._lets_through(rows, event)


def test_where_nothing_can_match_it_imports_nothing_slow_and_wakes_no_worker(guarded):
    done = guarded.installed(call(guarded, "git status"), "-X", "importtime")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "afterwit.deliver.sieve" in imported and not imported & {"re", "json", "typing", "afterwit.lesson"}
    assert (done.returncode, done.stdout, waiting(Spool(str(config.state_folder())).events)) == (0, b"", [])


def test_the_installed_command_stops_and_hints_with_the_standard_library_alone(guarded):
    assert b'"deny"' in guarded.installed(call(guarded, "npm test")).stdout
    failed = call(guarded, "npm test") | {
        "hook_event_name": "PostToolUseFailure",
        "error": 'npm error Missing script: "test"',
    }
    assert b"pnpm test" in guarded.installed(failed).stdout


@pytest.mark.parametrize("damage", [b"", b"{", b'{"call shell": 7}\n', b'{"call shell": [[]]}\n[[["x"'])
def test_with_a_damaged_file_the_call_goes_ahead(guarded, project, damage):
    Path(Spool(str(config.state_folder())).lessons("claude", str(project))).write_bytes(damage)
    done = guarded.installed(call(guarded, "npm test"))
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_an_installation_from_before_guards_is_told_once_to_install_again(host, home, cli):
    path = home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    path.write_text(json.dumps({"hooks": {"Stop": settings["hooks"]["Stop"]}}))
    shown = []
    for session in "abc":
        shown.append(host.send("SessionStart", session).get("systemMessage", ""))
        work_off(Spool(str(config.state_folder())))
    assert ["`afterwit install claude` again" in line for line in shown] == [False, True, False]


@pytest.mark.parametrize(
    "line", ["sed -n 1,9p a | grep -i b", "go test > /tmp/out 2>&1; echo done", "echo ok > /dev/null", "make | tee log"]
)
def test_a_check_lets_no_line_through_the_sieve_that_edits_nothing(line):
    rows = json.loads(
        compiled(Deliveries(checks=[Delivery("c", "Lint.", Trigger(commands=("ruff",)))])).splitlines()[0]
    )
    event = Event("result", "s1", "/shop")
    event.calls = [("shell", line, "")]
    assert not sieve._lets_through(rows, event)
