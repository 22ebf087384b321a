"""Tells what the person typed in answer to the agent's questions from the choices that the agent wrote."""

from collections.abc import Collection, Iterator

from afterwit.session import Call

_TOOLS = frozenset(
    "AskUserQuestion request_user_input request_user_input_async question ask_user ask_questions vscode_askQuestions "
    "copilot_askQuestions AskQuestion ask_question".split()
)


def is_question(call: Call) -> bool:
    return call.tool in _TOOLS


def texts_in(found: object, depth: int = 8) -> Iterator[str]:
    """Every text in a JSON value, but not its keys. Each host nests questions and answers in its own way."""
    if isinstance(found, str):
        yield found.strip()
    elif isinstance(found, dict | list) and depth:
        for inner in found.values() if isinstance(found, dict) else found:
            yield from texts_in(inner, depth - 1)


def own_words(answers: object, offered: Collection[str]) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, (_after_choices(text, offered) for text in texts_in(answers)))))


def _after_choices(answer: str, offered: Collection[str]) -> str:
    """Several choices are joined by commas, before whatever was typed. One that has a comma may be in quotes."""
    rest, forms = f"{answer}, ", [form for choice in offered for form in (f"{choice}, ", f'"{choice}", ')]
    for _ in forms:
        if not (chosen := max(filter(rest.startswith, forms), key=len, default="")):
            break
        rest = rest.removeprefix(chosen)
    return rest[:-2]
