"""Removes secrets and terminal escapes from untrusted text.

Every pattern starts with a literal or is tried only where a cheap search found a hint, and none can run far and then
fail, so the time taken is linear on any text. They are compiled on first use: most text needs few of them.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

MARK = "[redacted]"
Span = tuple[int, int]

_ESCAPES = (
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,8}[@-~]"  # colours and cursor movements
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90-\x9f\n]{0,4096}+(?:\x07|\x1b\\|\x9c)"  # titles, links
    r"|\x1b[ -/]{0,8}[0-~]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ud800-\udfff\ufeff"
    r"\U000e0000-\U000e007f]"  # controls, and characters that reorder text or hide it
)

# Tokens that announce themselves: how each starts, and what follows.
_BODY = r"[A-Za-z0-9_-]{16,}"
_PLAIN = r"[A-Za-z0-9]{20,}[\w-]*"
_TOKENS = {
    **dict.fromkeys(("sk-", "xai-", "pplx-", "nvapi-", "glpat-", "glrt-", "gldt-", "glptt-", "GOCSPX-"), _BODY),
    **dict.fromkeys(("github_pat_", "dckr_pat_", "lin_api_", "lsv2_", "sb_secret_", "tskey-", "tvly-"), _BODY),
    **dict.fromkeys(("sq0atp-", "sq0csp-", "PMAK-", "NRAK-", "AIza", "pypi-Ag", "AGE-SECRET-KEY-", "glsa_"), _BODY),
    **dict.fromkeys(("hf_", "npm_", "gsk_", "r8_", "sbp_", "ntn_", "secret_", "rubygems_", "_v1_", "figd_"), _PLAIN),
    **dict.fromkeys(("ya29.", "hvs.", "hvb.", "1//0", "ATATT", "sntrys_", "dp.pt.", "dp.st."), r"[\w.=+/-]{20,}"),
    **dict.fromkeys(("k_live_", "k_test_", "whsec_"), r"[A-Za-z0-9+/]{10,}=*"),
    **dict.fromkeys(("AKIA", "ASIA"), r"[A-Z0-9]{16,}"),
    **dict.fromkeys(("SK", "key-", "dapi"), r"[0-9a-f]{32}[\w-]*"),
    "gh": r"[pousr]_[A-Za-z0-9_]{16,}",
    "shp": r"(?:at|ca|pa|ss)_[0-9a-fA-F]{20,}",
    "xox": r"[a-z][-.][\w.-]{10,}",
    "xapp-": r"\d-[\w-]{10,}",
    "SG.": r"[\w-]{16,64}\.[\w-]{16,}",
    "eyJ": r"[\w-]{8,}+(?:\.[\w-]*+){0,4}",  # a JSON Web Token, or JSON in base 64
    ":AA": r"[\w-]{30,}",
    ".atlasv1.": _BODY,
}
_MID_WORD = ("k_live_", "k_test_", "_v1_", ":AA", ".atlasv1.")  # these follow a few characters of the token
_WEBHOOK = r"(?:hooks\.slack\.com/\w{1,20}|discord(?:app)?\.com/api/webhooks|office\.com/webhookb2)/([\w/@-]{10,})"

# Names that say that their value is a secret.
_NAME_HINTS = ("key", "token", "secret", "pass", "pwd", "auth", "credential", "cookie", "sig", "_pat", "_pw", "bearer ")
_STRONG = r"pass(?:word|wd|phrase)|(?<=[_-])pass|_pw|(?<=\w)pwd|secret|(?:api|access|private|secret|account)[_ -]?key"
_WEAK = r"token|key|auth|credentials?|sig(?:nature)?|_pat|pass|pwd"
_VALUE = r"""\\?"(?:[^"\\\n]|\\[^"\n])*+|'[^'\n]*+|`[^`\n]*+|[^\s"'`]++"""
_ASSIGNMENT = (
    rf"(?i)(?:({_STRONG})|{_WEAK})(?:s|[_-]?(?:key(?:_base)?|data|value|hash|\d{{1,2}}|prod|dev|b64|base64))?"
    r"""(\\?["'`\]]{0,2}[ \t]{0,40}(?::=|=>|:(?!:)|=(?!=))[ \t]{0,40}|>|[ \t]{1,9}(?:(?:is|was):? |to )?)"""
)
_HEADER = (
    r"""(?i)authorization\\?["']?[ \t]{0,9}[:=][ \t]{0,9}\\?["']?(?:[a-z][\w-]{1,20} )?([\w+/=.~:-]{6,})"""
    r"""|bearer ([\w+/=.~-]{12,})|cookie["']?: ?["']?([\w.-]{1,99}=[^\n"']{6,})"""
)
_REFERENCE = (
    r"[$%<{(\[*…-]|\.\.\.|[~.]{0,2}/\w+[/.]|(?:os|process|self|this|env|secrets|config|settings|var)\.|\w+[(\[]"
)
_WORDS = frozenset(
    "true false null none nil yes no on off str string int bool bytes any required optional undefined empty "
    "redacted password secret token".split()
)
_ARGUMENTS = {
    "curl": r"""[ \t](?:-u|--user|--proxy-user)[ =]?["']?[^\s:"']{0,99}:([^\s"']+)""",
    **dict.fromkeys(("mysql", "mariadb"), r"""[ \t]-p["']?([^\s"']+)"""),
    **dict.fromkeys(("sshpass", " login ", "mongo"), r"""[ \t]-p ["']?([^\s"']+)"""),
    "redis-cli": r"""[ \t]-a ["']?([^\s"']+)""",
    "sqlcmd": r"""[ \t]-P ["']?([^\s"']+)""",
    "IDENTIFIED BY": r" '([^'\n]+)",
}
_ARGUMENT_CHARS = 300  # how far after a program's name its password is looked for
_URL_LOGIN = r"://(?:[^\s:/@]{0,200}+:(?!\d{1,5}/)([^\s/]{1,500}|[^\s@:]{1,100})|([\w-]{20,200}+))@"
_KEY_START = r"-----BEGIN[A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINE = r"(?:\s|\\+[nr]|\d{1,6}(?:\t|→|: ))"
_KEY_BODY = rf"(?:{_KEY_LINE}*+(?:[-+]?[A-Za-z0-9+/=]{{16,}}+|[A-Z][A-Za-z-]{{2,20}}: [^\n\\]*+|…))*+"
_KEY_END = r"-----END[A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"
_KEY_CHARS = 16_000  # more than the longest key
MIN_SECRET_CHARS = 6  # shorter text cannot hold a name and a value

_compiled: Callable[[str], re.Pattern[str]] = cache(re.compile)


def strip_escapes(text: str) -> str:
    """The text without terminal escapes and control characters, but for tabs and line feeds."""
    if text.isprintable() or text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return _compiled(_ESCAPES).sub("", text)


def redact(text: str) -> str:
    """Text that is safe to store, show or send: no escapes, and `[redacted]` where a secret stood."""
    text = strip_escapes(text)
    if len(text) < MIN_SECRET_CHARS:
        return text
    kept, position = [], 0
    for start, end in sorted((*_tokens(text), *_named(text), *_in_addresses(text), *_arguments(text), *_keys(text))):
        if start >= position:
            kept += text[position:start], MARK
        position = max(position, end)
    return "".join((*kept, text[position:])) if kept else text


def _tokens(text: str) -> Iterator[Span]:
    if not _compiled(r"[\w.:=+/-]{17}").search(text):
        return
    for start in [start for start in _TOKENS if start in text]:
        pattern = re.escape(start)
        if start not in _MID_WORD:  # but it may follow an escape such as `\n` or `%3D`
            pattern += rf"(?:(?<![A-Za-z0-9]{pattern})|(?<=\\[nt]{pattern})|(?<=%\w\w{pattern}))"
        for found in _compiled(f"{pattern}({_TOKENS[start]})").finditer(text):
            if not _compiled(r"[a-z]{1,15}(?:[-_][a-z]{1,15})+").fullmatch(found[1]):  # a name made of words
                before = _compiled(r"[A-Za-z0-9]*\Z").search(text, max(0, found.start() - 16), found.start())
                yield before.start() if before and start in _MID_WORD else found.start(), found.end()


def _named(text: str) -> Iterator[Span]:
    lower = text.lower() if text.isascii() else text.encode("ascii", "replace").decode().lower()
    for hint in [hint for hint in _NAME_HINTS if hint in lower]:
        at = lower.find(hint)
        while at >= 0:
            span = _after_name(text, lower, at, hint)
            if span:
                yield span
            at = lower.find(hint, span[1] if span else at + len(hint))


def _after_name(text: str, lower: str, at: int, hint: str) -> Span | None:
    if hint in ("auth", "bearer ", "cookie") and (header := _compiled(_HEADER).match(text, at)):
        secret = header[header.lastindex or 0]
        is_prose = secret.isalpha() and (secret.islower() or secret.istitle()) and len(secret) < 20
        return None if is_prose else header.span(header.lastindex or 0)
    if hint == "key" and (
        kind := _compiled(r"(?:api|access|private|account)[_ -]?\Z").search(lower, max(0, at - 8), at)
    ):
        at = kind.start()
    name = _compiled(_ASSIGNMENT).match(text, at)
    if not name or not (found := _compiled(_VALUE).match(text, name.end(), name.end() + _KEY_CHARS)):
        return None
    word = _compiled(r"[\w.-]*\Z").search(text, max(0, at - 40), at)
    opening = word.start() if word else at
    start = found.start() + len(found[0]) - len(found[0].lstrip("\\\"'`"))
    is_quoted, joint, value = start > found.start(), name[2].strip(), text[start : found.end()]
    label = text[opening : name.start(2)]
    is_variable = joint == "=" == name[2] and label.isupper()
    if not is_quoted and not is_variable:
        value = _compiled(r"[^&;<]*" if joint == ">" or text[opening - 1 : opening] in "?&;" else r"[^;]*").findall(
            value
        )[0]
        value = value.rstrip(",.)]}\\")
    is_flag = label.startswith("-") and joint in ("", "=")
    if joint == ">" and text[opening - 1 : opening] != "<":
        return None
    is_told = is_flag or joint[-1:] in ("=", ":", ">")
    is_strong = bool(name[1]) or (is_variable and "_" in label and not label.endswith(("PWD", "SIG", "KEY", "AUTH")))
    is_literal = is_quoted or is_variable or is_flag or joint == ">"
    if label in ("PWD", "OLDPWD") or not _is_secret(value, is_strong, is_literal and is_told, is_told):
        return None
    if not is_strong and label.lower() in ("key", "keys", "sig", "signature", "pass", "auth") and not _is_random(value):
        return None
    return start, start + len(value)


def _is_secret(value: str, is_strong: bool, is_literal: bool, is_told: bool) -> bool:
    """Judge a value by how plainly its name calls it a secret, and how plainly it is a value at all."""
    if len(value) < 3 or value.lower() in _WORDS or _is_reference(value):
        return False
    if is_strong and is_literal:
        return True
    if " " in value or (value.replace(".", "").replace("_", "").replace("-", "").isalpha() and not _is_random(value)):
        return is_strong and is_told and len(value) >= 8 and value.replace("-", "").isalpha() and value.islower()
    has_digit = any(map(str.isdigit, value[:200]))
    if is_strong:
        return len(value) >= 6 and (has_digit or bool(_compiled(r"[!@#$%^&*]").search(value)))
    return (is_told and has_digit and len(value) >= 8 and not value.isdigit()) or _is_random(value)


def _is_reference(value: str) -> bool:
    """Whether it only stands for a secret: a variable, a call, a path or a placeholder."""
    if value.startswith("$"):
        return bool(_compiled(r"\$(?:[{(]|[A-Z_][A-Z0-9_]*\b|[a-z_]+\b|\d\Z)").match(value))
    if value[0] in "-%*({[<":
        return bool(
            _compiled(r"-+[a-z-]*\Z|%\w+%|%[sqv(]|\*\*|\*[\w.]+\Z|\{[{\w\"]|[<\[(][\w .|:/\"'-]*+[>\])]?").fullmatch(
                value
            )
            or value.startswith(("{{", "**", "%(", MARK[:-1], '{"'))
        )
    return bool(_compiled(_REFERENCE).match(value))


def _is_random(value: str) -> bool:
    """Whether it looks generated: a long run that keeps changing between letters, capitals and digits."""
    if not (run := _compiled(r"[A-Za-z0-9+/=]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}").search(value, 0, 200)):
        return False
    pieces = _compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall(run[0])
    return len(pieces) * 3.5 > len(run[0])


def _in_addresses(text: str) -> Iterator[Span]:
    if "://" in text and "@" in text:
        for found in _compiled(_URL_LOGIN).finditer(text):
            if not _is_reference(found[found.lastindex or 0]):
                yield found.span(found.lastindex or 0)
    if "hook" in text:
        yield from (found.span(1) for found in _compiled(_WEBHOOK).finditer(text))


def _arguments(text: str) -> Iterator[Span]:
    for program in [program for program in _ARGUMENTS if program in text]:
        for found in _compiled(
            rf"{program}(?:[^\n|;&]|(?<=\\)\n){{0,{_ARGUMENT_CHARS}}}?{_ARGUMENTS[program]}"
        ).finditer(text):
            if not _is_reference(found[1]) and not _compiled(r"\d+:\d+").fullmatch(found[1]):
                yield found.span(1)


def _keys(text: str) -> Iterator[Span]:
    """Private keys, also where a cut took away their first or last line."""
    if "PRIVATE KEY" not in text:
        return
    position = 0
    for edge in _compiled(f"({_KEY_START}){_KEY_BODY}|{_KEY_END}").finditer(text):
        before = text[max(position, edge.start() - _KEY_CHARS) : edge.start()]
        if edge[1]:
            yield edge.span()
        elif position and len(before) < _KEY_CHARS:
            yield position - 1, edge.end()
        else:
            body = _compiled(r"(?:\s|[nr]\\+)*+[A-Za-z0-9+/=]*+(?:(?:\s|\\)++[A-Za-z0-9+/=]{16,}+)*+").findall(
                before[::-1]
            )[0]
            yield edge.start() - len(body), edge.end()
        position = edge.end()
