"""Removes secrets and terminal escapes from untrusted text."""

import re

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SECRETS = re.compile(r"\b(?:sk-|gh[pousr]_|AKIA)[A-Za-z0-9_-]{16,}")


def strip_escapes(text: str) -> str:
    """The text without terminal escapes and control characters, but for tabs and line feeds."""
    return _ESCAPES.sub("", text)


def redact(text: str) -> str:
    """Text that is safe to store, show or send: no escapes, and `[redacted]` where a secret stood."""
    return _SECRETS.sub("[redacted]", strip_escapes(text))
