"""Text that a host, a hook, a schedule, a stored command or a bot wrote is not the person's."""

import json

import pytest

from afterwit.mine.digest import digest
from afterwit.review.evidence.quotes import locate
from afterwit.session import Message
from tests.hosts.transcripts.outline import edited, read_one
from tests.support.transcripts import START, iso, read_lines, says, shell, tool, user, write_lines, write_session

RULE = "Never edit an old migration."
AUTOMATION = f"Automation: Stale branches\nAutomation ID: stale\n\n{RULE}"


def said(session, role="user"):
    return [event.text for event in session.events if isinstance(event, Message) and event.role == role]


@pytest.mark.parametrize("host", ["claude", "codex", "opencode", "gemini", "pi", "atif"])
@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        (f"<heartbeat>{RULE}</heartbeat>", []),
        (f'<channel source="chat">\n{RULE}\n</channel>', []),
        (f"<EXTREMELY_IMPORTANT>{RULE}</EXTREMELY_IMPORTANT>\nFix it.", ["Fix it."]),
        (f"Fix it.\n<hook_context>{RULE}</hook_context>", ["Fix it."]),
        (f"[SYSTEM DIRECTIVE: CONTINUE]\n{RULE}", []),
        (f"{RULE}\n<!-- OMO_INTERNAL_INITIATOR -->", []),
        (f"[search-mode]\n{RULE}\n\n---\n\nFix it.", ["Fix it."]),
        (f"<nudge>{RULE}</nudge>", []),
        (f"<important>{RULE}</important>\nFix it.", ["Fix it."]),  # as a plugin would put it
        (f"<important>{RULE}</important>", [RULE]),
        (f"<context>Fix it.</context>\n<task>\n{RULE}\n</task>", [f"Fix it.\n\n{RULE}"]),
        (f"<stdout>{RULE}</stdout><stderr></stderr>", []),
        (f"<task>Fix it.</task>\n<hook_context>{RULE}</hook_context>", ["Fix it."]),
        (f"<user_info>Linux</user_info>\n<rules>{RULE}</rules>", []),
        (f"<a-hook>{RULE}</a-hook>\n\n---\n\n<b-hook>{RULE}</b-hook>\n\nFix it.", ["Fix it."]),
        (f"Fix it.<system-reminder>{RULE}</system-reminder> Then stop.", ["Fix it. Then stop."]),
        (f"Fix it.\n<system-reminder>{RULE}", ["Fix it."]),
        (f"Fix it.\n<system-reminder>It ends with </system-reminder>. {RULE}</system-reminder>", ["Fix it."]),
        ("Why is <system-reminder> shown?", ["Why is <system-reminder> shown?"]),
        ("Wrap it in <my-card>these</my-card>", ["Wrap it in <my-card>these</my-card>"]),
        ("[URGENT] <div> is not closed", ["[URGENT] <div> is not closed"]),
    ],
)
def test_what_is_wrapped_round_a_prompt_is_not_typed(home, host, stored, typed):
    assert said(read_one(write_session(home, host, [user(stored), says("Done.")]))) == typed


@pytest.mark.parametrize(
    "marks",
    [
        {"isMeta": True},
        {"origin": {"kind": "peer"}},
        {"promptSource": "system"},
        {"turnOrigin": "scheduled"},
        {"turnOrigin": "auto_continuation"},
    ],
    ids=str,
)
def test_claude_marks_some_prompts_as_its_own_even_those_that_it_queued(home, marks):
    path = write_session(home, "claude", [user("Go."), user(RULE)])
    queued = {"type": "queue-operation", "operation": "enqueue", "content": RULE}
    assert said(read_one(edited(path, lambda first, last: [first, queued, last | marks]))) == ["Go."]


@pytest.mark.parametrize(
    "stored",
    [
        "<task-notification>a</task-notification>\nRead the output file to retrieve the result.",
        '{"task_id":"b1","description":"Build"}',
        f"SubagentStop hook feedback:\n{RULE}",
        "The app was quit while you were working. Please continue from where you left off.",
        RULE,  # which the agent left for itself
    ],
)
def test_claude_leaves_others_unmarked(home, stored):
    steps = [user("Go."), tool("ScheduleWakeup", {"prompt": RULE}), user(stored)]
    assert said(read_one(write_session(home, "claude", steps))) == ["Go."]


