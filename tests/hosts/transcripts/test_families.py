"""Subagents, forks and copies: whatever happened once is counted once."""

import gzip
import json
import shutil
import sqlite3
import uuid
from contextlib import closing

import pytest

from afterwit.hosts.reading import find_session, sessions_under
from tests.hosts.transcripts.outline import edited, outline, read_one
from tests.support.transcripts import START, iso, read_lines, says, shell, user, write_lines, write_session

FAILS = shell("npm test", 'npm error Missing script: "test"', exit=1)
WORKS = shell("pnpm test", "12 passed")
STEPS = [user("Run the tests."), FAILS, WORKS]


def failure(cli):
    (finding,) = [each for each in cli("reflect", "--sessions", "--json").json["findings"] if "npm" in each["title"]]
    return finding


def counts(cli):
    return [(each["tool_calls"], each["tokens"]["output"]) for each in cli("sessions", "--json").json["sessions"]]


def claude_subagent(home, parent, name, folder):
    written = write_session(home, "claude", [user("Test it."), FAILS], id=name)
    records = [each | {"isSidechain": True, "agentId": name, "sessionId": parent.stem} for each in read_lines(written)]
    written.unlink()
    return write_lines(folder / f"agent-{name}.jsonl", records)


def codex_child(home, parent, name, steps, **header):
    """It repeats its parent's history under new times, as Codex writes it."""
    path = write_session(home, "codex", steps, id=name, start=START + 9000)
    first, *own = [each for each in read_lines(path) if each["payload"].get("type") != "token_count"]
    first["payload"] |= header
    return write_lines(path, [first, *(each | {"timestamp": iso(START + 9000)} for each in read_lines(parent)), *own])


@pytest.mark.parametrize("layout", ["beside", "below"])
def test_five_subagents_with_one_error_are_one_session(home, cli, layout):
    parent = write_session(home, "claude", STEPS)
    for name in "abcde":
        claude_subagent(
            home, parent, name, parent.with_suffix("") / "subagents" if layout == "below" else parent.parent
        )
    assert counts(cli) == [(7, 280)]
    assert (failure(cli)["sessions"], failure(cli)["verdict"]) == (1, "needs_evidence")


def test_a_subagent_in_its_own_file_and_in_its_parent_is_counted_once(home, cli):
    parent = write_session(home, "claude", STEPS)
    own = read_lines(claude_subagent(home, parent, "a", parent.with_suffix("") / "subagents"))
    inline = [{"type": "progress", "data": {"agentId": "a", "message": record}} for record in own]
    write_lines(parent, read_lines(parent) + inline)
    assert counts(cli) == [(3, 120)]


def test_a_subagent_is_listed_only_until_its_parent_is_there(home, cli):
    parent = write_session(home, "claude", STEPS)
    claude_subagent(home, parent, "a", parent.parent)
    parent.rename(home / "away")
    assert counts(cli) == [(1, 40)]
    (home / "away").rename(parent)
    assert counts(cli) == [(3, 120)]


def test_a_conversation_that_is_repeated_under_a_new_id_is_one_failure(home, cli):
    first = write_session(home, "claude", STEPS, id="first")
    write_lines(first.with_stem("second"), [record | {"sessionId": "second"} for record in read_lines(first)])
    write_session(home, "claude", STEPS, start=START + 9000)
    assert (failure(cli)["sessions"], failure(cli)["occurrences"]) == (2, 2)


def test_of_two_copies_of_a_file_the_longer_is_read(home):
    write_session(home / "old", "claude", STEPS[:2], id="same")
    write_session(home / "new", "claude", STEPS, id="same")
    assert len(read_one(home).events) == 3


def test_what_codex_forks_replay_is_counted_at_the_parent(home, cli):
    parent = write_session(home, "codex", STEPS, id="parent")
    for name in ("one", "two"):
        codex_child(home, parent, name, [user("Now list it."), shell("ls")], forked_from_id="parent")
    write_session(home, "codex", STEPS, start=START - 9000)
    assert counts(cli) == [(1, 0), (1, 0), (2, 80), (2, 80)]
    assert failure(cli)["occurrences"] == 2
    assert max(each["timestamp"] for each in failure(cli)["evidence"]) < iso(START + 9000)


