"""A scripted model on loopback, for running real coding agents with no account.

Speaks Anthropic Messages, OpenAI Chat Completions, OpenAI Responses and Gemini.
A script is a JSON list of {"when": substring of a user message, "steps": [...]}.
The newest matching user message picks the entry; the number of tool results
after that message picks the step. A step is one of:
  {"say": text}   {"shell": command}   {"subagent": prompt}   {"tool": name, "args": {...}}
The last step repeats. With "until": text, it repeats slowly, and the turn ends once a request holds that text.
An entry answers a request that offers no tools only if it has "without_tools": true.
Every request is appended to the log as one JSON line: {"path", "body"}.
"""

import itertools
import json
import signal
import socket
import struct
import sys
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8811  # always free: the lab has a network of its own
TOKENS_IN, TOKENS_CACHED, TOKENS_OUT = 1200, 200, 40  # TOKENS_IN includes the cached ones
SHELL_TOOLS = ("Bash", "bash", "shell", "exec_command", "shell_command", "run_shell_command")
AGENT_TOOLS = ("Agent", "Task", "task", "subagent", "spawn_agent", "invoke_agent")


def new_id(prefix):
    return prefix + uuid.uuid4().hex[:20]


def history(body):
    """Flatten any dialect's conversation into ("user", text) and ("result", "") items."""
    items = body.get("messages") or body.get("input") or body.get("contents") or []
    for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
        if item.get("role") == "tool" or item.get("type", "").endswith("_call_output"):
            yield "result", ""
        elif item.get("role") == "user" or item.get("type") == "agent_message":
            parts = item.get("content") or item.get("parts") or []
            for part in [{"text": parts}] if isinstance(parts, str) else parts:
                if part.get("type") == "tool_result" or "functionResponse" in part:
                    yield "result", ""
                else:
                    yield "user", part.get("text") or part.get("encrypted_content") or ""


def offered_tools(body):
    """Map each offered tool's name to (its JSON schema, its namespace or None)."""
    found, entries = {}, list(body.get("tools") or [])
    if isinstance(body.get("input"), list):  # Codex lists tools inside the conversation
        entries += [tool for item in body["input"] for tool in item.get("tools", [])]
    for entry in entries:
        space = entry.get("name") if entry.get("type") == "namespace" else None
        for tool in entry.get("functionDeclarations") or entry.get("tools") or [entry.get("function", entry)]:
            keys = ("input_schema", "parameters", "parametersJsonSchema")
            found[tool.get("name")] = next((tool[k] for k in keys if k in tool), {}), space
    return found


def tool_call(step, tools):
    """Turn a host-neutral step into a call of whichever tool this host offers."""
    if "tool" in step:
        name, args = step["tool"], step.get("args", {})
    elif "shell" in step and "exec" in tools:  # Codex code mode: the argument is JavaScript
        name, args = "exec", f"text(await tools.exec_command({{cmd: {json.dumps(step['shell'])}}}));"
    else:
        if "shell" in step:
            names, values = SHELL_TOOLS, dict.fromkeys(("command", "cmd"), step["shell"])
            values["description"] = "Run " + step["shell"]
        else:
            names, values = AGENT_TOOLS, dict.fromkeys(("prompt", "message"), step["subagent"])
            values.update(description="Check the tests", task_name="check_tests", run_in_background=False)
            values.update(dict.fromkeys(("subagent_type", "agent", "agent_name"), step.get("agent", "tester")))
        name = next((n for n in names if n in tools), None)
        if name is None:
            return None
        args = {k: v for k, v in values.items() if k in tools[name][0].get("properties", {})}
    return {"name": name, "args": args, "space": tools.get(name, ({}, None))[1]}


def decide(body, script):
    """Return (text, call); exactly one of the two is set."""
    tools, results = offered_tools(body), 0
    for kind, text in reversed(list(history(body))):
        results += kind == "result"
        entry = next((e for e in script if kind == "user" and e["when"] in text), None)
        if entry and (tools or entry.get("without_tools")):
            step = entry["steps"][min(results, len(entry["steps"]) - 1)]
            if "until" in step:
                if step["until"] in json.dumps(body):
                    return "Done.", None
                time.sleep(0.5 * bool(results))
            call = None if "say" in step else tool_call(step, tools)
            return (None, call) if call else (step.get("say", "No suitable tool was offered."), None)
    return "Run the project tests", None  # titles, summaries and other side requests