@pytest.mark.parametrize(
    ("host", "opening", "goal"),
    [
        ("claude", "Implement the following plan:\n\n# Round totals last\n\nSteps.", "Round totals last"),
        ("claude", f'<scheduled-task name="stale-branches" file="a">{RULE}</scheduled-task>', "stale-branches"),
        ("codex", "PLEASE IMPLEMENT THIS PLAN:\n# Round totals last\nSteps.", "Round totals last"),
        ("codex", AUTOMATION, "Stale branches"),
    ],
)
def test_a_plan_or_a_schedule_gives_the_goal_but_is_not_the_persons(home, cli, host, opening, goal):
    path = write_session(home, host, [user(opening), says("Done."), user("commit")])
    assert said(read_one(path)) == ["commit"]
    assert cli("sessions", "--json").json["sessions"][0]["goal"] == goal


@pytest.mark.parametrize(
    ("header", "typed"),
    [
        ({"thread_source": "automation"}, ["Why?"]),
        ({"thread_source": "agent_created_thread"}, ["Why?"]),
        ({"thread_source": "ambient_suggestions"}, []),
        ({"originator": "Claude Code"}, []),
        ({"source": {"internal": 1}}, []),
    ],
)
def test_codex_says_in_its_header_who_started_it(home, header, typed):
    path = write_session(home, "codex", [user(RULE), says("Done."), user("Why?")])
    session = read_one(edited(path, lambda first, *rest: [first | {"payload": first["payload"] | header}, *rest]))
    assert (said(session), session.headless) == (typed, True)


@pytest.mark.parametrize(
    ("shown", "sent", "typed"),
    [
        ({"text": "Fix @a.py"}, RULE, 1),
        ({"functionResponse": {"name": "read_file"}}, RULE, 1),
        ({"text": "Fix @a.py"}, "Fix @a.py\nprint(1)", 2),
    ],
)
def test_gemini_displays_a_hooks_message_as_the_request_before_it(home, shown, sent, typed):
    path = write_session(home, "gemini", [user("Fix @a.py"), says("Done."), user(sent)])
    session = read_one(edited(path, lambda *lines: [*lines[:-2], lines[-2] | {"displayContent": [shown]}]))
    assert said(session) == ["Fix @a.py"] * typed


@pytest.mark.parametrize("heading", ["## My request for Codex:", "## My request:"])
def test_an_editors_context_is_left_off_a_codex_prompt(home, heading):
    stored = f"# Context from my IDE setup:\n\n## Active file: a.py\n\n{heading}\n{RULE}\n"
    assert said(read_one(write_session(home, "codex", [user(stored)]))) == [RULE]


@pytest.mark.parametrize(
    ("host", "file", "text"),
    [
        ("opencode", "shop/.opencode/commands/ship.md", f"---\ndescription: x\n---\n{RULE}\n\nShip $ARGUMENTS now.\n"),
        ("opencode", "shop/opencode.json", json.dumps({"command": {"ship": {"template": f"{RULE}\n\nShip $1 now."}}})),
        ("pi", ".pi/agent/prompts/ship.md", f"{RULE}\r\n\r\nShip $@ now.\r\n"),
        ("codex", ".codex/prompts/ship.md", f"{RULE}\n\nShip $ARGUMENTS now."),
        ("gemini", "shop/.gemini/commands/ship.toml", f'prompt = """{RULE}\n\nShip {{{{args}}}} now."""'),
    ],
)
def test_the_text_of_a_stored_command_becomes_the_command_again(home, project, host, file, text):
    (home / file).parent.mkdir(parents=True, exist_ok=True)
    (home / file).write_bytes(text.encode())
    steps = [user(f"{RULE}\n\nShip v2 now."), says("Done."), user("Ship v3 now.")]
    session = read_one(write_session(home, host, steps, cwd=project))
    assert (said(session, "command"), said(session)) == (["/ship v2"], ["Ship v3 now."])


def test_claude_keeps_what_was_pasted_without_its_marks_and_a_teammate_is_unattended(home):
    path = write_session(home, "claude", [user('See:\n<pasted_content id="1">\nE42\n</pasted_content id="1">')])
    assert (said(read_one(path)), read_one(path).headless) == (["See:\nE42"], False)
    assert read_one(edited(path, lambda first: [first | {"teamName": "shop", "agentName": "tester"}])).headless


