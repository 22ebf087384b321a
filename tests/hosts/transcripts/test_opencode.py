import json
import sqlite3
from contextlib import closing

import pytest

from afterwit.hosts import discovery
from afterwit.hosts.reading import find_session, sessions_under
from tests.hosts.transcripts.outline import outline, read_one
from tests.support.transcripts import START, shell, user, write_lines, write_session

NOW = int(START * 1000)
CALL = {"type": "tool", "tool": "bash", "callID": "t1"}
STATE = {"status": "completed", "input": {"command": "make"}, "output": "No rule", "metadata": {"exit": 2}}
FAILURE = "shell `make` failed 2: No rule"


@pytest.fixture
def path(home):
    return write_session(home, "opencode", [user("From the second.")], id="both")


@pytest.fixture
def opencode(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as opened:
        opened.executescript(
            "CREATE TABLE session (id, parent_id, directory, title, time_created, time_updated, time_archived);"
            "CREATE TABLE message (id, session_id, time_created, data);"
            "CREATE TABLE part (id, message_id, session_id, data);"
        )
        yield opened


def add_first_generation(opencode, name, updated=NOW, parent=None):
    opencode.execute("INSERT INTO session VALUES (?, ?, '/srv/shop', 'Cart', ?, ?, 1)", (name, parent, NOW, updated))
    for role, part in (("user", {"type": "text", "text": "From the first."}), ("assistant", CALL | {"state": STATE})):
        data = json.dumps({"role": role, "tokens": {"output": 40 * (role == "assistant")}})
        opencode.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (name + role, name, role != "user", data))
        opencode.execute("INSERT INTO part VALUES ('p', ?, ?, ?)", (name + role, name, json.dumps(part)))


def add_row(opencode, kind, data, seq=5):
    row = f"row{seq}", kind, seq, data if isinstance(data, str) else json.dumps(data)
    opencode.execute("INSERT INTO session_message VALUES (?, 'both', ?, ?, 0, 0, ?)", row)


@pytest.mark.parametrize(("updated", "said"), [(NOW, "From the second."), (NOW + 99_000, "From the first.")])
def test_both_generations_are_read_each_session_from_where_it_was_last_written(path, opencode, updated, said):
    add_first_generation(opencode, "both", updated)
    add_first_generation(opencode, "archived")
    read = {session.id: outline(session) for session in sessions_under(path)}
    assert read["archived"] == ["user: From the first.", FAILURE]
    assert [line for line in read["both"] if line.startswith("user")] == [f"user: {said}"]


def test_a_child_belongs_to_its_parent(path, opencode):
    add_first_generation(opencode, "child", parent="both")
    assert outline(read_one(path).subagents[0]) == ["machine: From the first.", FAILURE]


def test_the_first_generation_is_listed_without_its_table_of_parts(cli, opencode):
    add_first_generation(opencode, "old")
    opencode.executescript("DROP TABLE part; DROP TABLE session_v2")
    (session,) = cli("sessions", "--json").json["sessions"]
    assert (session["session"], session["goal"], session["tokens"]["output"]) == ("old", "Cart", 40)


def test_early_builds_keep_calls_and_summaries_in_rows_of_their_own(path, opencode):
    add_row(opencode, "tool", CALL | {"state": STATE})
    add_row(opencode, "assistant", "{half a row", 6)
    add_row(opencode, "summary", {"text": "So far."}, 7)
    session = read_one(path)
    assert (outline(session)[1:], session.damaged) == ([FAILURE, "summary: So far."], 1)


def test_late_builds_keep_content_in_a_table_of_parts(path, opencode):
    add_row(opencode, "assistant", {"content": []})
    opencode.execute("CREATE TABLE session_part (message_id, session_id, ordinal, type, data)")
    opencode.execute(
        "INSERT INTO session_part VALUES ('row5', 'both', 0, 'tool', ?)", [json.dumps(CALL | {"state": STATE})]
    )
    assert outline(read_one(path))[1:] == [FAILURE]


