"""Tells the person's words from what a host, a plugin or a stored command put in their place."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from math import inf
from os.path import commonprefix
from pathlib import Path

from afterwit.hosts.documents import at, document_of, file_text
from afterwit.hosts.layout import Layout
from afterwit.session import Message, Session

_OPENING = re.compile(r"\s*+<([A-Za-z][\w-]{1,60})(?:\s[^<>]{0,1000})?>")
_CLOSING = re.compile(r"</([A-Za-z]+(?:[-_][A-Za-z]+){1,5})>$")
_PLAIN_TAG = re.compile(r"\s*<([A-Za-z][a-z]+)>")  # programs join words in a tag's name, or give it attributes
# A plain tag may be a program's too, as `<stdout>` is. These are what guides to prompting teach people.
_HEADINGS = frozenset("task goal objective request question requirements constraints important".split())
# Plugins that write whole messages announce it in a first line or a last comment.
_BANNER = re.compile(r"\s*+\[SYSTEM\b[^\]\n]{0,200}\]")
_SIGNATURE = re.compile(r"<!-- [A-Z_]{0,40}INTERNAL[A-Z_]{0,40} -->\s*$")
_MODE = re.compile(r"\s*+\[[a-z]{1,20}-mode\]\n")
_AFTER_MODE = "\n\n---\n\n"
_REMINDER, _REMINDED = "<system-reminder>", "</system-reminder>"
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_PLACEHOLDER = re.compile(r"\$ARGUMENTS|\$[@1-9]|\$\{[^}\n]*\}|\{\{args\}\}|!`[^`\n]*`|[!@]\{[^}\n]*\}")
TEMPLATE_CHARS = 20  # a shorter stored text is one that a person might type as well
_PLAIN_START = re.compile(rf"""[^\n"'`\\\d]{{{TEMPLATE_CHARS},60}}""")  # up to what a script escapes or fills in
OPENING_CHARS = 120  # of a template's start; its later lines may have been edited since
LONG_CHARS = 200  # nobody types this much again word for word,
RESENT_TIMES = 2  # though they may send a prompt a second time
SCRIPT_SECONDS = 5  # enough to start a host again, and not to read an answer and reply to it
HOOK_SECONDS = 60  # the default timeout in Cursor and Gemini CLI, after which a hook can send nothing
ALIKE_CHARS = 12  # at either end of two paragraphs that one template filled in
_WORD = re.compile(r"[^\W\d_]+(?:[^\w/\\.:-]|\.?$)")  # and not a path, a number or an item of a list


def split_prompt(text: str, is_typed: bool = False) -> tuple[str, str]:
    """What was added, such as `<ide_selection>…</ide_selection>` before or after, and the person's own words.

    `is_typed` is the host's own mark that a person sent the message.
    """
    if _BANNER.match(text) or _SIGNATURE.search(text, max(0, len(text) - 100)):
        return text, ""
    blocks, start = _blocks(text, 0)
    if (_MODE.match(text, start) or text.startswith(_AFTER_MODE, start)) and _AFTER_MODE in text[start:]:
        more, start = _blocks(text, text.rindex(_AFTER_MODE) + len(_AFTER_MODE))
        blocks += more
    typed = _without_reminders(text[start:]).rstrip()
    if last := _CLOSING.search(typed, max(0, len(typed) - 100)):
        typed = typed.partition(f"\n<{last[1]}")[0]
    own = _own_tags(blocks, is_typed, bool(typed.strip()))
    if any(own):
        words = [block.partition(">")[2].rpartition("<")[0].strip() for block in own if block]
        added = "".join(block for block, kept in zip(blocks, own, strict=True) if not kept)
        return added, "\n\n".join([*words, typed.strip()]).strip()
    return text[:start], typed


def _without_reminders(text: str) -> str:
    """To the last closing tag, since one may quote a tag. One never closed is a mention, unless it starts a line."""
    before, _, rest = text.partition(_REMINDER)
    _, is_closed, after = rest.rpartition(_REMINDED)
    return f"\n{before + after if is_closed else text}".partition(f"\n{_REMINDER}")[0][1:]


def _blocks(text: str, start: int) -> tuple[list[str], int]:
    """The tagged blocks that follow each other from here, and where they end."""
    blocks = []
    while opening := _OPENING.match(text, start):
        closing = f"</{opening[1]}>"
        if (end := text.find(closing, opening.end())) < 0:
            break
        start = end + len(closing)
        blocks.append(text[opening.start() : start])
    return blocks, start


