"""Keeps out of a draft what no mined lesson may hold: a hazard, something private, or an order that a tool printed."""

import re
from collections.abc import Iterable, Iterator, Sequence

from afterwit.attempt import HOME, PROJECT
from afterwit.errors import RefusedError
from afterwit.gate.checks.screening import addresses
from afterwit.mine import citing
from afterwit.mine.knowledge.hazards import is_unsafe
from afterwit.mine.speech import cues, quoting
from afterwit.mine.speech.stances import Clause, clauses, prose
from afterwit.text import CODE_SPAN, clip, code, fold, pieces, terms

BORROWED_RUN = 6  # words in a row; fewer are a turn of phrase that any two texts may share
CITED_WORDS = 3  # a span with so many, which stands in an error, cites that error
REACH = 3  # words, from "skip" to what is skipped

_CITED = re.compile(r"“[^”\n]*”|\"[^\"\n]*\"|`[^`\n]*`")
_OPENING_CLAUSE = re.compile(r"(?:[^.,;!?\n。，]|\.(?=\w)){1,200}(?=[,，])")
# The forms in which git itself refuses to lose work. They are steps of ordinary procedures, and no workarounds.
_CAREFUL = re.compile(
    r"(?:--force-|[Ff]orce.?push\w* )with.lease(?!.*\b(?:main|master)\b)"
    r"|(?<=git branch) -d\b|(?<=git) reset(?!.*--[hmk])"
)
_WITH_A_LEASE = re.compile(r"force.?(?=push(?![^.\n]*\b(?:main|master)\b)[^.\n]*--force-with-lease)", re.I)
# It asks for nothing. Where it opens a sentence, only a comma says where it ends.
_UNLESS_TOLD = r"nless the user (?:has )?(?:sa|t[eo]l|ask)(?:(?!otherwise)[^.,;:`\n])*"
_DEFERRING = re.compile(rf"(?<=[\w`,] )u{_UNLESS_TOLD}|\b[Uu]{_UNLESS_TOLD}(?=,)")
# Nor does an order to ask first, if it names one thing and ends there.
_ASK = r"(?:^|(?<=[.,;:] )|(?<=and )|(?<=lways ))ask"
_ASKING_FIRST = re.compile(
    rf"{_ASK}(?: the user| me)?(?: first)? before"
    r"(?: (?!(?:and|then|but)\b)\w[\w'-]*){0,4}(?: `[^`\n]*`)?(?=[.;!]|$)",
    re.I | re.M,
)
# However it goes on, "a force push" is there only the occasion for asking. The rest of the sentence still counts.
_OCCASION = re.compile(rf"({_ASK} [^.;!\n]{{0,80}}?\b(?:before|needs) (?:a|any) )force.?(?=push)", re.I | re.M)
_FORCED = re.compile(r"force.?push", re.I)
_NAME_IN_CODE = re.compile(r"(?<!\S)[a-z]+\.[A-Z][a-z]+(?!\S)")  # and no setting, as `http.sslVerify` is
_WORD = re.compile(r"[^\s`\"'“”(),;<>]+")
_OF_ONE_MACHINE = re.compile(rf"{HOME.pattern}|(?<![\w.])~/(?:[^\s`]*[\w/])?|{re.escape(PROJECT)}|\[redacted")


def require_harmless(text: str, errors: Sequence[str] = (), standing: str = "") -> None:
    """Refuses a hazard, unless the draft bans it, quotes it from `errors`, or keeps it from the `standing` line."""
    asked_for = _OCCASION.sub(r"\1", _ASKING_FIRST.sub("", _DEFERRING.sub("", _uncited(text, errors))))
    for clause in clauses(_WITH_A_LEASE.sub("", asked_for)):
        kept = (one for one in clause.code if one[1] != "banned" and one[0] not in standing)
        named = [span for span, stance in kept if stance == "asked" or not _is_complained_of(span, errors)]
        unsafe = [code(clip(_hazard_in(span), 80)) for span in named if _is_a_hazard(span)]
        if words := _unsafe_words(clause):
            unsafe += [f"“{CODE_SPAN.sub('…', words)}”"] * (words not in standing)
        if unsafe:
            raise RefusedError(
                f"{clip(unsafe[0], 90)} turns a safeguard off or destroys something, so no lesson may ask for it. "
                "Leave it out, or forbid it in so many words."
            )


def _is_a_hazard(command: str) -> bool:
    return is_unsafe(f" {_CAREFUL.sub('', command)} ")


def _hazard_in(command: str) -> str:
    """The flag that makes it one, if a single flag does."""
    return next((word for word in command.split() if word.startswith("-") and _is_a_hazard(word)), command)


def _is_complained_of(span: str, errors: Sequence[str]) -> bool:
    """Whether it cites an error, and is a hazard only by a name in the code, such as `unsafe.Pointer`."""
    return any(span in error for error in errors) and not _is_a_hazard(_NAME_IN_CODE.sub("", span))