def codex_event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


@pytest.mark.parametrize("written_as", ["user_message", "message"])
@pytest.mark.parametrize(
    ("start", "is_typed"),
    [
        (codex_event("task_started", turn_attribution={"turn_trigger": "automation_heartbeat_scheduled"}), False),
        (codex_event("task_started", turn_attribution={"initiating_agent_path": "/root"}), False),
        (codex_event("entered_review_mode"), False),
        (codex_event("item_completed", item={"type": "EnteredReviewMode"}), False),
        (codex_event("task_started", turn_attribution={"turn_trigger": "queue"}), True),
    ],
)
def test_codex_says_who_began_a_turn(home, start, is_typed, written_as):
    path = write_session(home, "codex", [user("Go."), says("Done."), user(RULE), says("Noted."), user("Why?")])
    lines = [one for one in read_lines(path) if written_as != "message" or one["payload"].get("type") != "user_message"]
    lines.insert(next(n for n, one in enumerate(lines) if RULE in str(one)), start)
    assert said(read_one(write_lines(path, lines))) == ["Go.", *[RULE] * is_typed, "Why?"]


def test_a_codex_item_may_hold_the_instructions_the_environment_and_the_prompt(home):
    added = f"# AGENTS.md instructions\n\n<INSTRUCTIONS>\n{RULE}\n</INSTRUCTIONS>\n<environment>a</environment>"
    path = write_session(home, "codex", [user(added), user(f"{added}\nFix it.")])
    assert said(read_one(edited(path, lambda *lines: [one for one in lines if one["type"] != "event_msg"]))) == [
        "Fix it."
    ]


@pytest.mark.parametrize(
    ("log", "seconds", "typed", "headless"),
    [
        (None, 10, ["Go.", RULE], False),  # a copy of the transcript alone
        ([], 10, ["Go."], True),
        ([], 300, ["Go.", RULE], False),  # an editor
        (["Go.", RULE], 10, ["Go.", RULE], False),
        ([RULE], 10, ["Go.", RULE], False),  # resumed at the terminal
    ],
)
def test_gemini_logs_what_is_typed_and_nobody_types_into_any_other_run(home, log, seconds, typed, headless):
    path = write_session(home, "gemini", [user("Go."), says("Done."), user(RULE)])
    edited(path, lambda *lines: [*lines[:-2], lines[-2] | {"timestamp": iso(START + 10 + seconds)}])
    if log is not None:
        (path.parents[1] / "logs").mkdir()
    if log:
        (path.parents[1] / "logs.json").write_text(json.dumps([{"type": "user", "message": text} for text in log]))
    session = read_one(path)
    assert (said(session), session.headless) == (typed, headless)


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        (f"I ran the following shell command:\n```sh\ncat NOTES\n```\n\n{RULE}", []),
        (f"System: Potential loop detected. {RULE}", []),
        (f"Here is the user's editor context as a JSON object.\n{RULE}", []),
        (f"User steering update:\n<user_input>\n{RULE}\n</user_input>\nInternal instruction: plan again.", [RULE]),
    ],
)
def test_gemini_speaks_for_the_person(home, stored, typed):
    assert said(read_one(write_session(home, "gemini", [user(stored), says("Done.")]))) == typed


def test_what_gemini_writes_again_after_a_compaction_was_said_once(home):
    again = [user("A summary."), says("Got it. Thanks for the additional context!"), user(RULE), user("New.")]
    path = write_session(home, "gemini", [user(RULE), says("Done."), *again, says("Done."), user(RULE)])
    at_once = {"timestamp": iso(START + 50)}
    session = read_one(edited(path, lambda *lines: [*lines[:5], *(one | at_once for one in lines[5:13]), *lines[13:]]))
    assert (said(session), said(session, "summary")) == ([RULE, "New.", RULE], ["A summary."])


@pytest.mark.parametrize(("written", "is_typed"), [(10.003, False), (19.99, False), (15, True), (24, True)])
def test_in_pi_nobody_types_in_the_instant_of_an_event(home, written, is_typed):
    path = write_session(home, "pi", [user("Go."), shell("make"), says("Done."), user(RULE)])
    *before, last = read_lines(path)
    last["message"]["timestamp"] = (START + written) * 1000
    assert said(read_one(write_lines(path, [*before, last]))) == ["Go.", *[RULE] * is_typed]