def test_a_spawned_codex_child_keeps_only_its_own_failure(home):
    parent = write_session(home, "codex", STEPS, id="parent")
    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": "parent", "agent_role": "tester"}}}
    codex_child(home, parent, "child", [FAILS], source=spawn)
    assert outline(read_one(home))[3:] == ['tester > shell `npm test` failed 1: npm error Missing script: "test"']


def test_a_codex_review_whose_source_is_a_word_is_no_person(home):
    path = write_session(home, "codex", [user("Review the change.")])
    header, *rest = read_lines(path)
    header["payload"]["source"] = {"subagent": "review"}
    session = read_one(write_lines(path, [header, *rest]))
    assert (session.agent, {event.role for event in session.events}) == ("review", {"machine"})


def test_a_pi_branch_leaves_out_what_it_copied(home, cli):
    parent = write_session(home, "pi", STEPS, id="parent")
    path = write_session(home, "pi", [shell("ls")], id="branch", start=START + 9000)
    header, *own = read_lines(path)
    write_lines(path, [header | {"parentSession": str(parent)}, *read_lines(parent)[1:], *own])
    assert counts(cli) == [(1, 40), (2, 80)]


def test_a_gemini_subagent_belongs_to_the_session_that_names_its_folder(home, cli):
    parent = write_session(home, "gemini", STEPS, id="parent")
    (parent.parent / "parent").mkdir()
    shutil.move(write_session(home, "gemini", [FAILS], id="child"), parent.parent / "parent/child.jsonl")
    assert counts(cli) == [(3, 120)]


def test_runs_that_share_a_name_stay_apart_and_a_file_may_hold_many(home):
    for folder in "ab":
        write_session(home / folder, "atif", STEPS, id="run")
    write_lines(home / "chats.jsonl", [{"messages": [{"role": "user", "content": text}]} for text in ("One", "Two")])
    assert len({session.id for session in sessions_under(home)}) == 4


def claude_fork(home, original, name, kept, steps, start):
    """It repeats some of the original's records with their ids and times, and does not name it."""
    path = write_session(home, "claude", steps, id=name, start=start)
    return write_lines(path, [record | {"sessionId": name} for record in read_lines(original)[kept]] + read_lines(path))


def calls_by_id(home):
    return {session.id: [call.subject for call in session.calls()] for session in sessions_under(home)}


def test_forks_of_forks_stay_listed_and_what_they_share_counts_where_it_happened(home, cli):
    original = write_session(home, "claude", STEPS, id="z")
    fork = claude_fork(home, original, "b", slice(3), [shell("ls")], START + 9000)
    claude_fork(home, fork, "a", slice(None), [shell("pwd")], START + 9900)
    claude_fork(home, original, "zz", slice(None), [], 0)
    assert calls_by_id(home) == {"z": ["npm test", "pnpm test"], "b": ["ls"], "a": ["pwd"], "zz": []}
    assert sorted(counts(cli)) == [(0, 0), (1, 40), (1, 40), (2, 80)]


def test_a_fork_that_starts_at_a_compaction_is_known_by_its_first_record(home):
    original = write_session(home, "claude", [*STEPS, user("So far."), shell("make")], id="z")
    edited(original, lambda *records: [*records[:5], records[5] | {"isCompactSummary": True}, *records[6:]])
    claude_fork(home, original, "a", slice(5, None), [shell("ls")], START + 9000)
    assert calls_by_id(home) == {"z": ["npm test", "pnpm test", "make"], "a": ["ls"]}


def test_a_subagent_that_repeats_its_parent_adds_only_its_own_work(home, cli):
    parent = write_session(home, "claude", STEPS)
    aside = claude_subagent(home, parent, "aside", parent.with_suffix("") / "subagents")
    copied = [record | {"isSidechain": True, "agentId": "aside"} for record in read_lines(parent)]
    write_lines(aside, copied + read_lines(aside))
    assert counts(cli) == [(3, 120)]
    assert len(list(read_one(home).subagents[0].calls())) == 1


