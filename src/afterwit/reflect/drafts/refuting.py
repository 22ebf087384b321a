"""Replays the commands that a draft names, and holds its orders against the person's own."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import groupby
from typing import NamedTuple

from afterwit import shell
from afterwit.attempt import Attempt
from afterwit.errors import RefusedError
from afterwit.lesson import Fix, Trigger
from afterwit.mine import templates
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes.differences import flags, operands
from afterwit.mine.fixes.errors import come_in_reports
from afterwit.mine.fixes.proofs import CERTAIN
from afterwit.mine.fixes.recoveries import is_a_report, suspects
from afterwit.mine.history import LOOKAHEAD, Episode, History, Signal, sessions_of
from afterwit.mine.knowledge import programs
from afterwit.mine.knowledge.causes import cause_of
from afterwit.mine.speech.sentences import Sentence, sentences, typed
from afterwit.mine.speech.stances import Clause, as_code, clauses
from afterwit.search.calls import one_line
from afterwit.search.episodes import episode_of
from afterwit.search.mending import recovery_of, ways_past
from afterwit.shell import Command
from afterwit.text import clip, code, commonest, counted, fold, terms

MOST_EPISODES = 20  # of one command, the latest, in which its fix is looked for
MOST_REPLAYS = 5  # that are told of
NEVER_SEEN = "was never seen"
_PLACEHOLDER = re.compile(r"<[^<>\s][^<>]*>|\{\w+\}|\$\w+|…|(?<!\./)\.\.\.(?!\w)")
_PART_OF_A_PATH = re.compile(rf"(?<=/)(?:{_PLACEHOLDER.pattern})")


class _Record(NamedTuple):
    """How a command has fared."""

    command: Command
    worked: list[Episode]
    failed: list[Episode]  # and it was to blame


def replayed(
    text: str, history: History, signals: Sequence[Signal], trigger: Trigger | None = None, fix: Fix | None = None
) -> str:
    """How the commands that the draft asks for have fared, in a sentence. It refuses one that history refutes.

    A draft may name a failing command in any way, unless it plainly asks for it, and names nothing that mends it.
    """
    read = clauses(as_code(text, _commands_near(signals)))
    is_plain = not any(
        word.has("trouble", "negations", "never", "dont", "instead") for one in read for word in one.words
    )
    named = [
        (command, "asked" if stance == "named" and is_plain and _is_a_step(clause) else stance)
        for clause in read
        for span, stance in clause.code
        for command in shell.commands(_PLACEHOLDER.sub("", _PART_OF_A_PATH.sub("*", span)))
        if command.words[0] and (not programs.is_glue(command) or (trigger and command.program in trigger.commands))
    ]
    wanted = {term for clause in read for term in _wanted(clause)}
    for command in (command for command, stance in named if stance == "asked"):
        if failures := _sure_failures(_record(command, history), history, trigger):
            _require_its_fix(command, failures, wanted)
    if fix and fix.form and not any(_offers_something(clause) for clause in read):
        for command in (command for command, stance in named if stance == "banned"):
            _refuse_ban_on_the_fix(command, fix.form, history)
    unbanned = (one for one, stance in named if stance != "banned")
    told = [_told(command, history) for command in dict.fromkeys([*_with_loose_flags(read), *unbanned])]
    known = sorted(filter(None, told), key=lambda one: not one.endswith(NEVER_SEEN))
    return f"Replay: {'; '.join(known[:MOST_REPLAYS])}." if known else ""


def require_the_persons_side(text: str, history: History, signals: Sequence[Signal]) -> None:
    """Refuses the opposite of a quoted order or of a standing rule, unless the person has also said what it says."""
    ours = [one for one in sentences(text.replace("**", "")) if one.mentions]
    asked = (span for clause in clauses(text) for span, stance in clause.code if stance == "asked")
    commands = [one for span in asked for one in sentences(f"Always run `{span}`.")]
    roots = {mention.root for one in (*ours, *commands) for mention in one.order}
    cited = {id(signal.event) for signal in signals}
    theirs = [
        (sentence, Signal(digest, remark, sentence.text))
        for digest in history.digests
        for remark in digest.remarks
        if any(root[:4] in folded for folded in [fold(remark.text[:1000])] for root in roots)
        for sentence in typed(remark.text)
    ]
    for sentence, said in reversed(theirs):
        is_cited = id(said.event) in cited
        orders = [*ours, *commands] if is_cited else ours
        if not (sentence.is_lasting or is_cited) or not any(_reverses(one, sentence, is_cited) for one in orders):
            continue
        sides = {(mention.root, mention.is_banned) for mention in sentence.order}
        if any(sides <= _sides(one) for one in ours):
            continue
        opposite = {(root, not is_banned) for root, is_banned in sides}
        agreeing = [(one, signal) for one, signal in theirs if opposite <= _sides(one)]
        if sentence.is_lasting:
            agreeing = [(one, signal) for one, signal in agreeing if one.order and signal.event.time > said.event.time]
        if not agreeing:
            raise RefusedError(f"That says the opposite of what the user said: “{clip(sentence.text, 160)}”")


def _with_loose_flags(read: list[Clause]) -> Iterator[Command]:
    """A flag that stands alone, with the command before it in its clause: "`grep` has no `--glob`" can be wrong."""
    for clause in read:
        command = ""
        for span, _ in clause.code:
            if not span.startswith("-"):
                command = span
            elif command:
                yield from shell.commands(_PLACEHOLDER.sub("", f"{command} {span}"))[-1:]


def _sides(sentence: Sentence) -> set[tuple[str, bool]]:
    return {(mention.root, mention.is_banned) for mention in sentence.mentions}


def _reverses(ours: Sentence, theirs: Sentence, is_cited: bool) -> bool:
    """Whether our order is the opposite of theirs. A narrower one may be an exception to an unquoted rule."""
    ordered = {(mention.root, mention.is_banned) for mention in ours.order}
    flipped = {(mention.root, not mention.is_banned) for mention in theirs.order}
    is_narrower = len(ordered) > len(flipped) + (not ours.roles & {"conditions"})
    return bool(flipped) and flipped <= ordered and (is_cited or not is_narrower)


def _commands_near(signals: Sequence[Signal]) -> Iterator[str]:
    """The leading words, two or more, of each call that failed and of those that came next."""
    for signal in [one for one in signals if isinstance(one.event, Attempt)][-MOST_EPISODES:]:
        episode = episode_of(signal)
        for one in (episode, *episode.following(LOOKAHEAD)):
            for command in filter(programs.does_work, one.attempt.commands):
                words = [*command.variables, *command.words[:8]]
                yield from (" ".join(words[:end]) for end in range(len(command.variables) + 2, len(words) + 1))


def _is_a_step(clause: Clause) -> bool:
    """Nothing but a command, as in a list or a block; or "tests run with X"."""
    prose = clause.spelling(clause.words)
    return not prose or (any(word.has("running") for word in clause.words) and not clause.spelling(clause.words[-1:]))


def _wanted(clause: Clause) -> Iterator[str]:
    for text in (*clause.spelling(clause.wanted), *(span for span, stance in clause.code if stance != "banned")):
        yield from terms(text)


def _offers_something(clause: Clause) -> bool:
    """Whether the clause is more than a bare ban."""
    is_qualified = any(word.has("conditions") for word in clause.words)
    others = clause.spelling(word for word in clause.wanted if word.is_telling)
    return is_qualified or bool(others) or any(stance != "banned" for _, stance in clause.code)


def _record(named: Command, history: History, is_exact: bool = True) -> _Record:
    record = _Record(named, [], [])
    for episode in history.naming(programs.head(named)):
        attempt = episode.attempt
        if same := [command for command in attempt.commands if _is_the_same(command, named, is_exact)]:
            if attempt.outcome == "worked" and not all(command.silenced for command in same):
                record.worked.append(episode)
            elif attempt.has_failed and not set(same).isdisjoint(suspects(attempt, attempt.first_error)):
                record.failed.append(episode)
    return record


def _is_the_same(command: Command, named: Command, is_exact: bool) -> bool:
    """Whether a call is the draft's command. It may have more operands and, unless `is_exact`, more flags."""
    if programs.names(command)[: len(programs.names(named))] != programs.names(named):
        return False
    ours, theirs = ({*flags(one), *one.variables} for one in (named, command))
    if is_exact:
        return ours == theirs and set(operands(named)) <= set(command.words)
    paths = (word for word in operands(named) if "/" in word)
    has_the_flags = {word.partition("=")[0] for word in ours} <= {word.partition("=")[0] for word in theirs}
    return has_the_flags and all(
        any(fnmatchcase(word.strip("/"), path.strip("/")) for word in command.words) for path in paths
    )


