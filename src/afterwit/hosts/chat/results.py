"""Tells how a call ended where no host's convention says so."""

import re
from typing import Any

import msgspec

from afterwit.hosts.parsing.decoding import text_of, value
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.session import Call

_CODE_FIELDS = ("exit_code", "exitCode", "returncode", "return_code", "exit_status")
_TEXT_FIELDS = ("output", "stdout", "stderr", "error", "message")
_EXIT_CODE = re.compile(
    r"(?im)(?:^|[\[(<])(?:(?:the )?(?:command|process) (?:exited|finished|failed|completed) with "
    r"|error: |exited with )?"
    r"(?:exit[ _]?(?:code|status)|return[ _]?code|(?<=with )(?:code|status)|exit)[:=> ]{1,3}(-?\d{1,10})\b"
)
_ERROR = re.compile(
    r"(?i)\s{0,9}(?:\[?(?:tool )?error\]?(?::| executing| calling| invoking)|traceback \(most|an error occurred"
    r"|exception:|failed to |fatal:|\w{1,40}(?:error|exception)(?::|\())"
)
EDGE_CHARS = 200  # an exit code stands at the start or the end of an output


def finish(recorder: Recorder, call: Call, content: Any, is_error: bool, time: float, extra: Any = None) -> None:
    output = text_of(content) or ("" if not content else msgspec.json.encode(content).decode())
    fields = content if isinstance(content, dict) else value(output) if output.startswith("{") else None
    fields = fields if isinstance(fields, dict) else {}
    told = {**fields, **(extra if isinstance(extra, dict) else {})}
    exit_code = next((told[name] for name in _CODE_FIELDS if type(told.get(name)) is int), None)
    if exit_code is not None:
        output = "\n".join(filter(None, (text_of(fields.get(name)) for name in _TEXT_FIELDS))) or output
    elif call.kind == "shell" and (code := _EXIT_CODE.search(f"{output[-EDGE_CHARS:]}\n{output[:EDGE_CHARS]}")):
        exit_code = int(code[1])
    failed = (
        is_error
        or bool(told.get("error") or told.get("is_error") or told.get("isError"))
        or False in (told.get("ok"), told.get("success"))
        or told.get("status") in ("error", "failed")
        or bool(_ERROR.match(output))
    )
    if failed and exit_code is None:
        output = text_of(fields.get("error")) or output
    unsure = call.kind == "shell" and not failed
    recorder.finish(call, output, "failed" if failed else "unknown" if unsure else "ok", time, exit_code)
