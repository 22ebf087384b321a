"""Derives a lesson's trigger from the signals that its matcher hit.

The form keeps the matcher's idea of a chance, so that sessions before and after the upgrade are counted alike.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from glob import escape

from afterwit.lesson import GAP, Trigger
from afterwit.store.upgrade.shapes import Matcher, OldSignal
from afterwit.text import terms

SHORTEST = 8  # fixed characters of a template; fewer would match lines of any kind
_VARIES = re.compile(r"^(?:\(eval\)|\w*sh)[:\d ]+|\S*[/\\~]\S*|\S+\.\w+(?=[:(]\d)|(?<![\w-])\d[\w.]*")
_NOT_ON_PATH = ("command not found", ": not found", " is not recognized as ")
_OF_THE_SHELL = {
    "unquoted_glob": ("no matches found: ",),
    "unquoted_parenthesis": ("syntax error near unexpected token `('",),
    "equals_word": (": =… not found",),
    "reserved_variable": (),  # with none, its signals give them
    "escaped_bang": (),
    "powershell_chain": ("is not a valid statement separator",),
    "blocked_sleep": ("Blocked: …sleep ",),
}
_UNTOLD = ("relative_cd", "lost_backslashes", "time_limit")  # their errors are those of other faults too

Derived = tuple[Trigger | None, Trigger | None]  # the trigger, and the form of its fix


def derived(matcher: Matcher, hits: Sequence[OldSignal]) -> Derived:
    if not hits:
        return None, None
    heads = tuple(name.removeprefix("run:") for name in matcher.chances if name.startswith("run:"))
    tried = Trigger(commands=heads) if heads else None
    first = hits[0]
    if first.detector == "failing_command":
        return _of_command(hits, heads)
    if first.detector == "lint_rule":
        return Trigger(errors=_facts(hits, "rule")), tried
    if first.detector == "permission" and tried:
        return replace(tried, escalated=True), tried
    if first.detector in ("tool_error", "wrong_path"):
        paths = tuple(escape(name.removeprefix("path:")) for name in matcher.chances if name.startswith("path:"))
        return _of_tool(hits), Trigger("", paths=paths) if paths else None
    said = {words for wanted in matcher.terms for hit in hits if (words := _said(wanted, hit.quote))}
    return Trigger(said=tuple(sorted(said))) if said and first.role == "user" else None, None


def _of_command(hits: Sequence[OldSignal], heads: tuple[str, ...]) -> Derived:
    cause, errors = hits[0].fact("cause"), _templates(hits)
    if cause in _OF_THE_SHELL and (errors := _OF_THE_SHELL[cause] or errors):
        return Trigger(errors=errors), None
    failing = _facts(hits, "head")
    spelt = {f"{hit.fact('typed').partition(' ')[0]} {hit.fact('head').partition(' ')[2]}".strip() for hit in hits}
    commands = tuple(sorted({*failing, *(words for words in spelt if "/" in words.partition(" ")[0])}))
    if cause == "missing_program":
        commands, errors = _facts(hits, "thing") or commands, (*_NOT_ON_PATH, *errors)
    elif hits[0].key.startswith("wrong way "):  # it fails in many ways
        errors = ()
    elif cause in _UNTOLD or not errors:
        return None, None
    trigger, form = Trigger(commands=commands, errors=errors), Trigger(commands=heads or commands)
    fixes = {(hit.fact("fix"), hit.fact("change").partition("=")[0]) for hit in hits if hit.fact("fix")}
    if {fix for fix, _ in fixes} == {"command"}:
        form = Trigger(commands=tuple(head for head in heads if head not in failing) or form.commands)
    elif len(fixes) == 1 and (fix := min(fixes))[0] == "variable" and fix[1].isidentifier():
        trigger, form = replace(trigger, lacks=(f"{fix[1]}=*",)), replace(form, has=(f"{fix[1]}=*",))
    return trigger, form


def _of_tool(hits: Sequence[OldSignal]) -> Trigger | None:
    if not (errors := _templates(hits)):
        return None
    fault = hits[0].fact("fault")
    if hits[0].detector == "wrong_path":
        paths = [escape(path) for path in (*_facts(hits, "path"), *_facts(hits, "folder"))]
        is_named = any(hit.fact("path") and hit.fact("path") in hit.quote for hit in hits)
        if is_named:  # a shell command may be what misses it
            return Trigger("", errors=tuple(f"{path}{GAP}o such file" for path in _facts(hits, "path")))
        return Trigger("read", paths=(*paths, *(f"{path}/*" for path in paths)), errors=errors)
    if fault in ("too_large", "skill", "agent"):
        kind = "read" if fault == "too_large" else fault
        return Trigger(kind, paths=tuple(map(escape, _facts(hits, "thing"))), errors=errors)
    return Trigger("", hits[0].fact("tool"), errors=errors) if fault in ("arguments", "tool") else None


def _said(wanted: Sequence[str], quote: str) -> tuple[str, ...]:
    """Today's terms for the former ones, if the quote has them all: `!edit migration` gives `edit migrat`."""
    heard, found = terms(quote), set[str]()
    for term in wanted:
        parts = [] if term.startswith("@") else terms(term)  # a topic was known by a pattern
        own = [next((word for word in heard if _is_alike(word, part)), "") for part in parts]
        if not (own and all(own)):
            return ()
        found.update(own)
    return tuple(sorted(found)) if len(found) > 1 else ()


def _is_alike(first: str, second: str) -> bool:
    """Whether two stems are of one word. The old stemmer and today's cut at different places."""
    shorter, longer = sorted((first, second), key=len)
    return longer.startswith(shorter) and len(longer) - len(shorter) <= min(3, len(shorter) - 1)


def _templates(hits: Iterable[OldSignal]) -> tuple[str, ...]:
    masked = {_VARIES.sub(GAP, hit.fact("error") or hit.quote).strip(f"{GAP} ") for hit in hits}
    spaced = {re.sub(rf"\s*{GAP}(?:\s*{GAP})*\s*", GAP, template) for template in masked}
    return tuple(sorted(template for template in spaced if len(template.replace(GAP, "")) >= SHORTEST))


def _facts(hits: Iterable[OldSignal], name: str) -> tuple[str, ...]:
    return tuple(sorted({hit.fact(name) for hit in hits} - {""}))