def _sure_failures(record: _Record, history: History, trigger: Trigger | None) -> list[Episode]:
    """The command's failures, if it nearly always fails one way, and not for a test, sandbox or network."""
    if trigger and trigger.errors and trigger.commands and trigger.matches(Attempt("shell", one_line(record.command))):
        hits = history.hits(trigger)
        is_certain = len(hits) >= CERTAIN * (len(hits) + history.replay(trigger).worked)
        if is_certain and not trigger.folders and _is_its_own_fault(trigger, hits):
            return hits
    template = commonest(templates.masked(episode.attempt.first_error) for episode in record.failed)
    errors = Trigger(errors=(template,))
    hits = [episode for episode in record.failed if errors.error_in(episode.attempt.error)]
    if not hits or len(hits) < CERTAIN * (len(record.failed) + len(record.worked)):
        return []
    has_worked_since = any(episode.time > hits[-1].time for episode in record.worked)
    return hits if not has_worked_since and _is_its_own_fault(errors, hits) else []


def _is_its_own_fault(errors: Trigger, hits: list[Episode]) -> bool:
    if sessions_of(hits) < MIN_SESSIONS:
        return False
    cause = cause_of(errors.error_in(hits[-1].attempt.error))
    return not (cause and cause.sort in ("sandbox", "network", "shell", "path")) and not come_in_reports(hits, cause)


