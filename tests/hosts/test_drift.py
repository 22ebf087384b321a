import json
import sqlite3
from contextlib import closing

import pytest

from tests.hosts.transcripts.outline import edited
from tests.support.transcripts import START, says, shell, user, write_session

STEPS = [user("Go."), *[shell("ls")] * 12, says("Done.")]
TALKATIVE = [user("Go."), *[says("Hm.")] * 20, shell("ls"), shell("pwd")]


def faults(cli):
    checks = json.loads(cli("doctor", "--json").out)["checks"]
    return [check["what"] for check in checks if check["area"] == "hosts" and check["status"] == "fault"]


@pytest.mark.parametrize(
    ("host", "known"),
    [
        ("claude", "tool_use"),
        ("claude", "assistant"),
        ("codex", "function_call"),
        ("gemini", "gemini"),
        ("pi", "message"),
    ],
)
def test_doctor_names_the_records_that_a_host_has_renamed(home, cli, host, known):
    path = write_session(home, host, STEPS)
    assert faults(cli) == []
    path.write_text(path.read_text().replace(f'"type": "{known}"', '"type": "novel"'))
    (fault,) = faults(cli)
    assert "novel" in fault


def test_a_new_kind_of_record_here_and_there_is_no_drift(home, cli):
    edited(write_session(home, "claude", STEPS), lambda *records: [*records, *[{"type": "novel"}] * 5])
    assert faults(cli) == []


def history(home, host, steps=TALKATIVE, count=3, first=0):
    return {write_session(home, host, steps, start=START + 3600 * n) for n in range(first, first + count)}


def rename(paths, known):
    for path in paths:
        if path.suffix == ".vscdb":
            with closing(sqlite3.connect(path)) as database, database:
                database.execute("UPDATE cursorDiskKV SET value = replace(value, ?, '\"novel\"')", (f'"{known}"',))
        else:
            path.write_text(path.read_text().replace(f'"{known}"', '"novel"'))


@pytest.mark.parametrize(
    ("host", "known", "lost"),
    [
        ("claude", "tool_result", "results"),
        ("codex", "function_call_output", "results"),
        ("codex", "function_call", "calls"),
        ("copilot", "tool.execution_complete", "results"),
        ("copilot", "user.message", "prompts"),
        ("pi", "toolCall", "calls"),
        ("pi", "toolResult", "results"),
        ("pi", "user", "prompts"),
        ("cursor", "toolFormerData", "calls"),
    ],
)
def test_a_few_unknown_records_are_drift_if_all_of_something_is_lost(home, cli, host, known, lost):
    paths = history(home, host)
    assert faults(cli) == []
    rename(paths, known)
    (fault,) = faults(cli)
    assert f"(novel), and no {lost}" in fault


def test_a_loss_shows_in_the_first_session_after_an_update(home, cli):
    history(home, "copilot", count=8)
    rename(history(home, "copilot", count=1, first=8), "tool.execution_complete")
    assert "no results" in faults(cli)[0]


@pytest.mark.parametrize(("earlier", "is_new_earlier"), [([says("Hm.")], False), ([shell("ls")], True)])
def test_sessions_that_only_talk_are_no_drift_beside_a_harmless_record(home, cli, earlier, is_new_earlier):
    before = history(home, "claude", [user("Go."), *earlier], count=2)
    recent = history(home, "claude", [user("Why?"), *[says("So.")] * 9], count=5, first=2)
    for path in recent | before if is_new_earlier else recent:
        edited(path, lambda *records: [*records, {"type": "novel"}])
    assert faults(cli) == []