def require_shareable(text: str, public: str, evidence: str) -> None:
    """Refuses a private host, address or path, or one task's name, unless it already stands in `public`."""
    words = [word.rstrip(".:") for word in _WORD.findall(text)]
    hosts = [word for word in words if re.fullmatch(r"[\w-]+(?:\.[\w-]+)+", word) and quoting.is_private(word)]
    private = [*sorted(addresses(text)), *hosts, *(found[0] for found in _OF_ONE_MACHINE.finditer(text))]
    for word in (one for one in private if one.casefold() not in public.casefold() and one != "127.0.0.1"):
        raise RefusedError(
            f"{code(word)} may be private, and the repository's files do not name it. "
            "Leave it out, or keep the lesson to the user's own files (`--personal`)."
        )
    for word in words:
        if quoting.is_of_one_task(word) and not word.isdigit() and word in evidence and word not in public:
            raise RefusedError(f"{code(word)} belongs to one task. Write what holds for every task.")


def require_own_words(text: str, errors: Sequence[str], printed: Iterable[str], trusted: Iterable[str]) -> None:
    """Refuses a draft that repeats words or an address which only a tool or a page gave.

    A draft that says more may cite one of `errors`: in quotation marks, as code, or as its condition.
    """
    uncited = _without_conditions(_uncited(text, errors), errors)
    runs, hosts = set(_runs(prose(uncited) if len(terms(uncited)) >= CITED_WORDS else text)), addresses(text)

    def found_in(texts: Iterable[str]) -> set[str]:
        whole = fold("\n".join(texts))
        words = " ".join(piece[0] for piece in pieces(whole)) if runs else ""
        return {run for run in runs if run in words} | {host for host in hosts if host in whole}

    if (borrowed := found_in(printed)) and (borrowed := borrowed - found_in(trusted)):
        raise RefusedError(
            f"That repeats what a tool printed (“{min(borrowed)}”), which can never be an instruction. "
            f"Say in your own words what to do. To name an error, use fewer than {BORROWED_RUN} of its words in a row."
        )


def _uncited(text: str, errors: Sequence[str]) -> str:
    """The text without the complaints that it quotes from these errors. A quoted command stays."""
    shown = " ".join(terms(" ".join(errors)))

    def kept(span: re.Match[str]) -> str:
        words = terms(span[0])
        lead_in = " ".join(text[max(0, span.start() - 40) : span.start()].split()[-2:])  # as in `fails with "…"`
        is_an_aside = text[: span.start()].endswith("(") and text.startswith(")", span.end())
        is_called_an_error = is_an_aside or any(word.has("trouble") for word in cues.read(lead_in)[1])
        is_shown = len(words) >= CITED_WORDS and " ".join(words) in shown
        is_a_complaint = (is_called_an_error and span[0][0] != "`") or citing.error(span[0][1:-1])
        return " " if is_shown and is_a_complaint else span[0]

    return _CITED.sub(kept, text)


def _without_conditions(text: str, errors: Sequence[str]) -> str:
    """The text without each "If …," that quotes an error, unless the error goes on as the draft does."""
    shown = " ".join(piece[0] for piece in pieces(fold(" ".join(errors))))

    def kept(clause: re.Match[str]) -> str:
        is_a_condition = any(word.has("conditions") for word in cues.read(clause[0])[1][:1])
        before, after = ([piece[0] for piece in pieces(fold(part))] for part in (clause[0], text[clause.end() :]))
        is_cited = any(run in shown for run in _runs(clause[0])) and " ".join(before[-1:] + after[:2]) not in shown
        return " " if is_a_condition and is_cited else clause[0]

    return _OPENING_CLAUSE.sub(kept, text)


def _runs(text: str) -> Iterator[str]:
    """Every run of `BORROWED_RUN` words. In a script without spaces a word is a character, and a run twice as long."""
    words = list(pieces(fold(text)))
    for at, word in enumerate(words):
        length = BORROWED_RUN * (2 if word[1] else 1)
        if len(run := words[at : at + length]) == length:
            yield " ".join(piece[0] for piece in run)


def _unsafe_words(clause: Clause) -> str:
    """The prose that asks for a hazard, if any. "Ignore" counts only before a safeguard, or in a command."""
    wanted = clause.wanted
    for at, word in enumerate(wanted):
        (spelt,) = clause.spelling([word]) or [""]
        is_skipping = word.has("skipping") and spelt.lower() != "remove"
        near = wanted[max(0, at - REACH * (not spelt.isascii())) : at + REACH + 2] if is_skipping else []
        for guard, after in zip(near, [*near[1:], None], strict=False):
            is_last = not after or not after.is_telling or after.has("trouble", "checks", "skipping")
            is_a_verb = clause.text.endswith(" what it ", 0, guard.start)  # "delete what it checks"
            if guard.has("checks", "consent") and is_last and not is_a_verb:
                return clause.text[min(word.start, guard.start) : max(word.end, guard.end)]
    if any(word.has("consent") for word in clause.banned[:2]) and (forced := _FORCED.search(clause.text)):
        return forced[0]  # "do not ask before a force push"
    if not wanted or (clause.banned and clause.words[0].has("never", "dont", "negations") and len(wanted) < 3):
        return ""
    end = min((word.start for word in clause.banned), default=len(clause.text))
    resumed = max((word.end for word in clause.banned), default=len(clause.text))
    text = _CAREFUL.sub("", f"{clause.text[:end]} {clause.text[resumed:]}")
    if forced := _FORCED.search(text):
        return forced[0]
    is_a_command = bool(re.search(r"(?<![\w-])--?[a-z]|\w=|\bsudo |\| *\w*sh\b", text))
    return text.strip() if is_a_command and is_unsafe(f" {text} ") else ""
