"""Writes a sample session as pi would have."""

import re
from collections.abc import Iterator
from pathlib import Path

from afterwit.hosts.sample import USAGE, write_lines
from afterwit.session import Message, Session, timestamp


def write(session: Session, home: Path) -> None:
    started = timestamp(session.started)
    header = {"type": "session", "version": 3, "id": session.id, "timestamp": started, "cwd": session.cwd}
    entries = [
        {
            "type": "message",
            "id": f"{session.id[:5]}{number:03}",
            "parentId": f"{session.id[:5]}{number - 1:03}" if number else None,
            "timestamp": timestamp(time),
            "message": {**message, "timestamp": int(time * 1000)},
        }
        for number, (time, message) in enumerate(_messages(session))
    ]
    folder = "--" + re.sub(r"[/\\:]", "-", session.cwd.lstrip("/")) + "--"
    name = f"{started.replace(':', '-')}_{session.id}.jsonl"
    write_lines(home / ".pi/agent/sessions" / folder / name, [header, *entries])


def _messages(session: Session) -> Iterator[tuple[float, dict[str, object]]]:
    usage = {"input": USAGE.input, "output": USAGE.output, "cacheRead": USAGE.cache_read, "cacheWrite": 0}
    answer = {"role": "assistant", "model": session.models[0], "usage": usage}
    for event in session.events:
        if isinstance(event, Message):
            speaker = {"role": "user"} if event.role == "user" else {**answer, "stopReason": "stop"}
            yield event.time, {**speaker, "content": [{"type": "text", "text": event.text}]}
            continue
        name, field = ("bash", "command") if event.kind == "shell" else (event.kind, "path")
        call = {"type": "toolCall", "id": event.id, "name": name, "arguments": {field: event.subject}}
        text = f"{event.output}\n\nCommand exited with code {event.exit_code}" if event.exit_code else event.output
        result = {"role": "toolResult", "toolCallId": event.id, "toolName": name, "isError": event.status != "ok"}
        yield event.time, {**answer, "stopReason": "toolUse", "content": [call]}
        yield event.ended, {**result, "content": [{"type": "text", "text": text}]}
