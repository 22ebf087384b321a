"""Writes a sample session as Codex would have."""

import json
from collections.abc import Iterator
from pathlib import Path

from afterwit.hosts.sample import USAGE, write_lines
from afterwit.session import Call, Message, Session, timestamp

Record = tuple[float, str, dict[str, object]]


def write(session: Session, home: Path) -> None:
    started = timestamp(session.started)
    folder = home.joinpath(".codex", "sessions", *started[:10].split("-"))
    write_lines(
        folder / f"rollout-{started[:-1].replace(':', '-')}-{session.id}.jsonl",
        ({"timestamp": timestamp(time), "type": kind, "payload": body} for time, kind, body in _records(session)),
    )


def _records(session: Session) -> Iterator[Record]:
    started = session.started
    meta = {"id": session.id, "timestamp": timestamp(started), "cwd": session.cwd, "source": "cli"}
    yield started, "session_meta", {**meta, "originator": "codex_cli_rs", "cli_version": "0.128.0"}
    yield started, "turn_context", {"cwd": session.cwd, "model": session.models[0]}
    for number, event in enumerate(session.events, 1):
        if isinstance(event, Message):
            kind = "user_message" if event.role == "user" else "agent_message"
            yield event.time, "event_msg", {"type": kind, "message": event.text}
        else:
            yield from _call(event)
        usage = {"total_token_usage": _usage(number), "last_token_usage": _usage(1)}
        yield event.time, "event_msg", {"type": "token_count", "info": usage}


def _call(call: Call) -> Iterator[Record]:
    request: dict[str, object]
    if call.kind == "edit":
        patch = f"*** Begin Patch\n*** Update File: {call.subject}\n*** End Patch"
        request = {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
        output = f"Success. Updated the following files:\nM {call.subject}\n"
    else:
        arguments = {"cmd": f"sed -n '1,200p' {call.subject}" if call.kind == "read" else call.subject}
        arguments |= {"sandbox_permissions": "require_escalated"} if call.escalated else {}
        request = {"type": "function_call", "name": "exec_command", "arguments": json.dumps(arguments)}
        output = f"Process exited with code {call.exit_code or 0}\nOutput:\n{call.output}"
    yield call.time, "response_item", {**request, "call_id": call.id}
    yield call.ended, "response_item", {"type": f"{request['type']}_output", "call_id": call.id, "output": output}


def _usage(calls: int) -> dict[str, int]:
    read, written = calls * (USAGE.input + USAGE.cache_read), calls * USAGE.output
    return {
        "input_tokens": read,
        "cached_input_tokens": calls * USAGE.cache_read,
        "output_tokens": written,
        "total_tokens": read + written,
    }