def _require_its_fix(command: Command, failures: list[Episode], wanted: set[str]) -> None:
    latest = [(one, one.attempt.first_error) for one in failures[-MOST_EPISODES:]]
    changes = (difference.new for one in latest for way in ways_past(*one) for difference in way.differences)
    if wanted.isdisjoint(set(terms(" ".join(changes))) - set(terms(command.text))):
        instead = commonest(one_line(way.then) for one in latest if (way := recovery_of(*one)) and way.differences)
        raise RefusedError(
            f"History refutes it: {code(command.text)} failed {counted(len(failures), 'time')} in "
            f"{counted(sessions_of(failures), 'session')}, with “{clip(failures[-1].attempt.first_error, 160)}”."
            + f" What worked next: {code(instead)}."
            * bool(instead)
        )


def _refuse_ban_on_the_fix(command: Command, form: Trigger, history: History) -> None:
    if form.matches(Attempt("shell", one_line(command))) and (worked := history.replay(form).worked):
        raise RefusedError(
            f"History refutes it: {code(command.text)} mends this failure, and worked {counted(worked, 'time')}."
        )


def _told(named: Command, history: History) -> str:
    """How the command has fared, in words. Calls with more flags count, since a draft leaves out those that vary."""
    record, name = _record(named, history, is_exact=False), code(clip(_as_counted(named), 80))
    if len(named.words) == 1 and not record.worked:
        return ""  # more likely a name, such as a branch's, that once began a line by mistake
    if record.worked or record.failed:
        reports = sum(is_a_report(one.attempt) for one in record.failed)
        why = f" ({reports} by reporting on the code)" * bool(reports)
        return f"{name} worked {len(record.worked)}, failed {len(record.failed)}{why}"
    is_a_program = any(_runs(one.attempt, named.program) for one in history.naming(named.program))
    return f"{name} {NEVER_SEEN}" * is_a_program  # other code in backticks is a name or a path


def _as_counted(named: Command) -> str:
    """`gh api graphql -f query=x` gives `gh api graphql -f …`: calls with any other value count too."""
    compared = {*programs.names(named), *flags(named), *(word for word in operands(named) if "/" in word)}
    words = [one if one in compared else "…" for word in named.words for one in _without_its_value(word)]
    return " ".join([*named.variables, *(word for word, _ in groupby([named.words[0], *words[1:]]))])


def _without_its_value(word: str) -> list[str]:
    return [word.partition("=")[0], "…"] if word.startswith("-") and "=" in word else [word]


def _runs(attempt: Attempt, program: str) -> bool:
    return any(command.program == program for command in attempt.commands)
