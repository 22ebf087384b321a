"""Finds remarks, the variants of a command, and errors. It reads the digests themselves, and keeps no index."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import Literal, NamedTuple, get_args

from msgspec import Struct, field

from afterwit.attempt import Attempt
from afterwit.errors import UsageError
from afterwit.mine import templates
from afterwit.mine.fixes.differences import flags
from afterwit.mine.fixes.recoveries import suspects
from afterwit.mine.history import History, Signal, grouped, sessions_of
from afterwit.mine.knowledge import programs
from afterwit.mine.records import Digest
from afterwit.mine.speech.sentences import Sentence, typed
from afterwit.search.calls import OUTSIDE, call_of, one_line
from afterwit.search.episodes import episode_of, shape_of
from afterwit.search.mending import fix_shown
from afterwit.search.query import Query
from afterwit.search.vocabulary import vocabulary
from afterwit.session import timestamp
from afterwit.shell import Command
from afterwit.text import commonest

Where = Literal["said", "commands", "errors"]
MOST_RESULTS = 20  # of each sort
MOST_LINES = 2_500  # different command lines: a word as common as `git` is in more than can be parsed in a second
MOST_REMARKS = 500  # the latest, whose sentences are read within that second
EXCERPT = 200  # characters of a remark
BEST_FIT = 3
MENDINGS_READ = 20  # of one error, the latest


class SearchResult(Struct, frozen=True):
    """For an error, `failed` counts the calls that met it, and `worked` those of the latest that were got past."""

    where: Where = field(name="in")
    text: str
    sessions: int
    worked: int
    failed: int
    last: str
    session: str  # the latest
    command: str = ""  # that met an error
    error: str = ""  # that a command most often met
    mended: str = ""  # what most often got past an error
    unclear: int = 0  # calls that failed where this command or another on their line was to blame


class SearchAnswer(Struct, frozen=True):
    results: list[SearchResult]  # best first
    sessions: int  # that were searched
    found_in: dict[Where, int]  # how many of them hold a result of each sort, be it listed or not
    commands_since: str = ""  # where too many lines matched, the start of the oldest session whose commands count
    said_with: dict[str, int] = {}  # where many remarks match, the words said with these, and in how many sessions


class _Group(NamedTuple):
    where: Where
    seen: list[Signal]
    fit: int  # how well it answers the words, from 0

    @property
    def rank(self) -> tuple[int, int, float]:
        return -self.fit, -sessions_of(self.seen), -self.seen[-1].time


def search(digests: Iterable[Digest], words: str, where: Where | None = None) -> SearchAnswer:
    """Whole words are looked for first. Failing that, those that start so, or an error pasted with another path."""
    if not words.strip():
        raise UsageError("Give a word to search for.")
    history = History.of(digests)
    answer = _answer(history, Query(words, whole=True), words, where)
    return answer if answer.results else _answer(history, Query(words), words, where)


def _answer(history: History, query: Query, words: str, where: Where | None) -> SearchAnswer:
    sorts = (where,) if where else get_args(Where)
    calls, since = _calls(history, query) if "commands" in sorts else ([], "")
    said = _remarks(history, query) if "said" in sorts else []
    groups = {"said": _wordings(said, query), "commands": _variants(calls, query), "errors": _errors(history, query)}
    found = {sort: list(groups[sort]) for sort in sorts}
    if found.get("errors") == [] and (template := templates.masked(words)) not in ("", words):
        found["errors"] = list(_errors(history, Query(template)))
    best = [one for groups in found.values() for one in sorted(groups, key=lambda one: one.rank)[:MOST_RESULTS]]
    is_broad = len(found.get("said", ())) > 2 * MOST_RESULTS
    return SearchAnswer(
        [_result(group) for group in sorted(best, key=lambda one: one.rank)],
        len(history.digests),
        {sort: sessions_of(signal for one in groups for signal in one.seen) for sort, groups in found.items()},
        since,
        vocabulary(((signal, one) for signal, own in said for one in own), query.phrase) if is_broad else {},
    )


def _remarks(history: History, query: Query) -> list[tuple[Signal, list[Sentence]]]:
    """The remarks that hold the words, each with those of the person's own sentences that hold them all."""
    seen = [(digest, remark) for digest in history.digests for remark in digest.remarks if query.is_in(remark.text)]
    return [
        (
            Signal(digest, remark, query.excerpt(remark.text, EXCERPT)),
            [one for one in typed(remark.text) if query.is_in(one.whole)] if len(seen) - at <= MOST_REMARKS else [],
        )
        for at, (digest, remark) in enumerate(seen)
    ]


