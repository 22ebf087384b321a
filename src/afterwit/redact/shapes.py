"""Secrets that are known by their own shape."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from afterwit.redact.patterns import Span, compiled

# Tokens that announce themselves: how each starts, and what follows.
_BODY = r"[A-Za-z0-9_-]{16,}"
_PLAIN = r"[A-Za-z0-9]{20,}[\w-]*"
_TOKENS = {
    **dict.fromkeys(("sk-", "xai-", "pplx-", "nvapi-", "glpat-", "glrt-", "gldt-", "glptt-", "GOCSPX-"), _BODY),
    **dict.fromkeys(("github_pat_", "dckr_pat_", "lin_api_", "lsv2_", "sb_secret_", "tskey-", "tvly-"), _BODY),
    **dict.fromkeys(("sq0atp-", "sq0csp-", "PMAK-", "NRAK-", "AIza", "pypi-Ag", "AGE-SECRET-KEY-", "glsa_"), _BODY),
    **dict.fromkeys(("hf_", "npm_", "gsk_", "r8_", "sbp_", "ntn_", "secret_", "rubygems_", "_v1_", "figd_"), _PLAIN),
    **dict.fromkeys(("pscale_tkn_", "pscale_pw_", "pul-", "sk_", "AKCp", "CFPAT-"), _PLAIN),
    **dict.fromkeys(("ya29.", "hvs.", "hvb.", "1//0", "ATATT", "sntrys_", "dp.pt.", "dp.st."), r"[\w.=+/-]{20,}"),
    **dict.fromkeys(("k_live_", "k_test_", "whsec_"), r"[A-Za-z0-9+/]{10,}=*"),
    **dict.fromkeys(("AKIA", "ASIA"), r"[A-Z0-9]{16,}"),
    **dict.fromkeys(("SK", "key-", "dapi"), r"[0-9a-f]{32}[\w-]*"),
    "afterwit_": r"[0-9a-f]{48}",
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
_KEY_START = r"-----BEGIN[A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINE = r"(?:\s|\\+[nr]|\d{1,6}(?:\t|→|: ))"
_KEY_BODY = rf"(?:{_KEY_LINE}*+(?:[-+]?[A-Za-z0-9+/=]{{16,}}+|[A-Z][A-Za-z-]{{2,20}}: [^\n\\]*+|…))*+"
_KEY_END = r"-----END[A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"
_KEY_CHARS = 16_000  # more than the longest key
_KEY_BODY_BACKWARDS = r"(?:\s|[nr]\\+)*+[A-Za-z0-9+/=]*+(?:(?:\s|\\)++[A-Za-z0-9+/=]{16,}+)*+"
_WORDS = r"[a-z]{1,15}(?:[-_][a-z]{1,15})+"  # a name that only starts like a token
_KEY = "PRIVATE KEY"
HINTS = (*_TOKENS, _KEY)


def find(text: str, hint: str) -> Iterable[Span]:
    if hint not in text:
        return ()
    return _keys(text) if hint == _KEY else _tokens(text, hint)


def _tokens(text: str, start: str) -> Iterator[Span]:
    for found in _token(start).finditer(text):
        if not compiled(_WORDS).fullmatch(found[1]):
            first = found.start()
            lead = compiled(r"[A-Za-z0-9]*\Z").search(text, max(0, first - 16), first) if start in _MID_WORD else None
            yield lead.start() if lead else first, found.end()


@cache
def _token(start: str) -> re.Pattern[str]:
    pattern = re.escape(start)
    if start not in _MID_WORD:  # it starts a word, or follows an escape such as `\n` or `%3D`
        pattern += rf"(?:(?<![A-Za-z0-9]{pattern})|(?<=\\[nt]{pattern})|(?<=%\w\w{pattern}))"
    return re.compile(f"{pattern}({_TOKENS[start]})")


def _keys(text: str) -> Iterator[Span]:
    """Private keys, also where a cut took away their first or last line."""
    start, position = -1, 0
    for edge in compiled(f"({_KEY_START}){_KEY_BODY}|{_KEY_END}").finditer(text):
        before = text[max(position, edge.start() - _KEY_CHARS) : edge.start()]
        if edge[1]:
            yield edge.span()
        elif start >= 0 and len(before) < _KEY_CHARS:
            yield start, edge.end()
        else:
            body = compiled(_KEY_BODY_BACKWARDS).match(before[::-1])
            yield edge.start() - (body.end() if body else 0), edge.end()
        start, position = edge.start() if edge[1] else -1, edge.end()
