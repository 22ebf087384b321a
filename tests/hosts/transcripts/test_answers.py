"""What the person types into a question, a plan's review or a comment is theirs. The choices are the agent's."""

import json

import pytest

from afterwit.mine.digest import digest
from tests.hosts.transcripts.outline import edited, read_one
from tests.support.transcripts import START, iso, says, tool, user, write_lines, write_session

RULE = 'Never use "yarn", npm, or bun.'
CHOICES = ["Always use pnpm", "npm", "npm, then test"]
QUESTION = {"id": "a", "question": 'Which "runner"?', "options": [{"label": one} for one in CHOICES]}
ASKED = {"questions": [QUESTION | {"multiSelect": True}]}


def remarks(path):
    return [remark.text for remark in digest(read_one(path)).remarks if remark.text != "Go."]


def answered_in_claude(home, given, seconds=8, **marks):
    path = write_session(home, "claude", [user("Go."), tool("AskUserQuestion", ASKED, "The user answered.")])
    result = {"toolUseResult": ASKED | given, "timestamp": iso(START + 10 + seconds)}
    return edited(path, lambda *lines: [one | marks for one in (*lines[:-1], lines[-1] | result)])


@pytest.mark.parametrize(
    ("given", "typed"),
    [
        ({"answers": {"a": RULE, "b": CHOICES[0]}}, [RULE]),
        ({"answers": {"a": ", ".join(CHOICES)}}, []),
        ({"answers": {"a": f'{CHOICES[0]}, "{CHOICES[2]}", {RULE}'}}, [RULE]),
        ({"answers": {"a": "npm"}, "annotations": {"a": {"preview": "Always ask.", "notes": RULE}}}, [RULE]),
        ({"answers": {"a": RULE}, "annotations": {"a": {"notes": RULE}}}, [RULE]),
        ({"answers": {"a": "(notes only)"}, "annotations": {"a": {"notes": RULE}}}, [RULE]),
        ({"answers": {}, "afkTimeoutMs": 60_000}, []),
    ],
)
def test_of_an_answer_only_what_was_typed_is_a_remark(home, given, typed):
    assert remarks(answered_in_claude(home, given)) == typed


@pytest.mark.parametrize(
    ("entrypoint", "seconds", "typed"),
    [("cli", 0.05, []), ("sdk-ts", 2, []), ("sdk-ts", 30, [RULE]), ("sdk-cli", 30, [])],
)
def test_a_hook_or_a_script_may_answer_in_the_persons_place(home, entrypoint, seconds, typed):
    assert remarks(answered_in_claude(home, {"answers": {"a": RULE}}, seconds, entrypoint=entrypoint)) == typed


@pytest.mark.parametrize(
    ("host", "name", "result"),
    [
        ("codex", "request_user_input", {"answers": {"a": {"answers": [CHOICES[0], f"user_note: {RULE}"]}}}),
        ("codex", "request_user_input", {"answers": {"a": {"answers": ["None of the above", RULE]}}}),
        ("gemini", "ask_user", {"answers": {"0": CHOICES[0], "1": RULE}}),
        ("copilot", "ask_user", f"User responded: {RULE}"),
        ("copilot", "ask_user", f"User responded: runner={CHOICES[0]}, why={RULE}"),
        ("cursor", "ask_question", {"answers": [{"selectedOptionIds": ["x"], "freeformText": RULE}]}),
        ("cursor", "AskQuestion", f"Answers:\nQuestion a: Selected option(s) x, y\nQuestion b: {RULE}"),
        (
            "cursor",
            "AskQuestion",
            f"Answers:\nQuestion a: Selected option(s) x, freeform: {RULE}\nQuestion b: No answer provided",
        ),
    ],
)
def test_each_host_keeps_answers_in_its_own_way_and_no_other_tool_speaks_for_the_person(home, host, name, result):
    result = result if isinstance(result, str) else json.dumps(result)
    steps = [user("Go."), tool(name, ASKED, result), tool("mcp__faq__ask_user", ASKED, result)]
    assert remarks(write_session(home, host, steps)) == [RULE]


def test_a_custom_agents_tool_of_the_same_name_does_not_speak_for_the_person(home):
    assert (
        remarks(write_session(home, "chat", [user("Go."), tool("question", ASKED, json.dumps({"answers": [RULE]}))]))
        == []
    )


def test_copilots_autopilot_answers_for_nobody(home):
    away = f"User responded: The user is not available to respond. {RULE}"
    assert remarks(write_session(home, "copilot", [user("Go."), tool("ask_user", ASKED, away)])) == []


def exported(home, role, *parts):
    message = {"info": {"role": role, "time": {"created": START * 1000}}, "parts": parts}
    return write_lines(home / "export.json", [{"info": {"id": "ses_a"}, "messages": [message]}])


def test_opencode_keeps_answers_beside_the_result(home):
    state = {"status": "completed", "input": ASKED, "metadata": {"answers": [[CHOICES[0]], [RULE]]}}
    assert remarks(exported(home, "assistant", {"type": "tool", "tool": "question", "state": state})) == [RULE]


@pytest.mark.parametrize(("text", "typed"), [(RULE, [RULE]), ("The user is not available to respond.", [])])
def test_vs_code_keeps_free_text_apart(home, text, typed):
    result = json.dumps({"answers": {"Runner": {"selected": CHOICES[:1], "freeText": text}}})
    request = {
        "message": {"text": "Go."},
        "response": [{"kind": "toolInvocationSerialized", "toolId": "vscode_askQuestions", "toolCallId": "1"}],
        "result": {"metadata": {"toolCallResults": {"1": {"content": [{"value": result}]}}}},
    }
    assert remarks(write_lines(home / "chat.json", [{"sessionId": "s", "requests": [request]}])) == typed