def test_an_opencode_fork_names_no_original_but_is_younger_than_its_messages(home, cli):
    for name in ("source", "fork"):
        path = write_session(home, "opencode", [*STEPS, shell(name)], id=name)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE session_v2 SET time_created = time_created + 9000000 WHERE id = 'fork'")
        database.execute("UPDATE session_message SET data = replace(data, 'call_fork', 'call_source') WHERE seq < 3")
    assert calls_by_id(home) == {"source": ["npm test", "pnpm test", "source"], "fork": ["fork"]}


def test_what_codex_imported_from_another_host_is_counted_there(home):
    path = write_session(home, "codex", [*STEPS, user("Go on.")])
    turns = [
        {"type": "event_msg", "payload": {"type": "task_started", "turn_id": n}}
        for n in ("external-import-turn-1", "a")
    ]
    edited(path, lambda header, *rest: [header, turns[0], *rest[:-2], turns[1], *rest[-2:]])
    assert outline(read_one(path)) == ["user: Go on."]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "pi"])
def test_a_session_that_goes_on_in_a_second_file_is_one(home, host):
    write_session(home / "a", host, STEPS, id="same")
    second = write_session(home / "b", host, [user("Run the tests."), shell("ls")], id="same", start=START + 9000)
    second.write_text(second.read_text().replace("call_same", "call_later").replace("same-", "later-"))
    if host == "codex":
        edited(second, lambda first, *rest: [first | {"payload": first["payload"] | {"history_base": {}}}, *rest])
    session = read_one(home)
    assert (len(session.events), session.tokens.output) == (5, 120)


def test_an_atif_run_has_its_continuation_and_its_sidechain(home):
    first, second = (write_session(home, "atif", STEPS, id=id, start=START + n * 99) for n, id in enumerate("ab"))
    run = json.loads(first.read_text()) | {"continued_trajectory_ref": second.name}
    run["steps"][-1]["extra"] = {"is_sidechain": True}
    first.write_text(json.dumps(run))
    assert [len(member.events) for member in read_one(home).family()] == [5, 1]


def test_a_run_that_was_converted_to_atif_is_read_from_its_hosts_own_file(home):
    write_session(home, "atif", STEPS, id=write_session(home, "claude", STEPS).stem)
    assert read_one(home).host == "claude"


def test_a_fork_does_not_take_over_the_history_of_an_original_that_the_host_has_deleted(home, cli):
    original = write_session(home, "claude", STEPS, id="z")
    claude_fork(home, original, "a", slice(None), [shell("ls")], START + 9000)
    before = counts(cli)
    original.unlink()
    assert counts(cli) == before == [(1, 40), (2, 80)]


def test_a_fork_of_a_codex_fork_keeps_its_own_words_though_they_were_said_before(home):
    root = write_session(home, "codex", STEPS, id="root")
    middle = codex_child(home, root, "middle", [user("List it."), shell("ls")], forked_from_id="root")
    last = codex_child(home, middle, "last", [shell("pwd"), user("Run the tests.")], forked_from_id="middle")
    edited(last, lambda *records: [*records[:-4], *records[-2:], *records[-4:-2]])
    (session,) = [session for session in sessions_under(home) if session.id == "last"]
    assert outline(session) == ["user: Run the tests.", "shell `pwd` ok 0:"]


def test_an_early_codex_fork_names_its_original_only_by_replaying_its_header(home, cli):
    codex_child(home, write_session(home, "codex", STEPS), "fork", [user("Again."), WORKS])
    assert [calls for calls, _ in counts(cli)] == [1, 2]


def test_a_codex_file_with_an_id_of_its_own_goes_on_from_the_thread_in_its_name(home, cli):
    write_session(home, "codex", STEPS, id="thread")
    page = write_session(home, "codex", [user("Again."), WORKS], id="thread_page", start=START + 900)
    header = {"id": "page", "session_id": "thread", "history_base": {"thread_id": "thread"}}
    edited(page, lambda first, *rest: [first | {"payload": first["payload"] | header}, *rest])
    assert counts(cli) == [(3, 120)]