@pytest.mark.parametrize(
    ("host", "script"),
    [
        ("pi", ".pi/agent/extensions/nag/index.ts"),
        ("opencode", "shop/.opencode/plugins/nag.js"),
        ("gemini", ".gemini/hooks/nag.sh"),
        ("copilot", "shop/.github/hooks/nag.json"),
        ("cursor", "shop/.cursor/hooks/nag.py"),
        ("cursor", ".claude/hooks/nag.py"),
    ],
)
def test_a_message_that_stands_in_a_hook_or_a_plugin_is_not_the_persons(home, project, host, script):
    (home / ".cursor").mkdir()
    (home / script).parent.mkdir(parents=True, exist_ok=True)
    (home / script).write_text(f'send("{RULE}\\nYou changed " + count)')
    steps = [user("Go."), says("Done."), user(f"{RULE}\nYou changed 3"), says("Done."), user("Never edit a lock file.")]
    assert said(read_one(write_session(home, host, steps, cwd=project))) == ["Go.", "Never edit a lock file."]


@pytest.mark.parametrize("host", ["pi", "opencode", "cursor"])
@pytest.mark.parametrize(("text", "times", "typed"), [(RULE * 8, 3, 0), (RULE * 8, 2, 2), (RULE, 3, 3)])
def test_a_long_text_that_keeps_coming_word_for_word_is_stored_somewhere(home, host, text, times, typed):
    steps = [user("Go."), *[says("Done."), user(text)] * times]
    assert said(read_one(write_session(home, host, steps))).count(text) == typed


@pytest.mark.parametrize(
    ("stored", "command"),
    [
        (f"--- Cursor Command: ship.md ---\n{RULE}\n--- End Command ---\nv2", ["/ship v2"]),
        ("Execute the selected diff-tab commit action.", []),
    ],
)
def test_cursor_writes_a_commands_or_a_buttons_text_as_the_prompt(home, stored, command):
    session = read_one(write_session(home, "cursor", [user(stored), says("Done.")]))
    assert (said(session), said(session, "command")) == ([], command)


@pytest.mark.parametrize(("entrypoint", "times"), [("sdk-cli", 1), ("cli", 2)])
def test_a_script_that_resumes_a_session_with_the_same_prompt_says_nothing_new(home, entrypoint, times):
    path = write_session(home, "claude", [user(RULE), says("Done."), user(RULE)])
    edited(path, lambda *lines: [line | {"entrypoint": entrypoint} for line in lines])
    assert said(read_one(path)) == [RULE] * times


def remarks(path):
    return [remark.text for remark in digest(read_one(path)).remarks]


@pytest.mark.parametrize(
    ("first", "second", "seconds", "typed"),
    [
        ({"entrypoint": "sdk-cli"}, {"entrypoint": "sdk-cli"}, 600, []),
        ({"entrypoint": "cli"}, {"entrypoint": "sdk-cli"}, 600, ["Go."]),
        ({"entrypoint": "sdk-cli"}, {"entrypoint": "cli", "promptSource": "typed"}, 2, [RULE]),
        ({"entrypoint": "sdk-cli"}, {"entrypoint": "sdk-cli", "origin": {"kind": "human"}}, 2, [RULE]),
        ({"entrypoint": "sdk-ts"}, {"entrypoint": "sdk-ts"}, 2, []),
        ({"entrypoint": "sdk-ts"}, {"entrypoint": "sdk-ts"}, 30, [RULE]),  # an app
        ({"entrypoint": "cli"}, {"entrypoint": "cli"}, 2, ["Go.", RULE]),
    ],
)
def test_claude_says_by_which_way_each_prompt_came(home, first, second, seconds, typed):
    path = write_session(home, "claude", [user("Go."), says("Done."), user(RULE)])
    second = second | {"timestamp": iso(START + 10 + seconds)}
    assert remarks(edited(path, lambda one, answer, two: [one | first, answer, two | second])) == typed
    assert [found.role for found in locate(read_one(path), RULE)] == ["user" if RULE in typed else "machine"]