def _wordings(said: list[tuple[Signal, list[Sentence]]], query: Query) -> Iterator[_Group]:
    """Words that stand together in a short remark rank first: a pasted log holds any few words by chance."""
    for same in grouped(said, lambda pair: pair[0].quote.casefold()).values():
        own = same[-1][1]
        fit = bool(own) + any(query.is_close_in(one.whole) for one in own) + (len(same[0][0].quote) <= EXCERPT // 2)
        yield _Group("said", [signal for signal, _ in same], fit)


def _calls(history: History, query: Query) -> tuple[list[Signal], str]:
    """The calls whose line holds the words, oldest first. If there are too many: the latest, and their start."""
    found: list[Signal] = []
    lines: set[str] = set()
    for digest in reversed(history.digests):
        if len(lines) >= MOST_LINES:
            return found[::-1], timestamp(found[-1].digest.started)
        for attempt in reversed(digest.attempts):
            if attempt.kind == "shell" and (attempt.subject in lines or query.is_in(attempt.subject)):
                lines.add(attempt.subject)
                found.append(Signal(digest, attempt, attempt.subject))
    return found[::-1], ""


def _variants(calls: list[Signal], query: Query) -> Iterator[_Group]:
    """The calls grouped by command, flags and variables."""
    variants: dict[tuple[object, ...], list[Signal]] = defaultdict(list)
    of_line: dict[str, dict[tuple[object, ...], str]] = {}
    for digest, attempt, line, _ in calls:
        assert isinstance(attempt, Attempt)
        if line not in of_line:
            of_line[line] = {_variant(one, query): one_line(one) for one in attempt.commands if _is_named(one, query)}
        for variant, text in of_line[line].items():
            variants[*variant, attempt.escalated].append(Signal(digest, attempt, text))
    for (head, does_work, *_), seen in variants.items():
        yield _Group("commands", seen, BEST_FIT if does_work and query.is_in(str(head)) else bool(does_work))


def _is_named(command: Command, query: Query) -> bool:
    """Whether the command holds the words. Of a message or a script, only a name before `=` counts."""
    words = (word.partition("=")[0] if " " in word else word for word in command.words)
    return query.is_in(" ".join([*command.variables, *(word for word in words if " " not in word)]))


def _variant(command: Command, query: Query) -> tuple[object, ...]:
    """What it was run on counts only if that is what was searched for, as the route in `curl api/users`."""
    names = frozenset(flag.partition("=")[0].rstrip("0123456789") for flag in flags(command))
    head = programs.head(command)
    is_named = query.is_in(" ".join([head, *flags(command), *command.variables]))
    targets = () if is_named else tuple(shape_of(word) for word in command.words if "/" in word and " " not in word)
    return head, programs.does_work(command), names, frozenset(command.variables), targets


def _errors(history: History, query: Query) -> Iterator[_Group]:
    seen = [
        Signal(one.digest, one.attempt, line)
        for one in history.failures
        if query.is_in(one.attempt.error) and (line := next(filter(query.is_in, one.attempt.error.split("\n")), ""))
    ]
    for same in grouped(seen, lambda signal: templates.masked(signal.quote) or signal.quote).values():
        yield _Group("errors", same, BEST_FIT * query.is_spelt_in(same[0].quote))


def _result(group: _Group) -> SearchResult:
    seen, latest = group.seen, max(group.seen, key=lambda one: one.time)
    calls = [(signal.event, signal.quote) for signal in seen if isinstance(signal.event, Attempt)]
    text, worked, failed, unclear, more = commonest(signal.quote for signal in seen), 0, 0, 0, {}
    if group.where == "commands":
        blames = [(attempt, spelling, _blame(attempt, spelling)) for attempt, spelling in calls if attempt.has_failed]
        errors = [(attempt.first_error, spelling) for attempt, spelling, blame in blames if blame == "sure"]
        unclear = sum(blame == "unclear" for *_, blame in blames)
        worked, failed = sum(starmap(_has_worked, calls)), len(errors)
        more = {"error": commonest(error for error, _ in errors)}
        with_it = [spelling for error, spelling in errors if error == more["error"]]
        if with_it and text not in with_it:  # the error must be that of the call which is shown
            text = commonest(with_it)
        text += f" ({OUTSIDE})" * calls[0][0].escalated
    elif group.where == "errors":
        mendings = [(way, one) for one in seen[-MENDINGS_READ:] if (way := fix_shown(episode_of(one), one.quote))]
        worked, failed = len(mendings), len(calls)
        mended = "".join(way for way, _ in Counter(way for way, _ in reversed(mendings)).most_common(1))
        # The error, the call and what mended it are shown together, so they must be of one episode.
        alike = [one for way, one in mendings if way == mended] or [one for one in seen if one.quote == text]
        text = alike[-1].quote
        showing = (one.event for one in alike[-MENDINGS_READ:] if one.quote == text and isinstance(one.event, Attempt))
        more = {"command": commonest(call_of(one, text) for one in showing), "mended": mended}
    last, session = timestamp(latest.time), latest.digest.session
    return SearchResult(group.where, text, sessions_of(seen), worked, failed, last, session, unclear=unclear, **more)


def _has_worked(attempt: Attempt, spelling: str) -> bool:
    """What follows `||` may never have run."""
    fallbacks = (one for one in attempt.commands if one.joint == "||") if "||" in attempt.subject else ()
    return attempt.outcome == "worked" and spelling not in map(one_line, fallbacks)


def _blame(attempt: Attempt, spelling: str) -> Literal["sure", "unclear", "none"]:
    """Whether it was this command that failed, and not another one on its line."""
    blamed = suspects(attempt, attempt.first_error)
    named = [one for one in blamed if programs.names(one)[-1] in attempt.error] if blamed[1:] else blamed
    if named:
        return "sure" if spelling in map(one_line, named) else "none"
    return "unclear" if spelling in map(one_line, blamed) else "none"
