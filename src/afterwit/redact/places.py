"""Secrets that are known by their place in an address, a command or a file."""

from collections.abc import Iterator

from afterwit.redact.patterns import Span, compiled
from afterwit.redact.values import is_stand_in

_WORD = r"""["']?([^\s"']+)"""
_ARGUMENT_CHARS = 300  # how far after a program's name its password is looked for
_ARGUMENTS = {
    "curl": r"""[ \t](?:(?:-u|--user|--proxy-user)[ =]?["']?[^\s:"']{0,99}:|(?:-b|--cookie) ["']?[\w.-]{1,99}=)"""
    + _WORD,
    **dict.fromkeys(("mysql", "mariadb"), rf"[ \t]-p{_WORD}"),
    **dict.fromkeys((" login ", "mongo"), rf"[ \t]-p {_WORD}"),
    **dict.fromkeys(("sqlcmd", "zip "), rf"(?<=[ \t])-P {_WORD}"),
    "sshpass": rf"[ \t]-p ?{_WORD}",
    "redis-cli": rf"[ \t]-a {_WORD}",
    "openssl enc": rf"[ \t]-k {_WORD}",
    "ldap": rf"[ \t]-w {_WORD}",
    "smbclient": rf"[ \t]-U ?[^\s%]{{1,99}}%{_WORD}",
    "secret set": rf"[ \t](?:-b|--body)[ =]{_WORD}",
}
_NAMED_SECRET = r"(?i:password|secret|token|api_?key)"
_GAP = r"(?:\s|\\[nrt]){1,40}+"  # also as JSON spells it
# By a hint that a plain search finds. The last group that matched is the secret.
_PLACES = {
    **{
        program: rf"{program}(?:(?!{program})[^\n|;&]|(?<=\\)\n){{0,{_ARGUMENT_CHARS}}}?{argument}"
        for program, argument in _ARGUMENTS.items()
    },
    "@": r"://(?:[^\s:/@]{0,200}+:(?!\d{1,5}/)([^\s'`\x22]{1,100}|[^\s/]{1,500})|([\w-]{20,200}+))@",
    "@tcp(": r":([^\s:]{1,100})@tcp\(",
    "hook": r"(?:hooks\.slack\.com/\w{1,20}|discord(?:app)?\.com/api/webhooks|office\.com/webhookb2)/([\w/@-]{10,})",
    "code=": r"[?&]code=([\w.~%/-]{20,})",
    "sig=": r"[?&;]sig=([\w%+/=-]{12,})",
    "echo ": r"""echo (?:-n )?["']?([^\s"']{1,500}+)["']? ?\| ?"""
    r"""(?:sudo -S|[^\n|]{0,99}--(?:password-stdin|with-token))""",
    "htpasswd -": rf"htpasswd -\w{{0,5}}b\w{{0,5}} (?:\S{{1,200}}+ ){{1,2}}{_WORD}",
    "vault login": r"vault login (?!-)([\w.-]{12,})",
    "IDENTIFIED BY": r"IDENTIFIED BY '([^'\n]+)",
    "auth=(": r"""auth=\([^\n,]{1,99}, ?["']([^\n"']+)""",
    "define(": rf"""define\( ?["']\w{{0,40}}{_NAMED_SECRET}["'], ?["']([^\n"']+)""",
    "value": rf"""(?:name|key)"?[:=] ?"?[\w.-]{{0,40}}{_NAMED_SECRET}"?,?{_GAP}"?value"?[:=] ?{_WORD}""",
    '","value': rf"""{_NAMED_SECRET}","value":"([^\n"]+)""",
    "Private-Lines": r"Private-Lines: \d{1,3}((?:(?:\s|\\n){1,2}[A-Za-z0-9+/=]{16,}+)++)",
}
HINTS = tuple(_PLACES)


def find(text: str, hint: str) -> Iterator[Span]:
    for found in compiled(_PLACES[hint]).finditer(text) if hint in text else ():
        secret = found[group := found.lastindex or 0]
        if not is_stand_in(secret) and not compiled(r"\d+:\d+").fullmatch(secret):  # a port that is published
            yield found.span(group)
