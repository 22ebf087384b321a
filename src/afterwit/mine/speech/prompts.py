"""A long prompt that is pasted again and again. It is a command, word for word."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from pathlib import PurePath

from afterwit.attempt import PROJECT
from afterwit.mine.detector import Candidate
from afterwit.mine.history import History, Signal, grouped, sessions_of
from afterwit.mine.output import is_a_log
from afterwit.mine.records import Draft
from afterwit.mine.speech import cues, quoting
from afterwit.mine.speech.sentences import is_machine_written, sentences
from afterwit.mine.speech.wordings import SAME, hearing, signature
from afterwit.text import clip, fingerprint, slug, terms

ARGUMENT = "$ARGUMENTS"
LEAST = 3  # sessions
LEAST_TERMS = 20  # anything shorter is as quick to type as to look up
EDGE = 10  # terms at either end, by which a prompt finds its copies
ASIDE = 4  # terms
LEAST_SPAN = 8 * 3600  # seconds; the same words within a working day are one task, tried again
LEAST_PROSE = 0.25  # of its words, the share that its language's record must know; a log has fewer

_VALUE = re.compile(r"https?://[^\s<>()]*[\w/]|(?<![\w./-])[\w.-]+/[\w./-]*\w|\d+(?:\.\d+)*", re.A)
_PART = re.compile(r"\s+|[\w$/.-]*\w|.", re.A | re.S)


def find(signals: list[Signal], history: History) -> Iterator[tuple[list[Signal], Candidate | None]]:
    """Each family of copies. There is no candidate for what a program wrote."""
    long = [(one, found) for one in signals if len(one.quote) > LEAST_TERMS and _is_long(found := _terms(one))]
    openings, endings = grouped(long, lambda one: one[1][:EDGE]), grouped(long, lambda one: one[1][-EDGE:])
    taken: set[int] = set()
    for group in sorted([*openings.values(), *endings.values()], key=lambda group: -len(group)):
        family = [signal for signal, _ in group if id(signal) not in taken]
        if sessions_of(family) >= LEAST:
            taken.update(map(id, family))
            yield family, _candidate(family, history) if _is_prose(family[0].quote) else None


def _terms(signal: Signal) -> tuple[str, ...]:
    return tuple(terms(_VALUE.sub(" ", signal.quote)))


def _is_long(found: tuple[str, ...]) -> bool:
    """A script without spaces has a term for every letter, and about two letters to a word."""
    return len(found) - sum(len(term) <= 2 and not term.isascii() for term in found) / 2 >= LEAST_TERMS


def _is_prose(text: str) -> bool:
    words = cues.read(text[:1000])[1]
    is_own = not (is_machine_written(text) or is_a_log(text))
    return is_own and sum(bool(word.roles) for word in words) >= LEAST_PROSE * len(words)


def _candidate(family: list[Signal], history: History) -> Candidate:
    by_wording = grouped(reversed(family), lambda one: " ".join(_VALUE.sub("…", one.quote).split()))
    wording, copies = max(by_wording.items(), key=lambda item: sessions_of(item[1]))
    is_exact = sessions_of(copies) >= LEAST
    text = _with_one_value(copies) if is_exact else _with_one_gap(family) or _without_asides(family)
    said = terms(wording)
    candidate = Candidate(
        kind="repeated_request",
        key=f"prompt {fingerprint(' '.join(terms(text) or said[:EDGE]))}",
        title=f"The user keeps pasting: “{clip(wording, 140)}”",
        signature=signature(by_wording),
        signals=sorted(family, key=lambda one: one is not copies[0]),
        trigger=hearing([sorted(set.intersection(*(set(_terms(one)) for one in family)).intersection(said[:100]))]),
        least=LEAST,
    )
    times = [one.time for one in family]
    saved = (asset for asset in history.assets if asset.form in ("command", "skill", "playbook"))
    if asset := next((a for a in saved if _is_saved_in(said, a.text)), None):
        candidate.covered_by, candidate.reason = (
            asset.path,
            f"{asset.name or PurePath(asset.path).name} already has it.",
        )
    elif quoting.is_of_one_task(text) or (ARGUMENT not in text and max(times) - min(times) < LEAST_SPAN):
        candidate.reason = "It belongs to one task, which was started several times."
    elif not text or text.endswith("…") or "[redacted" in text or "!`" in text:
        candidate.reason, candidate.needs = "No one text fits all its copies.", "one wording, with what varies marked"
    else:
        text, parts = text.replace(f"{PROJECT}/", "").replace(PROJECT, "."), list(sentences(text))
        is_personal = quoting.is_private(text) or any(part.is_unsafe for part in parts)
        first = re.split(r"[:：]\s*1\.$", parts[0].text)[0] if parts else text  # it may lead into a list
        description = clip(" ".join(first.replace(ARGUMENT, "N" if f"#{ARGUMENT}" in first else "…").split()), 200)
        candidate.draft = Draft("command", text, _name(text, history), description, personal=is_personal)
        candidate.reason = "The user's own prompt, word for word. A command costs nothing until it is typed."
    return candidate


def _with_one_value(copies: list[Signal]) -> str:
    """Copies that differ in one number, address or path, even where that stands twice: `issue-38` and `#38`."""
    columns = list(zip(*(_VALUE.findall(one.quote) for one in copies), strict=False))
    if len({column for column in columns if len(set(column)) > 1}) > 1:
        return ""
    varies = iter(len(set(column)) > 1 for column in columns)
    return _VALUE.sub(lambda value: ARGUMENT if next(varies, False) else value[0], copies[0].quote)


def _with_one_gap(family: list[Signal]) -> str:
    """Copies that differ in one place: a word or two, or all that follows a colon or a line's end."""
    parts = [_PART.findall(one.quote) for one in family]
    head = _shared_start(parts)
    tail = _shared_start([one[len(head) :][::-1] for one in parts])[::-1]
    gaps = ["".join(one[len(head) : len(one) - len(tail)]) for one in parts]
    before, after = "".join(head), "".join(tail)
    is_set_apart = before.rstrip(" ").endswith((":", "：", "\n"))
    is_optional = any(gap.rstrip() in ("", ".", "。") for gap in gaps)  # some copy does without
    is_plain = not is_optional and (is_set_apart or all(len(terms(gap)) <= 3 for gap in gaps))
    return f"{before}{ARGUMENT}{after}" if is_plain and len(terms(before + after)) >= LEAST_TERMS else ""


