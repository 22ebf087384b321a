"""Secrets that are known by what stands before them: a variable, field, header, flag or word."""

import re
from collections.abc import Iterator

from afterwit.redact.patterns import Span, compiled, lowered
from afterwit.redact.values import JUDGED_CHARS, is_mixed, is_random, is_stand_in

HINTS = ("key", "token", "secret", "pass", "pw", "auth", "credential", "cookie", "sig", "_pat", "bearer", "salt")
_HEADER = (
    r"""(?i)authorization\\?["']?[ \t]{0,9}[:=][ \t]{0,9}\\?["']?(?:[a-z][\w-]{1,20} )?([\w+/=.~:-]{6,})"""
    r"""|bearer ([\w+/=.~-]{12,})|cookie["']?: ?["']?([\w.-]{1,99}=[^\n"']{6,})"""
)
_ASSIGNMENT = (
    r"(?i)(?P<name>pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|auth|credential|sig(?:nature)?|_pat|bearer|salt)"
    r"(?P<plural>s)?(?:[_-]?(?:key(?:_base)?|data|value|string|hash|\d{1,2}|prod|dev|live|b64|base64))?"
    r"""\\?["'`\]*]{0,2}(?:[ \t]{0,40}(?P<sign>:=|=>|:(?!:)(?:\*\*(?= ))?|=(?!=)|%3D)[ \t]{0,40}|(?P<tag>>)"""
    r"|[ \t]{1,9}(?:(?:for (?:\S{1,40} ){1,3}?)?(?:is|was|to):? |\| )?)"
)
_VALUE = (
    r"""\\?"(?P<double>(?![\s+,)])(?:[^"\\\n]|\\[^"\n])++)|'(?P<single>(?![\s+,)])[^'\n]++)"""
    r"""|`?(?P<bare>(?:[^\s"'`\\]|\\[^nrt"\s]){1,200}+)"""
)
_OF_A_VARIABLE = r"""=(?<=[A-Z][A-Z0-9]=)["']?([A-Za-z0-9]{20,}+)(?![\w/.+-])"""
_BARE_REST = r"""(?:[^\s"'`\\]|\\[^nrt"\s])*+"""
# Whatever such a name is given is a secret. Other names, such as `key`, need a value that looks generated.
_CERTAIN = (
    r"(?i)pass(?:word|wd|phrase|code)|_pass\b|_pw\b|[a-z_]pwd\b|secret(?!s)"
    r"|(?:api|access|private|account|signing|encryption|master|license)[_ -]?key(?!s)|--token\b"
    r"|(?-i:(?:\bTOKEN|_TOKEN|_PAT|_CREDENTIALS?)\b)"
)
_LIKELY = ("token", "pass", "pwd", "pw")  # for these, letters mixed with digits are enough
_FOLDERS = ("PWD", "OLDPWD")
NAME_CHARS = 40


def find(text: str, hint: str) -> Iterator[Span]:
    lower, end = lowered(text), 0
    while (at := lower.find(hint, end)) >= 0:
        span = _header(text, at) if hint in ("auth", "bearer", "cookie") else None
        if span := span or _assigned(text, at):
            yield span
        end = span[1] if span else at + len(hint)


def generated(text: str) -> Iterator[Span]:
    """A variable of any name may hold a key. One in a single case, such as a commit's hash, is taken for none."""
    for found in compiled(_OF_A_VARIABLE).finditer(text):
        if not (found[1].islower() or found[1].isupper()) and is_mixed(found[1]) and is_random(found[1]):
            yield found.span(1)


def _header(text: str, at: int) -> Span | None:
    if not (header := compiled(_HEADER).match(text, at)):
        return None
    group = header.lastindex or 0
    is_prose = compiled(r"[A-Za-z][a-z-]{1,18}\.?").fullmatch(header[group])
    return None if is_prose else header.span(group)


def _assigned(text: str, at: int) -> Span | None:
    if not (name := compiled(_ASSIGNMENT).match(text, at)) or not (found := compiled(_VALUE).match(text, name.end())):
        return None
    before = text[max(0, at - NAME_CHARS) : at]
    lead = before.rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")
    label = before[len(lead) :] + compiled(r"[\w-]*").findall(name[0])[0]
    is_verdict = label == "PASS" and name["sign"] != "="  # of a test
    if label in _FOLDERS or is_verdict or (name["tag"] and not lead.endswith("<")):
        return None
    start, end = found.span(found.lastgroup or 0)
    value = text[start:end]
    if is_bare := found.lastgroup == "bare":
        stop = "<" if name["tag"] else "&;" if lead.endswith(("?", "&", ";")) else "" if label.isupper() else ";"
        value = re.split(f"[{stop}\n]", value)[0].rstrip("" if label.isupper() else ",.)]}")
    # Code and prose say `password = other_name` too. A quote, a flag, a tag or a shell's `NAME=value` is plainly data.
    is_flag = label.startswith("-") and not name["sign"]
    is_data = bool((name["sign"] and (not is_bare or name[0].endswith("="))) or name["tag"] or is_flag)
    ends_line = text[start + len(value) : start + len(value) + 1] in ("", "\n") and name["sign"] == ":"
    is_certain = bool(compiled(_CERTAIN).search(lead[-4:] + label if label.lower() == "key" else label))
    if is_stand_in(value) or not _is_secret(value, name, is_certain, is_data, ends_line):
        return None
    if is_bare and len(value) > JUDGED_CHARS - 10 and (rest := compiled(_BARE_REST).match(text, end)):
        return start, rest.end()
    return start, start + len(value)


def _is_secret(value: str, name: re.Match[str], is_certain: bool, is_data: bool, ends_line: bool) -> bool:
    if is_certain:
        is_yaml = ends_line and len(value) >= 6 and value.replace("-", "").isalpha() and value.islower()
        return is_data or is_yaml or is_mixed(value) or is_random(value)
    is_token = name["name"].lower() in _LIKELY and not name["plural"] and (name["sign"] or is_data)
    return is_random(value) or bool(is_token and len(value) >= 8 and is_mixed(value))
