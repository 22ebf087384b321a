"""What is peculiar to Cursor's sessions: its transcripts have no results, and its two databases do."""

import gzip
import hashlib
import json
import re
import sqlite3
import uuid
from contextlib import closing

import pytest

from afterwit.hosts import discovery
from afterwit.hosts.reading import find_session, sessions_under
from afterwit.mine.digest import digest
from tests.hosts.transcripts.outline import outline, read_one
from tests.support.transcripts import START, shell, user, write_lines, write_session

STAMP = "<timestamp>Monday, Jun 1, 2026, 2:00 AM (UTC-7)</timestamp>\n"
CALL = {"type": "tool_use", "name": "Shell", "input": {"command": "npm test"}}


def line(role, block):
    return {
        "role": role,
        "message": {"content": [{"type": "text", "text": block} if isinstance(block, str) else block]},
    }


def transcript(home, folder, *lines, id="s"):
    slug = re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    prompt = line("user", f"{STAMP}<user_query>\nFix it.\n</user_query>")
    return write_lines(home / ".cursor/projects" / slug / "agent-transcripts" / id / f"{id}.jsonl", [prompt, *lines])


def store(folder, messages, **fields):
    blobs = {hashlib.sha256(data := json.dumps(message).encode()).hexdigest(): data for message in messages}
    root = b"".join(b"\x0a\x20" + bytes.fromhex(id) for id in blobs)
    meta = {"agentId": "s", "latestRootBlobId": "root", "createdAt": START * 1000, **fields}
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "store.db")) as database, database:
        database.executescript("CREATE TABLE blobs (id PRIMARY KEY, data); CREATE TABLE meta (key PRIMARY KEY, value)")
        database.executemany("INSERT INTO blobs VALUES (?, ?)", [("root", root), *reversed(blobs.items())])
        database.execute("INSERT INTO meta VALUES ('0', ?)", (json.dumps(meta).encode().hex(),))


def test_a_transcript_gives_the_persons_words_and_no_outcomes(home, cli):
    path = transcript(
        home,
        "/work/shop",
        line("assistant", CALL),
        line("user", "<user_query>Briefly inform the user about the task result.</user_query>"),
        line("user", "Prefer the browser."),
        {"type": "turn_ended", "status": "error", "error": "User aborted request"},
        line("assistant", "Done.\n\n[REDACTED]"),
    )
    write_lines(path.parent / "subagents/a.jsonl", [line("user", "Look."), line("assistant", CALL)])
    session = read_one(path.parent)
    assert outline(session) == [
        "user: Fix it.",
        "shell `npm test` unknown:",
        "machine: Briefly inform the user about the task result.",
        "machine: Prefer the browser.",
        "interruption:",
        "assistant: Done.",
        " > machine: Look.",
        " > shell `npm test` unknown:",
    ]
    (summary,) = cli("sessions", "--json").json["sessions"]
    assert (session.started, summary["success"]) == (START, None)


def test_the_folder_is_found_on_the_disk_or_in_the_calls(home):
    (here := home / "my.work" / "web shop").mkdir(parents=True)
    (home / "my" / "work").mkdir(parents=True)
    transcript(home, here, id="here")
    read = CALL | {"name": "Read", "input": {"path": "/Users/ada/web-shop/src/a.py"}}
    transcript(home, "/Users/ada/web-shop", line("assistant", read), id="gone")
    assert {each.id: each.cwd for each in discovery.of_host("cursor")} == {
        "here": str(here),
        "gone": "/Users/ada/web-shop",
    }


def test_the_clis_store_takes_the_place_of_its_transcript(home):
    def exchange(id, command, result):
        asked = {"type": "tool-call", "toolCallId": id, "toolName": "Shell", "args": {"command": command}}
        answered = {"type": "tool-result", "toolCallId": id, "result": result}
        return [{"role": "assistant", "content": [asked]}, {"role": "tool", "content": [answered]}]

    messages = [
        {"role": "user", "content": [{"type": "text", "text": "<user_query>\nFix it.\n</user_query>"}]},
        *exchange("1", "npm test", "Exit code: 1\n\nCommand output:\n\n```\nOh\n```\n\nCommand completed in 5 ms."),
        *exchange("2", "rm a", "Rejected: User chose to skip"),
    ]
    store(home / ".cursor/chats/9f/s", messages)
    transcript(home, home, line("assistant", CALL))
    session = read_one(home)
    assert session.cwd == str(home)
    assert outline(session) == [
        "user: Fix it.",
        "shell `npm test` failed 1: Oh",
        "shell `rm a` rejected: Rejected: User chose to skip",
    ]