@pytest.mark.parametrize("has_events", [True, False])
def test_an_answer_that_codex_did_not_wait_for_comes_as_a_prompt(home, has_events):
    answers = json.dumps([{"question": "Never ask?", "answer": answer} for answer in (CHOICES[0], RULE)])
    reply = f"<send_user_message_question_reply>\n{answers}\n</send_user_message_question_reply>"
    steps = [user("Go."), tool("request_user_input_async", ASKED, "{}"), says("Done."), user(reply)]
    path = write_session(home, "codex", steps)
    edited(path, lambda *lines: [one for one in lines if has_events or one["type"] != "event_msg"])
    assert remarks(path) == [RULE]


@pytest.mark.parametrize(
    ("host", "result"),
    [
        ("gemini", f"Plan rejected. User feedback: {RULE}\n\nThe plan is stored at: a.md\nRevise it."),
        ("copilot", f"Plan not approved. User feedback:\n\n{RULE}\n\nPlease update the plan."),
    ],
)
def test_a_plan_that_is_sent_back_with_words_was_rejected(home, host, result):
    session = read_one(write_session(home, host, [user("Go."), tool("exit_plan_mode", {}, result)]))
    assert [(one.text, one.after) for one in digest(session).remarks[1:]] == [(RULE, "rejection")]


@pytest.mark.parametrize(
    ("context", "typed"),
    [
        (f"# Diff comments:\n\n## User Comment 1\nFile: a.py\nComment:\n{RULE}\n\n# Selected text:\nAlways.", [RULE]),
        (f"## Comment 1\nFile: a.py\nComment:\n{RULE}\n\n<in-app-browser-context>\nAlways.", [RULE]),
        (f"## User Comment 1\nFile: a.py\nPull request: 7\nComment:\n{RULE}", []),
        (f"## Comment 1\nFile: a.py\nComment:\n[P1] Runner\n\n{RULE}", []),
        ("## Comment 1\nFile: a.py\nComment:\nRounding\n\nAlways round last.", []),  # as the agent had said
        (
            f"<response-annotations>{json.dumps([{'text': 'Always.', 'annotation': RULE}])}</response-annotations>",
            [RULE],
        ),
    ],
)
def test_codex_puts_the_persons_comments_before_their_request(home, context, typed):
    caption = "\nThe next image shows the page." * len(typed)
    steps = [says("One finding: Always round last."), user(f"{context}\n\n## My request:\nFix it.{caption}")]
    path = write_session(home, "codex", steps)
    assert remarks(path) == [*typed, "Fix it."]


def test_opencode_wraps_a_comment_in_its_own_words(home):
    text, comment = f"The user made a comment on a.py: {RULE}", {"comment": RULE}
    part = {"type": "text", "text": text, "synthetic": True, "metadata": {"opencodeComment": comment}}
    assert remarks(exported(home, "user", part)) == [RULE]
    message = {
        "type": "user",
        "text": f"Fix it.\n{text}",
        "metadata": {"displayText": "Fix it.", "comments": [comment]},
    }
    path = write_lines(home / "export.json", [{"info": {"id": "ses_a"}, "messages": [message]}])
    assert remarks(path) == [f"Fix it.\n\n{RULE}"]


@pytest.mark.parametrize(
    ("host", "name", "question", "result", "typed"),
    [
        (
            "gemini",
            "ask_user",
            QUESTION,
            {"answers": {"0": "npm, yarn and bun are out."}},
            ["npm, yarn and bun are out."],
        ),
        ("gemini", "ask_user", QUESTION, {"answers": {"0": "Tr0ub4dor-goat"}}, []),
        ("codex", "request_user_input", QUESTION | {"isSecret": True}, {"answers": {"a": ["red horse staple"]}}, []),
        ("copilot", "ask_user", QUESTION, "User responded: user=bob, password=Tr0ub4dor-horse", []),
        ("copilot", "ask_user", QUESTION, "User responded: CI=1 must be set", ["CI=1 must be set"]),
    ],
)
def test_an_answer_is_kept_whole_unless_it_may_be_a_secret(home, host, name, question, result, typed):
    result = result if isinstance(result, str) else json.dumps(result)
    assert remarks(write_session(home, host, [user("Go."), tool(name, {"questions": [question]}, result)])) == typed


def test_the_marks_of_a_long_question_are_not_lost_with_its_middle(home):
    padding = {"question": "Why? " * 600}
    asked = {"questions": [padding, QUESTION | {"multiSelect": True}, padding]}
    steps = [user("Go."), tool("ask_user", asked, json.dumps({"answers": {"0": ", ".join(CHOICES[:2])}}))]
    assert remarks(write_session(home, "gemini", steps)) == []


def test_a_secret_that_codex_did_not_wait_for_is_not_kept(home):
    reply = '<send_user_message_question_reply>[{"answer": "red horse staple"}]</send_user_message_question_reply>'
    asked = tool("request_user_input_async", {"questions": [QUESTION | {"isSecret": True}]}, "{}")
    assert remarks(write_session(home, "codex", [user("Go."), asked, says("Done."), user(reply)])) == []
