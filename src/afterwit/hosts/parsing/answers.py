"""Tells what the person typed in answer to the agent's questions from the choices that the agent wrote."""

import re
from collections.abc import Collection, Iterator

from afterwit.session import Asking

_MARK = re.compile(r'"(\w+)": ?true')  # of a question: `isSecret`, `multiSelect`
_STAND_IN = re.compile(r"\([^()]*\)")  # what a host writes where nothing was chosen: `(notes only)`


def asking(arguments: str) -> Asking:
    marks = " ".join(_MARK.findall(arguments)).lower()
    return "secret" if "secret" in marks else "several" if "multi" in marks else "one"


def texts_in(found: object, depth: int = 8) -> Iterator[str]:
    """Every text in a JSON value, but not its keys. Each host nests questions and answers in its own way."""
    if isinstance(found, str):
        yield found.strip()
    elif isinstance(found, dict | list) and depth:
        for inner in found.values() if isinstance(found, dict) else found:
            yield from texts_in(inner, depth - 1)


def own_words(answers: object, offered: Collection[str], asks: Asking = "one") -> str:
    """One word teaches nothing, and may be the password that was asked for."""
    texts = [] if asks == "secret" else list(texts_in(answers))
    if asks == "several":
        texts = [_after_choices(text, offered) for text in texts]
    typed = (text for text in texts if text not in offered and not _STAND_IN.fullmatch(text))
    return "\n\n".join(dict.fromkeys(text for text in typed if " " in text or not text.isascii()))


def _after_choices(answer: str, offered: Collection[str]) -> str:
    """Several choices are joined by commas, before whatever was typed. One that has a comma may be in quotes."""
    rest, forms = f"{answer}, ", [form for choice in offered for form in (f"{choice}, ", f'"{choice}", ')]
    for _ in forms:
        if not (chosen := max(filter(rest.startswith, forms), key=len, default="")):
            break
        rest = rest.removeprefix(chosen)
    return rest[:-2]