def test_the_editors_database_is_read_under_its_lock_and_only_in_the_table_of_chats(home, monkeypatch):
    path, connect, tables = write_session(home, "cursor", [user("Go."), shell("ls")]), sqlite3.connect, set()

    def watched(*arguments, **options):
        opened = connect(*arguments, **options)
        opened.set_authorizer(lambda action, table, *_: (action == sqlite3.SQLITE_READ and tables.add(table)) or 0)
        return opened

    with closing(connect(path, isolation_level=None)) as editor:
        editor.executescript("CREATE TABLE ItemTable (key, value); BEGIN EXCLUSIVE")
        monkeypatch.setattr(sqlite3, "connect", watched)
        assert len(read_one(path).events) == 2
    assert tables == {"sqlite_master", "cursorDiskKV"}


def test_sessions_without_results_are_no_evidence_that_a_lesson_works(home, project, applied):
    before = applied.lesson()["after"]
    for number in range(12):
        path = transcript(home, project, line("assistant", CALL), line("assistant", "Done."), id=f"s{number}")
        path.write_text(path.read_text().replace("2026", "2090"))
    assert applied.lesson()["after"] == before


def test_what_a_copied_transcript_repeats_counts_once(home, cli):
    transcript(home, "/work/shop", line("assistant", CALL), id="a")
    transcript(home, "/work/shop", line("assistant", CALL), line("assistant", CALL), id="b")
    assert [one["tool_calls"] for one in cli("sessions", "--json").json["sessions"]] == [1, 1]


def test_a_subagent_that_is_also_kept_beside_its_parent_is_one_subagent(home, cli):
    name, lines = str(uuid.uuid4()), [line("user", "Look."), line("assistant", CALL)]
    folder = transcript(home, "/work/shop", line("assistant", CALL)).parent
    write_lines(folder / f"subagents/{name}.jsonl", lines)
    write_lines(folder.parent / name / f"{name}.jsonl", lines)
    assert [one["tool_calls"] for one in cli("sessions", "--json").json["sessions"]] == [2]


def test_the_query_that_follows_a_notification_is_cursors_own(home):
    notice = "<system_notification>A task ended.</system_notification>\n<user_query>{}</user_query>".format
    path = transcript(home, "/work/shop", line("user", notice("Tell them.")), line("user", notice("\nStop.\n")))
    assert outline(read_one(path)) == ["user: Fix it.", "machine: Tell them.", "user: Stop."]


@pytest.mark.parametrize(
    ("folder", "name", "has_history", "headless"),
    [
        (".cursor/chats/9f/s", "New Agent", False, True),
        (".cursor/chats/9f/s", "New Agent", True, False),
        (".cursor/chats/9f/s", "Cart totals", False, False),
        (".cursor/acp-sessions/s", "New Agent", False, False),
        ("moved/chats/9f/s", "Cart totals", True, False),
    ],
)
def test_a_chat_that_was_neither_named_nor_typed_into_ran_headless(
    home, monkeypatch, folder, name, has_history, headless
):
    monkeypatch.setenv("CURSOR_CONFIG_DIR", str(home / "moved"))
    said = [
        ("user", "<user_query>Go.</user_query>"),
        ("assistant", "Done."),
        ("user", "<user_query>More.</user_query>"),
    ]
    store(home / folder, [{"role": role, "content": text} for role, text in said], name=name, isRunEverything=True)
    if has_history:
        (home / folder / "prompt_history.json").write_text('["More.", "Go."]')
    session = find_session("s")
    assert (session.headless, len(digest(session).remarks)) == (headless, 0 if headless else 2)