@pytest.mark.parametrize("below", ["tasks/a.jsonl", "1f2e/run-0/session.jsonl"])
def test_a_session_in_the_folder_of_a_pi_session_is_its_subagent(home, cli, below):
    parent, child = (write_session(home, "pi", STEPS, start=start) for start in (START, START + 5))
    write_lines(parent.with_suffix("") / below, read_lines(child))
    child.unlink()
    assert counts(cli) == [(4, 160)]


def test_a_pi_session_that_names_another_and_copies_nothing_was_handed_its_task(home):
    path = write_session(home, "pi", [user("Never touch the lock file."), WORKS, user("Thanks.")])
    header = {"parentSession": "/gone/2026_a.jsonl", "timestamp": iso(START - 1)}
    session = read_one(edited(path, lambda first, *rest: [first | header, *rest]))
    assert [line for line in outline(session) if line.startswith("user")] == ["user: Thanks."]


@pytest.mark.parametrize(("turn_id", "calls"), [(str(uuid.UUID(int=7)), 2), ("1", 4)])
def test_a_codex_rollout_is_known_for_a_copy_by_its_first_turn_unless_that_is_only_numbered(home, cli, turn_id, calls):
    turn = {"type": "event_msg", "payload": {"type": "task_started", "turn_id": turn_id}}
    path = edited(write_session(home, "codex", STEPS), lambda first, *rest: [first, turn, *rest])
    first, *rest = read_lines(path)
    write_lines(path.with_name("rollout-copy.jsonl"), [first | {"payload": first["payload"] | {"id": "copy"}}, *rest])
    assert (len(counts(cli)), sum(each for each, _ in counts(cli))) == (2, calls)


def test_a_claude_session_that_goes_on_in_new_files_after_compactions_is_one(home, cli):
    def after(earlier, start):
        boundary = {"type": "system", "sessionId": "s", "logicalParentUuid": read_lines(earlier)[-1]["uuid"]}
        path = write_session(home, "claude", [user("A summary."), FAILS], start=start)
        return edited(path, lambda first, *rest: [boundary, first | {"isCompactSummary": True}, *rest])

    first = write_session(home, "claude", STEPS)
    last = after(after(first, START + 900), START + 1800)
    claude_subagent(home, last, "a", last.with_suffix("") / "subagents")
    assert counts(cli) == [(5, 200)]
    assert find_session(last.stem).id == first.stem


def test_each_codex_request_counts_once_and_a_compaction_too(home, cli):
    def request(name):
        usage = {"input_tokens": 1000, "output_tokens": 40}
        return {"type": "token_usage_record", "payload": {"response_id": name, "usage": usage}}

    path = write_session(home, "codex", [*STEPS, WORKS])
    lines = read_lines(path)
    second = [n for n, line in enumerate(lines) if line["payload"].get("type") == "token_count"][1]
    lines.insert(second, request("second"))
    write_lines(path, [*lines, request("compaction"), lines[-1]])
    assert counts(cli) == [(3, 160)]


def test_a_claude_session_that_was_sent_to_the_background_twice_is_one(home, cli):
    path = write_session(home, "claude", STEPS, id=str(uuid.uuid4()))
    first, records = path.stem, read_lines(path)
    for hour in (1, 2):
        name = str(uuid.uuid4())
        write_lines(path, [*records, {"type": "continued-in", "continuedInSessionId": name}])
        path = write_session(home, "claude", [WORKS], id=name, start=START + 3600 * hour)
        records = [record | {"sessionId": name} for record in records] + read_lines(path)
        write_lines(path, records)
    claude_subagent(home, path, "a", path.with_suffix("") / "subagents")
    assert counts(cli) == [(5, 200)]
    assert find_session(first).id == find_session(name).id


def test_a_reply_that_a_subagent_has_again_under_a_new_time_is_paid_for_once(home, cli):
    parent = write_session(home, "claude", [user("Go."), says("Done.")])
    again = read_lines(parent)[-1] | {"isSidechain": True, "agentId": "a", "timestamp": iso(START + 500)}
    edited(claude_subagent(home, parent, "a", parent.parent), lambda *own: [again, *own])
    assert counts(cli) == [(1, 80)]