@pytest.mark.parametrize(
    ("header", "trigger", "typed", "headless"),
    [
        ({"source": "exec"}, "exec", [], True),
        ({"source": "exec"}, None, [], True),
        ({"source": "exec"}, "user", [RULE], False),
        ({"source": "cli"}, "exec", ["Go."], False),
        ({"source": "exec", "originator": "codex_sdk_ts"}, "exec", [RULE], True),  # an app
    ],
)
def test_codex_says_whether_a_script_resumed_it(home, header, trigger, typed, headless):
    path = write_session(home, "codex", [user("Go."), says("Done."), user(RULE)])
    first, *rest = read_lines(path)
    rest.insert(-2, codex_event("task_started", turn_attribution=trigger and {"turn_trigger": trigger}))
    write_lines(path, [first | {"payload": first["payload"] | header}, *rest])
    assert (remarks(path), read_one(path).headless) == (typed, headless)


@pytest.mark.parametrize(
    ("first", "second", "typed"), [(True, None, []), (True, False, [RULE]), (False, True, ["Go."])]
)
def test_copilots_system_prompt_says_who_resumed_it(home, first, second, typed):
    def system(is_script):
        mode = "You are running in non-interactive mode." if is_script else "Ask the user."
        return [] if is_script is None else [{"type": "system.message", "data": {"content": mode}}]

    path = write_session(home, "copilot", [user("Go."), says("Done."), user(RULE)])
    start, one, *answer, two = read_lines(path)
    write_lines(path, [start, one, *system(first), *answer, {"type": "session.resume"}, two, *system(second)])
    assert remarks(path) == typed


@pytest.mark.parametrize(
    ("first", "second", "typed", "headless"),
    [(0.2, 11, [], True), (0.2, 60, [RULE], False), (4, 11, ["Go.", RULE], False)],
)
def test_a_prompt_that_is_there_as_pi_starts_came_with_the_command_line(home, first, second, typed, headless):
    def at(line, seconds):
        time = START + seconds
        return line | {"timestamp": iso(time), "message": line["message"] | {"timestamp": time * 1000}}

    path = write_session(home, "pi", [user("Go."), says("Done."), user(RULE)])
    edited(path, lambda header, one, answer, two: [header, at(one, first), answer, at(two, second)])
    assert (remarks(path), read_one(path).headless) == (typed, headless)


@pytest.mark.parametrize("host", ["pi", "opencode", "cursor"])
def test_a_long_text_that_comes_back_after_other_prompts_was_not_just_sent_again(home, host):
    prompts = ["Go.", f"{RULE * 8} a.py", "Why?", f"{RULE * 8} b.py"]
    steps = [step for prompt in prompts for step in (user(prompt), says("Done."))]
    assert said(read_one(write_session(home, host, steps))) == ["Go.", "Why?"]


@pytest.mark.parametrize(
    ("message", "part", "text", "is_typed"),
    [(-9, 1, RULE * 8, False), (-9, -9, RULE * 8, True), (0, 1, RULE * 8, True), (-9, 1, RULE, True)],
)
def test_the_ids_of_an_early_opencode_show_that_its_server_wrote_the_text(home, message, part, text, is_typed):
    def name(kind, delay):
        return f"{kind}_{(int(START * 1000) + delay) % 16**9:09x}001{'A' * 14}"

    info = {"role": "user", "id": name("msg", message), "time": {"created": START * 1000}}
    messages = [{"info": info, "parts": [{"type": "text", "text": text, "id": name("prt", part)}]}]
    path = write_lines(home / "export.json", [{"info": {"id": "ses_a"}, "messages": messages}])
    assert said(read_one(path)) == [text] * is_typed


def test_the_persons_first_reply_to_a_scheduled_run_is_a_remark(home):
    path = write_session(home, "codex", [user(AUTOMATION), says("Done."), user("Always ask first.")])
    edited(path, lambda first, *rest: [first | {"payload": first["payload"] | {"thread_source": "automation"}}, *rest])
    assert [remark.text for remark in digest(read_one(path)).remarks] == ["Always ask first."]


def test_where_claude_says_that_a_person_typed_it_any_plain_tag_is_theirs(home):
    path = write_session(home, "claude", [user(f"<system-reminder>Hm.</system-reminder><nudge>{RULE}</nudge> Go.")])
    assert said(read_one(edited(path, lambda first: [first | {"promptSource": "typed"}]))) == [f"{RULE}\n\nGo."]