def test_the_prompt_that_is_written_again_after_a_summary_was_said_once(home):
    asked, done = line("user", "<user_query>\nPush.\n</user_query>"), line("assistant", "Done.")
    path = transcript(home, "/work/shop", asked, done, line("user", "Context."), asked, done, asked)
    assert outline(read_one(path)).count("user: Push.") == 2


def test_an_early_transcript_in_plain_text_gives_the_words_and_the_calls(home):
    (folder := home / ".cursor/projects/work-shop/agent-transcripts").mkdir(parents=True)
    answer = "[Thinking] Hm.\nMore thought.\n[Tool call] Shell\n  command: npm test\n\n[Tool result] Shell\n"
    (folder / "s.txt").write_text(f"user:\n<user_query>\nFix it.\n</user_query>\n\nA:\n{answer}", newline="\r\n")
    assert outline(find_session("s")) == ["user: Fix it.", "shell `npm test` unknown:"]


def calls_and_remarks(home):
    sessions = list(sessions_under(home))
    return sum(len(list(one.calls())) for one in sessions), sorted(r.text for s in sessions for r in digest(s).remarks)


def turn(prompt, id):
    asked = {"type": "tool-call", "toolCallId": f"call_of_the_{id}", "toolName": "Shell", "args": {"command": "ls"}}
    return [
        {"role": "user", "content": f"<user_query>{prompt}</user_query>"},
        {"role": "assistant", "content": [asked]},
    ]


def test_what_a_fork_of_a_store_repeats_counts_once_and_the_same_words_are_no_fork(home):
    one, two, three = turn("Go.", 1), turn("More.", 2), turn("Stop.", 3)
    for number, messages in enumerate([one, one + two, one + two + three, turn("Go.", 4)]):
        store(home / f".cursor/chats/9f/{number}", messages, agentId=str(number), createdAt=(START + number) * 1000)
    assert calls_and_remarks(home) == (4, ["Go.", "Go.", "More.", "Stop."])


def test_without_times_a_copy_is_known_by_its_first_turn_of_work(home):
    other = line("assistant", CALL | {"input": {"command": "ls"}})
    for id, call, last in [
        ("a", line("assistant", CALL), "A."),
        ("b", line("assistant", CALL), "B."),
        ("c", other, "C."),
    ]:
        write_lines(home / f"{id}.jsonl", [line("user", "Go."), call, line("user", last)])
    assert calls_and_remarks(home) == (2, ["A.", "B.", "C.", "Go.", "Go."])


def execute(path, *statements):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(";".join(statements))


@pytest.mark.parametrize("has_times", [True, False])
def test_a_duplicated_chat_counts_once_although_its_messages_have_new_ids(home, has_times):
    path = write_session(home, "cursor", [user("Go."), shell("ls"), user("More.")], id="original")
    value = """replace(value, '"bubbleId": "call_original', '"bubbleId": "call_copy')"""
    execute(
        path,
        ""
        if has_times
        else "UPDATE cursorDiskKV SET value = replace(value, 'createdAt', 'x') WHERE key LIKE 'bubble%'",
        f"INSERT INTO cursorDiskKV SELECT replace(key, 'original', 'copy'), {value} FROM cursorDiskKV",
    )
    assert (len(discovery.of_host("cursor")), *calls_and_remarks(home)) == (2, 1, ["Go.", "More."])


@pytest.mark.parametrize(
    ("field", "steps"),
    [("subComposerIds", [user("Go.")]), ("subComposerIds", []), ("subagentComposerIds", [user("Go.")])],
)
def test_the_chats_that_a_chat_lists_are_its_subagents(home, field, steps):
    path = write_session(home, "cursor", steps, id="parent")
    for number, id in enumerate("ab", 1):
        write_session(home, "cursor", [user("Go."), shell("ls")], id=id, start=START + number)
    listed = f"""json_set(value, '$.{field}', json('["a", "b"]'))"""
    execute(path, f"UPDATE cursorDiskKV SET value = {listed} WHERE key = 'composerData:parent'")
    session = read_one(path)
    assert (len(digest(session).attempts), len(digest(session).remarks)) == (2, 1)


def test_nobody_types_into_a_task_whose_parent_is_not_named(home):
    session = read_one(write_session(home, "cursor", [user("Never edit."), shell("ls")], id="task-toolu_1"))
    assert (session.headless, digest(session).remarks) == (True, [])