def _without_asides(family: list[Signal]) -> str:
    """The shortest copy, if enough others only add a few words before or after it: "Thanks", "as last time"."""
    shortest = min((one.quote for one in family), key=len)
    core = shortest.rstrip(" .!。！")
    copies = [one for one in family if core in one.quote and _is_an_aside(one.quote.replace(core, " "))]
    return shortest if sessions_of(copies) >= max(LEAST, SAME * sessions_of(family)) else ""


def _is_an_aside(words: str) -> bool:
    return len(terms(words)) <= ASIDE and not any(one.order for one in sentences(words))


def _shared_start(texts: list[list[str]]) -> list[str]:
    return [parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, zip(*texts, strict=False))]


def _is_saved_in(said: list[str], text: str) -> bool:
    """Some hosts store the text of a command as if the person had typed it."""
    pairs, theirs = set(pairwise(said)), set(pairwise(terms(text)))
    return len(pairs & theirs) >= SAME * min(len(pairs), max(LEAST_TERMS, len(theirs)))


def _name(text: str, history: History) -> str:
    """Its first two words of a subject, or more where a command has that name."""
    opening = _VALUE.sub(" ", re.sub(r"(?<!\S)@\S+", " ", text.replace(ARGUMENT, " ")))[:300]  # `@FILE` only attaches
    words = [
        name for word in cues.read(opening)[1] if word.is_telling and (name := slug(opening[word.start : word.end]))
    ]
    names = (slug(" ".join(words[:count])) for count in range(2, 6))
    used = {asset.name for asset in history.assets}
    return next((name for name in names if len(name) > 2 and name not in used), f"prompt-{fingerprint(text)[:4]}")
