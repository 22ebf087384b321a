"""Writes a sample session as Claude Code would have."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from uuid import UUID, uuid5

from afterwit.hosts.sample import USAGE, write_lines
from afterwit.session import Call, Message, Session, timestamp


def write(session: Session, home: Path) -> None:
    lines: list[dict[str, Any]] = []
    for number, (time, message) in enumerate(_messages(session)):
        if message["role"] == "assistant":
            usage = {"input_tokens": USAGE.input, "output_tokens": USAGE.output}
            usage["cache_read_input_tokens"] = USAGE.cache_read
            message |= {"id": f"msg_{session.id[:8]}{number:04}", "model": session.models[0], "usage": usage}
        lines.append(
            {
                "parentUuid": lines[-1]["uuid"] if lines else None,
                "isSidechain": False,
                "cwd": session.cwd,
                "sessionId": session.id,
                "entrypoint": "cli",
                "type": message["role"],
                "message": message,
                "uuid": str(uuid5(UUID(session.id), str(number))),
                "timestamp": timestamp(time),
            }
        )
    write_lines(home / ".claude/projects" / re.sub(r"\W", "-", session.cwd) / f"{session.id}.jsonl", lines)


def _messages(session: Session) -> Iterator[tuple[float, dict[str, Any]]]:
    for event in session.events:
        if isinstance(event, Message):
            yield event.time, {"role": event.role, "content": [{"type": "text", "text": event.text}]}
            continue
        name, arguments = _tool(event, Path(session.cwd))
        use = {"type": "tool_use", "id": event.id, "name": name, "input": arguments}
        text = f"Exit code {event.exit_code}\n{event.output}" if event.exit_code else event.output
        result = {"type": "tool_result", "tool_use_id": event.id, "content": text, "is_error": event.status != "ok"}
        yield event.time, {"role": "assistant", "content": [use]}
        yield event.ended, {"role": "user", "content": [result]}


def _tool(call: Call, folder: Path) -> tuple[str, dict[str, str]]:
    if call.kind == "shell":
        return "Bash", {"command": call.subject}
    return call.kind.title(), {"file_path": str(folder / call.subject)}