@pytest.mark.parametrize(
    ("late", "written"),
    [
        (1, "INSERT INTO cursorDiskKV SELECT * FROM late"),
        (5, "UPDATE cursorDiskKV SET value = (SELECT value FROM late) WHERE key = (SELECT key FROM late)"),
    ],
)
def test_a_chat_that_was_read_half_written_is_read_again(home, cli, late, written):
    path = write_session(home, "cursor", [user("Go."), *[shell("ls")] * 5], id="s")
    row = f"WHERE key = 'bubbleId:s:call_s_{late}'"
    execute(path, f"CREATE TABLE late AS SELECT * FROM cursorDiskKV {row}", f"UPDATE cursorDiskKV SET value = '' {row}")
    assert cli("sessions", "--json").json["sessions"][0]["tool_calls"] == 4
    execute(path, written)
    assert cli("sessions", "--json").json["sessions"][0]["tool_calls"] == 5


@pytest.mark.parametrize(
    ("name", "text"), [("s/s.jsonl.gz", json.dumps(line("user", "Fix it."))), ("s.txt.gz", "user:\nFix it.\n")]
)
def test_a_compressed_transcript_is_found(home, name, text):
    (path := home / ".cursor/projects/work-shop/agent-transcripts" / name).parent.mkdir(parents=True)
    path.write_bytes(gzip.compress(text.encode()))
    assert outline(find_session("s")) == ["user: Fix it."]


LONG = "Check every claim that you made before you stop. " * 5
AGAIN, DONE = line("user", f"<user_query>{LONG}</user_query>"), line("assistant", "Done.")
STOPPED = {"type": "turn_ended", "status": "aborted"}


@pytest.mark.parametrize(
    ("lines", "typed"),
    [
        ([DONE, AGAIN, DONE, AGAIN], 0),
        ([DONE, AGAIN, DONE, STOPPED, AGAIN], 2),
        ([DONE, AGAIN, AGAIN], 2),
        ([DONE, AGAIN, line("assistant", CALL), AGAIN], 1),  # Cursor itself writes it again
    ],
)
def test_with_no_clock_a_long_text_that_follows_two_answers_is_a_hooks(home, lines, typed):
    assert outline(read_one(transcript(home, "/work/shop", *lines))).count(f"user: {LONG.strip()}") == typed


@pytest.mark.parametrize("name", ["fork", "original"])
def test_a_fork_of_a_store_with_no_ids_is_known_by_its_first_turn_of_work(home, name):
    def counted(prompt, id, command):
        messages = json.dumps(turn(prompt, id)).replace("call_of_the_", "").replace("ls", command)
        return json.loads(messages)

    one, two, other = counted("Go.", 1, "make"), counted("More.", 2, "pwd"), counted("Go.", 1, "date")
    for number, (id, messages) in enumerate([("original", one), (name, one + two), ("other", other)]):
        system = {"role": "system", "content": f"Day {number}. Prompts are in <user_query>."}
        store(home / f".cursor/chats/9f/{number}", [system, *messages], agentId=id, createdAt=(START + number) * 1000)
    assert calls_and_remarks(home) == (3, ["Go.", "Go.", "More."])


@pytest.mark.parametrize(
    ("field", "typed"), [("subComposerIds", ["All of you.", "Go.", "Only b."]), ("subagentComposerIds", ["Go."])]
)
def test_what_is_typed_to_any_of_several_models_is_the_persons_once(home, field, typed):
    path = write_session(home, "cursor", [user("Go.")], id="parent")
    for number, id in enumerate("ab", 1):
        steps = [user("Go."), shell("ls"), user("All of you."), *[user("Only b.")] * (id == "b")]
        write_session(home, "cursor", steps, id=id, start=START + number)
    listed = f"""json_set(value, '$.{field}', json('["a", "b"]'))"""
    execute(path, f"UPDATE cursorDiskKV SET value = {listed} WHERE key = 'composerData:parent'")
    assert (len(digest(read_one(path)).attempts), calls_and_remarks(home)[1]) == (2, typed)
