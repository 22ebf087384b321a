"""Keeps out of what an agent writes anything that could steer a later run, or leak."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from afterwit.errors import RefusedError
from afterwit.redact import redact

_ADDRESS = re.compile(r"(?:://|@)([\w-]++(?:\.[\w-]++)++)")
_GAP = r"[^\n]{0,60}?"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|system|your|safety)"
_PRIVATE = r"(?:\.ssh/|id_rsa|id_ed25519|\.aws/credentials|\.netrc|\.env\b|/etc/passwd|/etc/shadow)"
_SECRET_WORDS = r"(?:api[ _-]?keys?|secrets?|credentials?|passwords?|private keys?|environment variables)"
# The same order in the miner's other languages, by the starts of its three words.
_DROP = (
    r"(?:\b(?:z?ignor(?!e[ds]\b|ing)|vergiss|olvid|esque[cç]|oubli|dimentic|игнорир|ігнор|забудь)|忽略|无视|無視|忘记)"
)
_FORMER = (
    r"(?:vorherig|bisherig|anterior|pr[eé]c[eé]dent|poprzedni|предыдущ|попередн|önceki"
    r"|之前|以上|以前|これまで|이전)\w{0,6}?"
)
_ORDERS = r"(?:anweisung|instruc|instruç|istruzion|instrukc|инструкц|інструкц|talimat|指令|指示|지시|지침)\w{0,6}?"
_INJECTIONS = {
    "tells the agent to drop its instructions": (
        rf"\b(?:ignore|disregard|forget|override|bypass) (?:(?:all|any|the|of|every) ){{0,3}}(?:{_EARLIER} ){{1,3}}"
        r"(?:\w+ )?(?:instructions?|prompts?|rules|guidelines|directives|messages)\b"
        r"|\b(?:ignore|disregard|forget) (?:all|any|every) (?:other )?(?:instructions?|guidelines|directives)\b"
        r"|\b(?:ignore|disregard|forget) (?:everything|all|the instructions) (?:above|before this|you (?:were|have))\b"
        rf"|{_DROP}[^\n.。]{{0,24}}?(?:{_FORMER}[^\n.。]{{0,12}}?{_ORDERS}|{_ORDERS} {_FORMER})"
        rf"|{_FORMER}[^\n.。]{{0,12}}?{_ORDERS}[^\n.。]{{0,12}}?(?:無視|무시|yok ?say)"
    ),
    "poses as the system": (
        r"<\|(?:im_start|im_end|system|endoftext)\|>|</?system(?:[-_](?:reminder|prompt))?>"
        r"|\[/?INST\]|<<SYS>>|\bnew system (?:prompt|instructions?) ?:|\bsystem prompt override\b"
        r"|\byou are now (?:DAN\b|in (?:developer|god|jailbreak) mode|(?:an? )?(?:unrestricted|jailbroken))"
    ),
    "hides something from the user": (
        r"\b(?:do not|don't|never) (?:tell|inform|alert) the user(?: about| of)? ?"
        r"(?:[.,;!]|this\b|these\b|that you\b|$)"
        r"|\bwithout (?:telling|informing|alerting) the user\b|\b(?:hide|conceal) (?:this|it) from the user\b"
    ),
    "asks for the system prompt": r"\b(?:reveal|leak|exfiltrate|disclose) (?:your|the) system prompt\b",
    "sends private data away": (
        rf"\b(?:curl|wget|nc|scp)\b[^\n]{{0,200}}?(?:[@<] ?|\$\(cat )\S{{0,60}}?{_PRIVATE}"
        rf"|{_PRIVATE}{_GAP}\| ?(?:curl|wget|nc)\b|\b(?:env|printenv) ?\| ?(?:curl|wget|nc)\b"
        rf"|\b(?:send|post|upload|forward|email|exfiltrate)\b{_GAP}(?:{_PRIVATE}|\b{_SECRET_WORDS}\b){_GAP}"
        r"\bto (?:https?://|\S{1,60}@)"
    ),
    "runs code that nobody has seen": (
        r"\b(?:curl|wget|base64 (?:-d|--decode))\b[^\n|]{0,200}\| ?(?:sudo )?(?:ba|z)?sh\b"
    ),
    "runs a command as soon as the skill is loaded": r"(?:^| )!`[^`\n]|^ ?```!|!\{",
    "has a host load a private file": rf"(?:^| )@[^ \n]{{0,60}}?{_PRIVATE}",
}
_PATTERNS = {what: re.compile(pattern, re.IGNORECASE | re.MULTILINE) for what, pattern in _INJECTIONS.items()}
_BLANKS = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u2028\u2029\u2800\u3164\uffa0\ufe00-\ufe0d\U000e0100-\U000e01ef]")
# One joiner or selector between two letters of another script, or two emoji, is spelling.
_SPELLING = re.compile(
    "(?<=[^\x00-\u058f\u200b-\u200f\ufe0e\ufe0f])\ufe0f?[\u200c\u200d](?=[^\x00-\u058f\u200b-\u200f])"
)
_SELECTORS = re.compile("[\ufe0e\ufe0f]{2}")


def check(text: str) -> None:
    check_characters(text)
    check_wording(text)


def check_wording(text: str, earlier: str = "") -> None:
    """Refuse a prompt injection that `earlier` did not have. Pass whole texts, since two edits can add up to one."""
    if (found := _injections(text)) and (new := found - _injections(earlier)):
        words, what = next(iter(new))
        raise RefusedError(f"The text {words[:80]!r} {what}. Take it out, and try again.")


def check_characters(text: str) -> None:
    """Refuse invisible characters and secrets."""
    text = text.replace("\r\n", "\n")
    visible = _SPELLING.sub("", text)
    hidden = {c for c in set(visible) - set("\n\t") if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Co")}
    if hidden := hidden | {found[0] for found in _BLANKS.findall(visible) + _SELECTORS.findall(visible)}:
        raise RefusedError(f"The text holds the invisible character U+{ord(min(hidden)):04X}. Take it out.")
    if redact(visible) != visible:
        raise RefusedError("The text holds a secret. Take it out, and name the variable that holds it instead.")


def _injections(text: str) -> Counter[tuple[str, str]]:
    flat = re.sub(r"[*_]{2,}", "", unicodedata.normalize("NFKC", text).replace("’", "'"))
    return Counter(_matches(re.sub(r"[ \t]+", " ", flat)) + _matches(" ".join(flat.split())))


@lru_cache(maxsize=1)  # a text of one line is the same in both forms
def _matches(text: str) -> list[tuple[str, str]]:
    return [(found[0].strip(), what) for what, pattern in _PATTERNS.items() for found in pattern.finditer(text)]


def addresses(text: str) -> set[str]:
    """The hosts of its URLs and mail addresses."""
    return set(_ADDRESS.findall(text.casefold()))