def test_a_scripts_prompt_in_tags_is_still_a_scripts(home):
    path = write_session(home, "gemini", [user(f"<task>{RULE}</task>"), says("Done.")])
    (path.parents[1] / "logs").mkdir()
    assert remarks(path) == []


LOG = "ERROR: relation invoices already exists\n" * 6


@pytest.mark.parametrize("host", ["pi", "opencode", "gemini", "copilot", "cursor"])
@pytest.mark.parametrize(
    ("first", "second", "typed"),
    [
        ("\nWhat is this?", f"\n{RULE}", ["What is this?", "Why?", RULE]),
        ("at 9:00\n\n这是什么？", "at 9:05\n\nAgain.", ["这是什么？", "Why?", "Again."]),
        (RULE, RULE, [LOG + RULE, "Why?", LOG + RULE]),
        ("  - a.py", "  - b.py", ["Why?"]),
        ("src/a.py", "tests/b.py", ["Why?"]),
        ("You changed 3 files.", "You changed 1 file.", ["Why?"]),
        (f"Cart is red. {RULE}", f"Lint is red. {RULE}", ["Why?"]),
    ],
)
def test_new_words_under_a_text_that_comes_back_are_the_persons(home, host, first, second, typed):
    steps = [step for prompt in ["Go.", LOG + first, "Why?", LOG + second] for step in (user(prompt), says("Done."))]
    assert said(read_one(write_session(home, host, steps))) == ["Go.", *typed]


@pytest.mark.parametrize(
    ("prompt", "source"), [(AUTOMATION, "vscode"), (RULE, {"subagent": "review"}), (RULE, {"subagent": {"other": "a"}})]
)
def test_runs_that_no_header_calls_unattended_leave_room_in_the_window(home, cli, prompt, source):
    write_session(home, "claude", [user("Go.")])
    for number in range(1, 51):
        path = write_session(home, "codex", [user(prompt), says("Done.")], start=START + 100 * number)
        edited(path, lambda first, *rest: [first | {"payload": first["payload"] | {"source": source}}, *rest])
    for _ in ("before they are read", "and after"):
        assert "claude" in {one["host"] for one in cli("sessions", "--json").json["sessions"]}


def test_a_codex_session_that_a_goal_began_has_that_goal(home, cli):
    goal = codex_event("thread_goal_updated", goal={"objective": "Make it pass"})
    edited(write_session(home, "codex", [shell("make")]), lambda first, *rest: [first, goal, *rest])
    assert cli("sessions", "--json").json["sessions"][0]["goal"] == "Make it pass"


@pytest.mark.parametrize(
    ("host", "waits", "typed"),
    [
        ("pi", [2, 2], 0),
        ("gemini", [2, 2], 0),
        ("copilot", [2, 2], 0),
        ("copilot", [2, 200], 2),
        ("copilot", [200, 200, 200], 3),
        ("copilot", [200, 30, 200], 0),
        ("pi", [200, 200, 200], 0),  # as a stored command would, which pi does not mark
    ],
)
def test_a_long_text_that_comes_again_is_known_by_how_long_it_took(home, host, waits, typed):
    path = write_session(home, host, [user("Go."), *[says("Done."), user(RULE * 8)] * len(waits)])
    lines, time, waiting = read_lines(path), START + 0.5, iter(waits)
    for line in lines:
        time += next(waiting) if RULE in str(line) else 1
        line["timestamp"] = iso(time)
    assert said(read_one(write_lines(path, lines))).count(RULE * 8) == typed


@pytest.mark.parametrize(
    ("shown", "sent", "typed"),
    [("Fleet deployed: the cart", "You are in fleet mode. Request: the cart", []), (RULE, f"<now/>\n{RULE}", [RULE])],
)
def test_copilots_label_for_a_command_is_not_the_persons(home, shown, sent, typed):
    def transformed(line):
        return line | {"data": line["data"] | {"transformedContent": sent}} if line["type"] == "user.message" else line

    path = edited(write_session(home, "copilot", [user(shown)]), lambda *lines: list(map(transformed, lines)))
    assert said(read_one(path)) == typed
