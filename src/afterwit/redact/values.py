"""Tells a secret from what only stands in its place."""

from afterwit.redact.patterns import compiled

JUDGED_CHARS = 200  # the start of a value says enough
RANDOM_PIECE_CHARS = 3.5  # words in a name average more than this; runs of one case in a generated value, less
_WORDS = frozenset(
    "true false null none nil yes off str string int bool bytes any required optional undefined empty redacted "
    "disabled enabled password secret token".split()
)
_REFERENCE = (
    r"\$(?:[{(]|[A-Z_][A-Z0-9_]*\b|[a-z_]+\b|\d\Z)|%\w+%|%[sqv]\Z|%\("  # a variable, or a format
    r"|\{[{\"']|\{[\w.]*\}|<[\w .|/-]+>|\[[\w ,.]*(?:\]|\Z)|\([\w ,.]*(?:\)|\Z)|\*\*|\.\.\.|…|\{\Z"  # a placeholder
    r"|-+[a-z-]*\Z|[~.]{0,2}/[a-z.][a-z_.-]*/"  # the next flag, or a path
    r"|[*&]?[A-Za-z_]+(?:\.[A-Za-z_]+)*[(\[]|(?:os|process|self|this|env|secrets|config|settings|var)\."  # code
)


def is_stand_in(value: str) -> bool:
    return len(value) < 3 or value.lower() in _WORDS or bool(compiled(_REFERENCE).match(value, 0, JUDGED_CHARS))


def is_mixed(value: str) -> bool:
    """Letters with digits or signs, as in a password that a person chose."""
    return bool(compiled(r"(?=\S*[A-Za-z])(?=\S*[\d!@#$%^])[^\s=*]{6,}=*").fullmatch(value, 0, JUDGED_CHARS))


def is_random(value: str) -> bool:
    """It looks generated: one long word that keeps changing between letters, capitals and digits."""
    if not compiled(r"[\w+/.~%-]{16,}=*").fullmatch(value, 0, JUDGED_CHARS):
        return False
    if compiled(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}").match(value):
        return True
    runs = compiled(r"[A-Za-z0-9+/]{16,}|(?=\S*[A-Z])(?=\S*[a-z])^[\w-]{16,}").findall(value, 0, JUDGED_CHARS)
    pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall
    return any(len(pieces(run)) * RANDOM_PIECE_CHARS > len(run) for run in runs)
