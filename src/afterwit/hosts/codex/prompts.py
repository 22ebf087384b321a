"""Who wrote what Codex stores as the user's."""

import re
from collections.abc import Iterable

from afterwit.hosts.codex.records import PROMPTS, Payload
from afterwit.hosts.documents import at, items
from afterwit.hosts.parsing.answers import own_words, texts_in
from afterwit.hosts.parsing.decoding import text_of, value
from afterwit.hosts.parsing.prompts import split_prompt
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.session import Call, Message, Session

ECHO_CHARS = 15  # a shorter line may stand in the agent's text by chance

_INJECTED = ("<", "# AGENTS.md instructions", "Warning: ")
_REQUEST = re.compile(r"^## My request(?: for \w+)?:", re.MULTILINE)  # the apps put it before the person's words
_COMMENT = re.compile(r"^## (?:User )?Comment \d+$(.*?)(?=^##? [A-Z]|^<[\w/-]{10}|\Z)", re.MULTILINE | re.DOTALL)
_FINDING = re.compile(r"\[P\d\] ")  # its priority
_SCREENSHOT = "\nThe next image "  # the caption of one that goes with a comment
_REPLY = "send_user_message_question_reply"  # the tag round answers that the agent did not wait for
_OTHER = "None of the above"  # Codex adds this choice itself
_AUTOMATION = re.compile(r"\s*Automation: (?=.*\nAutomation ID: )")
_TASK = re.compile(rf"{_AUTOMATION.pattern}|\s*PLEASE IMPLEMENT THIS PLAN:")
_CANNED = (
    "Generate a file named AGENTS.md that serves as a contributor guide",
    "A previous agent produced the plan below",
    "The following is the Codex agent history",
    "An MCP app initiated this message.",
    "## Code review guidelines:",
    "Another language model started to solve this problem",
    "Continue working toward the active thread goal",
)
_AGENTS = ("Claude Code",)  # clients through which another agent gives Codex its work
_NOT_ASKED = ("automation", "agent_", "goal", "chatgpt_handoff")  # how the source of a thread or a turn starts
_CHORES = ("subagent", "guardian_review", "memory_consolidation", "system", "ambient_suggestions")


def is_unattended(meta: Payload) -> bool:
    by_script = meta.source in ("exec", "mcp") or meta.originator == "codex_exec" or is_on_sdk(meta)
    return by_script or meta.thread_source in ("automation", "agent_created_thread") or has_no_person(meta)


def is_scheduled(opening: Iterable[Payload]) -> bool:
    """Where the header does not say so, the first turn or its prompt does."""
    for record in (payload.item or payload for payload in opening):
        is_prompt = record.type in PROMPTS
        text = text_of(value(record.message) or value(record.content)) if is_prompt or record.role == "user" else ""
        if _AUTOMATION.match(text) or str(at(record.turn_attribution, "turn_trigger")).startswith("automation"):
            return True
        if is_prompt or record.role == "assistant":
            break
    return False


def is_on_sdk(meta: Payload) -> bool:
    """The SDK runs `codex exec`, and apps are built on it too."""
    return (meta.originator or "").startswith("codex_sdk")


def has_no_person(meta: Payload) -> bool:
    """Nobody can type into it, even later."""
    is_internal = isinstance(meta.source, dict) and "internal" in meta.source
    return is_internal or meta.thread_source in _CHORES or meta.originator in _AGENTS


def is_unasked(start: Payload) -> bool:
    """Whether a schedule or an agent began this thread or turn, and so wrote its first prompt."""
    source = start.thread_source or at(start.turn_attribution, "turn_trigger")
    return str(source).startswith(_NOT_ASKED) or bool(at(start.turn_attribution, "initiating_agent_path"))


def typed_in(item: str) -> str:
    """The person's part of a user's item, which may also hold the instructions and the environment."""
    if item.startswith(f"<{_REPLY}>"):
        return item
    typed = split_prompt(item.rpartition("</INSTRUCTIONS>")[2])[1].strip()
    return "" if typed.startswith(_INJECTED) else typed


def answers_in(output: str) -> list[str]:
    return [text.removeprefix("user_note:") for text in texts_in(at(value(output), "answers")) if text != _OTHER]


def record_prompt(recorder: Recorder, text: str, time: float, is_hosts: bool) -> None:
    task = _TASK.match(text)
    if task or is_hosts:
        recorder.open_task(text[task.end() if task else 0 :], text, time)
    elif text.lstrip().startswith(f"<{_REPLY}>"):
        questions = (one.asks for one in reversed(recorder.session.events) if isinstance(one, Call) and one.asks)
        recorder.say("user", own_words(_fields(text, _REPLY, "answer"), recorder.offered, next(questions, "one")), time)
    else:
        *context, request = _REQUEST.split(text)
        is_canned = text.lstrip().startswith(_CANNED)
        if context and not is_canned and (comments := _comments("".join(context), recorder.session)):
            recorder.say("user", comments, time)
            request = request.partition(_SCREENSHOT)[0]
        recorder.prompt(request, time, is_canned)


def _comments(context: str, session: Session) -> str:
    """What was typed beside a diff, a page or an answer. Reviews by others or the agent have the same form."""
    blocks = (block.partition("\nComment:\n") for block in _COMMENT.findall(context))
    typed = [text.strip() for place, _, text in blocks if "\nPull request" not in place and not _FINDING.match(text)]
    said = "\n".join(
        one.text for one in session.events if typed and isinstance(one, Message) and one.role == "assistant"
    )
    typed = [text for text in typed if (line := max(text.split("\n"), key=len)) not in said or len(line) < ECHO_CHARS]
    return own_words([_fields(context, "response-annotations", "annotation"), typed], ())


def _fields(text: str, tag: str, name: str) -> list[str]:
    """One field of each item in the JSON list that stands in this tag."""
    listed = value(text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0])
    return [text_of(at(item, name)) for item in items(listed)]