@pytest.mark.parametrize(("worktree", "project"), [("/srv/shop", "/srv/shop"), ("/", "/srv/copy"), (None, "/srv/copy")])
def test_the_project_is_the_worktree_or_else_the_directory(path, opencode, worktree, project):
    opencode.execute("UPDATE session_v2 SET directory = '/srv/copy'")
    opencode.execute("UPDATE project SET worktree = ?", [worktree])
    assert read_one(path).project.root == project


def test_what_is_committed_is_read_while_opencode_is_writing(cli, opencode):
    assert cli("sessions", "--json").json["sessions"][0]["tool_calls"] == 0
    add_row(opencode, "tool", CALL | {"state": STATE})
    opencode.execute("BEGIN IMMEDIATE")
    add_row(opencode, "tool", CALL | {"callID": "t2", "state": STATE}, 6)
    assert cli("sessions", "--json").json["sessions"][0]["tool_calls"] == 1


def test_reading_leaves_the_folder_as_it_was(path):
    before = path.read_bytes()
    read_one(path)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [before]


def test_no_table_is_read_but_those_of_sessions(path, opencode, monkeypatch):
    opencode.execute("CREATE TABLE credential (value)")
    connect, tables = sqlite3.connect, set()

    def watched(*arguments, **options):
        opened = connect(*arguments, **options)
        opened.set_authorizer(lambda action, table, *_: (action == sqlite3.SQLITE_READ and tables.add(table)) or 0)
        return opened

    monkeypatch.setattr(sqlite3, "connect", watched)
    read_one(path)
    assert "session_message" in tables
    assert tables <= {"sqlite_master", "project", "session", "message", "part", "session_v2", "session_message"}


def test_a_database_named_for_its_channel_is_read(home, cli):
    path = write_session(home, "opencode", [user("Hello."), shell("ls")])
    path.rename(path.with_stem("opencode-local"))
    assert len(cli("sessions", "--json").json["sessions"]) == 1


@pytest.mark.parametrize(
    ("before", "times", "after", "role"),
    [
        ("idle", {}, 10, "machine"),
        ("idle", {}, 2000, "user"),
        ("assistant", {"completed": NOW + 5000}, 10, "machine"),  # of the first generation
        ("assistant", {"completed": NOW + 5000}, -2000, "user"),
        ("assistant", {"completed": NOW + 5000, "streamed": NOW + 5000}, 10, "user"),  # it was queued
    ],
)
def test_a_prompt_in_the_instant_that_a_turn_ends_is_a_plugins(path, opencode, before, times, after, role):
    add_row(opencode, "assistant", {"time": {"created": NOW + 100}, "text": "Done."}, 4)
    add_row(opencode, before, {"time": {"created": NOW + 5000} | times})
    add_row(opencode, "user", {"time": {"created": NOW + 5000 + after}, "text": "Use tabs."}, 6)
    assert outline(read_one(path))[-1] == f"{role}: Use tabs."


def test_the_files_of_an_early_version_are_read_until_there_is_a_database(home):
    files = {
        "session/p/ses_a": {"id": "ses_a", "directory": "/work/shop", "time": {"created": NOW}},
        "message/ses_a/msg_1": {"role": "user", "time": {"created": NOW}},
        "message/ses_a/msg_2": {"role": "assistant", "time": {"created": NOW + 1000}},
        "part/msg_1/prt_1": {"type": "text", "text": "Build."},
        "part/msg_2/prt_2": CALL | {"state": STATE},
    }
    storage = home / ".local/share/opencode/storage"
    for name, record in files.items():
        write_lines(storage / f"{name}.json", [record])
    (storage / "part/msg_2/prt_3.json").write_text('{"type": "te')
    assert outline(find_session("ses_a")) == ["user: Build.", FAILURE]
    write_session(home, "opencode", [user("Go.")], id="moved")
    assert [source.id for source in discovery.of_host("opencode")] == ["moved"]


def test_a_scripts_run_stays_unattended_once_the_second_generation_has_copied_it(path, opencode):
    opencode.execute("ALTER TABLE session ADD permission")
    rules = '[{"permission":"question","pattern":"*","action":"deny"}]'
    opencode.execute("INSERT INTO session (id, permission) VALUES ('both', ?)", (rules,))
    session = read_one(path)
    assert (outline(session), session.headless) == (["user: From the second."], True)
