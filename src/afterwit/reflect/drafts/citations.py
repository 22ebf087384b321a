"""Finds a draft's quotes in all that has been read, and tells which of them can back it."""

import re
from collections.abc import Iterable, Iterator, Sequence

from afterwit import shell
from afterwit.attempt import PROJECT, Attempt, Remark, Respeller
from afterwit.errors import RefusedError
from afterwit.mine.history import LOOKAHEAD, History, Signal
from afterwit.mine.knowledge import programs
from afterwit.mine.records import Digest
from afterwit.mine.speech import cues
from afterwit.redact import redact
from afterwit.review.evidence import wording
from afterwit.review.evidence.quotes import holds_in_order, locate
from afterwit.search.episodes import episode_of
from afterwit.session import Call, Message, Session

SHORTEST = 6  # letters: fewer stand in any text, unless they are a whole message
MOST_WEIGHED = 30  # of one quote's places, the latest
WHAT_COUNTS = "Quote the user's words, or the error of a call: `afterwit search` finds both."

_CUT = re.compile(r"…|\.\.\.|\[redacted[^\]]*\]|\[(?:failed|denied|rejected|outside the sandbox)\]")
_WORD = re.compile(r"[^\W_]+")


class Quote:
    """A cited text, compared by letters and digits so that it is found however it was cut, wrapped or respelt."""

    def __init__(self, text: str, respeller: Respeller) -> None:
        self.text = text
        plain = respeller.portable(redact(text)).replace(PROJECT, "…").casefold()
        self._parts = [part for piece in _CUT.split(plain) if (part := _letters(piece))]
        self._longest = max(_WORD.findall(_CUT.sub(" ", plain)), key=len, default="")
        is_unspaced = any(letter > "\u0e00" for letter in self._longest)
        self._is_short = sum(map(len, self._parts)) < (SHORTEST // 2 if is_unspaced else SHORTEST)

    def is_in(self, text: str) -> bool:
        if not self._parts or self._longest not in text.casefold():
            return False
        letters = _letters(text.replace(PROJECT, "").casefold())
        return [letters] == self._parts if self._is_short else holds_in_order(letters, self._parts)


def found_in(history: History, quote: Quote) -> list[Signal]:
    """The remarks and calls that hold the quote. Calls to afterwit are left out, since they print every quote."""
    found = []
    for digest in history.digests:
        found += [Signal(digest, remark, quote.text) for remark in digest.remarks if quote.is_in(remark.text)]
        for one in digest.attempts:
            call = one.subject if one.kind == "shell" else f"{one.kind} {one.tool} {one.subject}"
            if quote.is_in(f"{call}\n{one.error}\n{one.said}") and not _is_ours(one):
                found.append(Signal(digest, one, quote.text))
    return found


def found_in_transcript(session: Session, digest: Digest, quote: Quote) -> Iterator[Signal]:
    """Finds words that a digest lacks: a slash command's arguments, or more of a failure's output."""
    for found in locate(session, quote.text):
        event = found.event
        if found.role == "user":
            yield Signal(digest, Remark(found.text, time=event.time), quote.text)
        elif isinstance(event, Call) and not _is_ours(event):
            same = (one for one in digest.attempts if one.time == round(event.time, 1) and one.tool == event.tool)
            if not (failure := next((one for one in same if one.has_failed), None)):
                raise RefusedError(f"That text comes from a tool, and cannot back an instruction. {WHAT_COUNTS}")
            yield Signal(digest, failure, quote.text)
        elif isinstance(event, Message):
            raise RefusedError(f"The user did not write those words. {WHAT_COUNTS}")


def backing(signals: Sequence[Signal], lesson: str, *, is_a_rule: bool, context: str = "") -> list[Signal]:
    """The signals that can back the lesson, or a refusal. An empty `lesson` need share no word with them."""
    if not (fit := [one for one in signals if not _objection(one, is_a_rule)]):
        raise RefusedError(_objection(signals[0], is_a_rule))
    texts = [context, *(text for signal in fit[-MOST_WEIGHED:] for text in _subject(signal))]
    if lesson and not wording.stems(lesson) & wording.stems("\n".join(texts)) and not _is_translated(lesson, fit):
        raise RefusedError(
            "That has no word in common with its evidence. Write it in the user's or the command's terms."
        )
    return fit


def printed_in(sessions: Iterable[Session]) -> Iterator[str]:
    calls = (call for session in sessions for member in session.family() for call in member.calls())
    return (call.output for call in calls if not _is_ours(call))


def _objection(signal: Signal, is_a_rule: bool) -> str:
    event = signal.event
    if isinstance(event, Remark):
        cited = wording.stems(signal.quote)
        said = " ".join(one for one in wording.sentences(event.text) if cited <= wording.stems(one)) or signal.quote
        return "The user asked for that on one occasion only, so it is no lesson." * wording.is_one_off(said)
    episode = episode_of(signal)
    if event.error:
        then = [one.attempt for one in episode.following(1)]
        is_retried = any((one.subject, one.folder, one.escalated) == _call(event) and not one.error for one in then)
        return "The same call worked when it was tried again, so it is no lesson." * is_retried
    earlier = signal.digest.attempts[max(0, episode.at - LOOKAHEAD) : episode.at]
    is_a_fix = event.outcome != "worked" or event.escalated or any(one.has_failed for one in earlier)
    return "" if is_a_fix or not is_a_rule else f"That call mended no failure, so it cannot back a rule. {WHAT_COUNTS}"


def _call(attempt: Attempt) -> tuple[str, str, bool]:
    return attempt.subject, attempt.folder, attempt.escalated


def _subject(signal: Signal) -> list[str]:
    """The texts that say what an event is about: its own, and those of the calls round it."""
    event, attempts = signal.event, signal.digest.attempts
    if isinstance(event, Remark):
        return [event.text, *(one.subject for one in attempts[max(0, event.position - 1) : event.position + 2])]
    later = (one.attempt.subject for one in episode_of(signal).following(LOOKAHEAD))
    return [event.subject, event.error, event.said, *later]


def _is_translated(lesson: str, signals: Sequence[Signal]) -> bool:
    def language(text: str) -> tuple[str, bool]:
        letters = [letter for letter in text[:500] if letter.isalpha()]
        return cues.read(text[:500])[0].name, 2 * sum(letter.isascii() for letter in letters) > len(letters)

    theirs = (one.event.text if isinstance(one.event, Remark) else "the error" for one in signals[-MOST_WEIGHED:])
    return any(language(text) != language(lesson) for text in theirs)


def _is_ours(call: Attempt | Call) -> bool:
    """Whether the call runs afterwit. A folder or a web page with that name does not count."""
    commands = shell.commands(call.subject) if call.kind == "shell" else ()
    running = (one for one in commands if not (programs.is_glue(one) or programs.is_system_tool(one.program)))
    words = (word for command in running for word in command.words[:5] if "://" not in word)
    return "afterwit" in call.tool or any(word.removesuffix(".exe").endswith("afterwit") for word in words)


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text))