@pytest.mark.parametrize(
    ("copies", "tokens"),
    [
        ([("relay", 10, 2), ("relay", 10, 7), ("relay", 30, 5)], (40, 12)),
        ([("msg_0123456789", 0, 2), ("msg_0123456789", 10, 7)], (10, 7)),
    ],
)
def test_replies_are_told_apart_though_a_gateway_gives_them_one_id(home, copies, tokens):
    def reply(line, name, sent, written):
        usage = {"input_tokens": sent, "output_tokens": written}
        return line | {"message": line["message"] | {"id": name, "usage": usage}}

    path = write_session(home, "claude", [user("Go."), says("Done.")])
    spent = read_one(edited(path, lambda first, last: [first, *(reply(last, *copy) for copy in copies)])).tokens
    assert (spent.input, spent.output) == tokens


def test_what_an_advisor_read_is_counted_once_beside_the_replys_own_tokens(home):
    path = write_session(home, "claude", [user("Go."), says("Done.")])
    first, last = read_lines(path)
    own = last["message"]["usage"]
    own["iterations"] = [own | {"type": "message"}, {"type": "advisor_message", "input_tokens": 500}]
    assert read_one(write_lines(path, [first, last, last])).tokens.input == 1500


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "pi"])
def test_a_session_beside_its_compressed_copy_counts_once(home, cli, host):
    path = write_session(home, host, STEPS)
    path.with_suffix(".jsonl.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert counts(cli) == [(2, 80)]


def test_a_failure_in_a_session_that_was_converted_for_another_host_is_one(home, cli):
    converted = write_session(home, "pi", STEPS, id="first")
    edited(converted, lambda header, *rest: [header | {"id": "second"}, *rest])
    write_session(home, "claude", STEPS, id="first")
    write_session(home, "claude", STEPS, start=START + 9000)
    assert failure(cli)["sessions"] == 2


@pytest.mark.parametrize("header", [{}, {"source": {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}}])
def test_what_codex_forks_share_counts_once_when_their_original_is_gone(home, cli, header):
    parent = write_session(home, "codex", STEPS, id="parent")
    for name in ("one", "two"):
        codex_child(home, parent, name, [user(f"List {name}."), shell("ls")], forked_from_id="parent", **header)
    parent.unlink()
    assert sorted(counts(cli)) == [(1, 0), (3, 80)]


def test_claude_forks_with_new_ids_know_each_other_when_their_original_is_gone(home, cli):
    original = write_session(home, "claude", STEPS, id="gone")
    for name in (str(uuid.uuid4()), str(uuid.uuid4())):
        copies = [
            one
            | {
                "sessionId": name,
                "uuid": name + one["uuid"],
                "forkedFrom": {"sessionId": "gone", "messageUuid": one["uuid"]},
            }
            for one in read_lines(original)
        ]
        write_lines(original.with_stem(name), copies)
    original.unlink()
    assert sorted(counts(cli)) == [(0, 0), (2, 80)]


def test_a_prompt_that_claude_writes_again_under_a_new_id_was_said_once(home):
    path = write_session(home, "claude", [user("Go."), says("Done."), user("Go.")])
    edited(path, lambda first, *rest: [first, *rest, first | {"uuid": "again"}])
    assert outline(read_one(path)) == ["user: Go.", "assistant: Done.", "user: Go."]


@pytest.mark.parametrize("text", ["Go.", "## My request for Codex:\nGo."])
def test_a_prompt_in_both_of_codexs_events_was_said_once(home, text):
    item = {"type": "item_completed", "item": {"type": "UserMessage", "content": [{"type": "text", "text": text}]}}
    path = edited(write_session(home, "codex", [user(text)]), lambda *lines: [*lines, lines[-1] | {"payload": item}])
    assert outline(read_one(path)) == ["user: Go."]


def test_an_extensions_log_of_a_pi_subagent_is_not_another_subagent(home, cli):
    path = write_session(home, "pi", STEPS)
    log = [{"recordType": "message", "message": one["message"]} for one in read_lines(path)[1:]]
    write_lines(path.with_suffix("") / "subagent-artifacts/run_transcript.jsonl", log)
    assert counts(cli) == [(2, 80)]