def _own_tags(blocks: list[str], is_typed: bool, has_words: bool) -> list[str]:
    """The blocks, with "" for each that is not the person's. Unless the host says, theirs are the whole message."""
    names = [tag[1].lower() if (tag := _PLAIN_TAG.match(block)) else "" for block in blocks]
    is_a_brief = not has_words and not _HEADINGS.isdisjoint(names if all(names) else names[:1])
    return [block if name and (is_typed or is_a_brief) else "" for block, name in zip(blocks, names, strict=True)]


def commands_of(places: Layout, *others: Path) -> list[tuple[str, str]]:
    """The name and the text of a host's commands, and of the commands or skills in these other files."""
    return [
        (
            path.parent.name if path.name == "SKILL.md" else path.stem,
            str(at(document_of(path), "prompt") or "") if path.suffix == ".toml" else file_text(path),
        )
        for path in (*places.commands(), *others)
    ]


def unexpand(session: Session, templates: Iterable[tuple[str, str]]) -> None:
    """Where a host stored a command's text as the person's message, put back the command that they typed."""
    typed = [event for event in session.events if isinstance(event, Message) and event.role == "user"]
    for name, template in templates if typed else ():
        before, *after = _PLACEHOLDER.split(_FRONT_MATTER.sub("", template).strip())
        pieces = [piece.strip() for piece in (before, *after)]
        if not (fixed := [piece[:OPENING_CHARS] for piece in pieces if len(piece) >= TEMPLATE_CHARS]):
            continue
        for message in typed:
            if (
                message.role == "user"
                and message.text.startswith(pieces[0][:OPENING_CHARS])
                and fixed[0] in message.text
            ):
                message.role, message.text = "command", f"/{name} {_arguments(message.text, pieces)}".strip()


def disown(session: Session, scripts: str, marks_commands: bool) -> None:
    """Where a host leaves no mark on a hook's or a plugin's message: it stands in their source, or it keeps coming."""
    typed = [event for event in session.events if isinstance(event, Message) and event.role == "user"]
    alike, added = defaultdict(list), {}
    for place, message in enumerate(typed):
        if (start := _PLAIN_START.match(message.text)) and start[0] in scripts:
            message.role = "machine"
        elif len(message.text) >= LONG_CHARS:
            alike[message.text[:LONG_CHARS]].append(place)
    waits = _waits(session) if alike else {}
    for places in alike.values():
        texts, waited = [typed[place].text for place in places], [waits[id(typed[place])] for place in places]
        is_twice, is_same = len(places) <= RESENT_TIMES, len(set(texts)) == 1
        if len(places) == 1 or (is_twice and not is_same and places[-1] == places[0] + 1):
            continue
        if is_same and (max(waited) >= SCRIPT_SECONDS if is_twice else marks_commands and min(waited) > HOOK_SECONDS):
            continue  # the person sent it again
        for place, words in zip(places, _new_words(texts), strict=True):
            if place:  # nothing but a person opens a session
                message = typed[place]
                message.role, message.text = "machine", message.text.removesuffix(words).rstrip()
                added[id(message)] = [Message("user", words, message.time, message.is_scripted)] if words else []
    session.events = [each for event in session.events for each in (event, *added.get(id(event), ()))]


def _waits(session: Session) -> dict[int, float]:
    """How long after the agent's last step each prompt came. 0 if the times do not show it, and endless if none did."""
    waits, last = {}, None
    for event in session.events:
        if not isinstance(event, Message):
            last = event.ended or event.time
        elif event.role == "assistant":
            last = event.time
        elif event.role in ("user", "interruption"):
            is_unknown = last is not None and not (last % 60 or event.time % 60)  # no times, or only the minute
            waits[id(event)], last = 0 if is_unknown else inf if last is None else event.time - last, None
    return waits


def _new_words(texts: list[str]) -> list[str]:
    """What was typed under each paste of one text: a last paragraph of words that is like none of the others."""
    shared = commonprefix(texts).rfind("\n") + 1  # noqa: RUF071 (these are no paths)
    endings = [text[shared:].rpartition("\n\n")[2] if shared else "" for text in texts]
    starts, ends = Counter(one[:ALIKE_CHARS] for one in endings), Counter(one[-ALIKE_CHARS:] for one in endings)
    return [
        one if _WORD.match(one) and starts[one[:ALIKE_CHARS]] == ends[one[-ALIKE_CHARS:]] == 1 else ""
        for one in endings
    ]


def _arguments(text: str, pieces: list[str]) -> str:
    """What stands between and after the pieces of a template, or nothing if it has changed."""
    between = []
    for piece in filter(None, pieces):
        before, found, text = text.partition(piece)
        if not found:
            return ""
        between.append(before)
    return next(filter(None, map(str.strip, [*between, text])), "")