def anthropic(body, text, call):
    usage = {
        "input_tokens": TOKENS_IN - TOKENS_CACHED,
        "cache_read_input_tokens": TOKENS_CACHED,
        "cache_creation_input_tokens": 0,
        "output_tokens": TOKENS_OUT,
    }
    if call:
        block = {"type": "tool_use", "id": new_id("toolu_"), "name": call["name"], "input": call["args"]}
        empty, delta = {**block, "input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(call["args"])}
    else:
        block = {"type": "text", "text": text}
        empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": text}
    stop = "tool_use" if call else "end_turn"
    whole = {
        "id": new_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": body.get("model"),
        "content": [block],
        "stop_reason": stop,
        "stop_sequence": None,
        "usage": usage,
    }
    return whole, [
        {"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop, "stop_sequence": None}, "usage": usage},
        {"type": "message_stop"},
    ]


def chat(body, text, call):
    message = {"role": "assistant", "content": text}
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["args"])}
        message["tool_calls"] = [{"index": 0, "id": new_id("call_"), "type": "function", "function": function}]
    usage = {
        "prompt_tokens": TOKENS_IN,
        "completion_tokens": TOKENS_OUT,
        "total_tokens": TOKENS_IN + TOKENS_OUT,
        "prompt_tokens_details": {"cached_tokens": TOKENS_CACHED},
    }
    head = {"id": new_id("chatcmpl-"), "object": "chat.completion.chunk", "created": 0, "model": body.get("model")}
    end = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
    return {**head, "object": "chat.completion", "choices": [{**end, "message": message}], "usage": usage}, [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "choices": [{**end, "delta": {}}], "usage": usage},
        "[DONE]",
    ]


def responses(body, text, call):
    if call:
        item = {"id": new_id("fc_"), "call_id": new_id("call_"), "name": call["name"]}
        if isinstance(call["args"], str):
            item.update(type="custom_tool_call", input=call["args"])
        else:
            item.update(type="function_call", arguments=json.dumps(call["args"]))
        item.update({"namespace": call["space"]} if call["space"] else {})
    else:
        item = {
            "type": "message",
            "id": new_id("msg_"),
            "role": "assistant",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        }
    usage = {
        "input_tokens": TOKENS_IN,
        "input_tokens_details": {"cached_tokens": TOKENS_CACHED},
        "output_tokens": TOKENS_OUT,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": TOKENS_IN + TOKENS_OUT,
    }
    whole = {
        "id": new_id("resp_"),
        "object": "response",
        "status": "completed",
        "model": body.get("model"),
        "output": [item],
        "usage": usage,
    }
    return whole, [
        {"type": "response.created", "response": {"id": whole["id"]}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def gemini(body, text, call):
    part = {"functionCall": {"name": call["name"], "args": call["args"]}} if call else {"text": text}
    whole = {
        "candidates": [{"index": 0, "finishReason": "STOP", "content": {"role": "model", "parts": [part]}}],
        "usageMetadata": {
            "promptTokenCount": TOKENS_IN,
            "cachedContentTokenCount": TOKENS_CACHED,
            "candidatesTokenCount": TOKENS_OUT,
            "totalTokenCount": TOKENS_IN + TOKENS_OUT,
        },
    }
    return whole, [whole]


DIALECTS = {
    "/messages": anthropic,
    "/chat/completions": chat,
    "/responses": responses,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def reply(self, status, payload, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(payload.encode())))
        self.end_headers()
        self.wfile.write(payload.encode())

    def read_body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        sizes = itertools.takewhile(bool, (int(self.rfile.readline(), 16) for _ in itertools.count()))
        return b"".join(self.rfile.read(size + 2)[:-2] for size in sizes)

    def handle_any(self):
        body, path = json.loads(self.read_body() or "{}"), self.path.split("?")[0]
        with self.server.log.open("ab", buffering=0) as log:
            log.write(json.dumps({"path": f"{self.command} {self.path}", "body": body}).encode() + b"\n")
        if path.endswith(("/count_tokens", ":countTokens")):
            return self.reply(200, json.dumps({"input_tokens": TOKENS_IN, "totalTokens": TOKENS_IN}))
        dialect = next((f for end, f in DIALECTS.items() if path.endswith(end)), None)
        if dialect is None or self.command != "POST":
            return self.reply(404, "{}")
        whole, events = dialect(body, *decide(body, json.loads(self.server.script.read_bytes())))
        if not (body.get("stream") or path.endswith(":streamGenerateContent")):
            return self.reply(200, json.dumps(whole))
        lines = []
        for event in events:
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            lines.append(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n")
        return self.reply(200, "".join(lines), "text/event-stream")

    do_GET = do_HEAD = do_POST = handle_any


def raise_loopback():
    """A new network has its loopback down. This is `ip link set lo up`, for machines that have no `ip`."""
    import fcntl  # Windows has none, and every test imports this module

    set_flags, up = 0x8914, 1  # SIOCSIFFLAGS, IFF_UP
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))


if __name__ == "__main__":
    raise_loopback()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # as the lab's first process, it inherits every orphan
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    server.script, server.log = map(Path, sys.argv[1:])
    print("ready", flush=True)
    server.serve_forever()
