"""The call that a spoken rule bans, or the check that it asks for, where its words leave no doubt."""

import dataclasses
import re

from afterwit import shell
from afterwit.attempt import Attempt, Remark
from afterwit.lesson import Fix, Trigger
from afterwit.mine import citing
from afterwit.mine.history import History, Signal
from afterwit.mine.knowledge import programs
from afterwit.mine.speech import cues
from afterwit.mine.speech.sentences import EDIT, Sentence, sentences
from afterwit.text import commonest, terms

_TOKEN = re.compile(r"`[\w./ =*-]+`|[A-Za-z0-9_./=*-]+(?: -[\w-]+)*")
_PLACES = frozenset(terms("file folder directory under inside"))  # they narrow no path
_THE_END = frozenset(terms("say finish"))


def with_banned_calls(heard: Trigger, sentence: Sentence, history: History) -> Trigger:
    """ "Never edit the files in db/old" and "always use pnpm instead of npm" name calls, if such a one was made."""
    banned = [one for one in sentence.order if one.is_banned]
    is_edit = any(one.root == EDIT for one in banned)
    first, comma, rest = sentence.rule.partition("`, ")
    if comma and first.count("`") == 1 and not any(word.has("conditions", "instead") for word in _words(rest)):
        # What to do instead may have the same words: "never run `pip install`, use `uv pip install`".
        ban = next(iter(sentences(f"{first}`")), None)
        if ban and ban.order and all(one.is_banned for one in ban.order):
            alone = with_banned_calls(heard, ban, history)
            others = rest.split("`")[1::2]  # with none, or with a flag, it may be another form of the same call
            is_apart = others and not any(code[:1] == "-" or alone.matches(Attempt("shell", code)) for code in others)
            return alone if is_apart and rest[0] != "`" else heard  # a list of bans is more than its first
    wanted = {one.term for one in banned if one.root != EDIT} - (_PLACES if is_edit else frozenset())
    naming = [token for token in _TOKEN.finditer(sentence.rule) if not wanted.isdisjoint(terms(token[0]))]
    if not (sentence.is_lasting and naming):
        return heard
    start, end = naming[0].start(), naming[-1].end()
    named, before, after = sentence.rule[start:end], _words(sentence.rule[:start]), _words(sentence.rule[end:])
    has_an_if = any(word.has("conditions") for word in (*before[: -1 if is_edit else None], *after))
    says_more = len(sentence.order) - len(banned) > (0 if is_edit else len(wanted))  # than what to use instead
    if has_an_if or says_more or any(word.has("instead") for word in after) or "`" in named.strip("`"):
        return heard
    calls = _edits(heard, named) if is_edit else _commands(heard, named)
    return calls if calls and wanted <= set(terms(named)) and history.matching(calls) else heard


def fix_of(line: str, sentence: Sentence, signals: list[Signal], history: History) -> Fix:
    """ "Run `make lint` before you finish" names a check that a hook can ask for when the turn ends."""
    rule, words = sentence.rule, _words(sentence.rule)
    running, before = (next((word for word in words if word.has(role)), None) for role in ("running", "before"))
    if not (running and before) or any(one.is_banned for one in sentence.order):
        return Fix(line)
    quoted = rule.split("`")[1::2]
    named = quoted[0] if len(quoted) == 1 else rule[running.end : before.start]
    is_at_the_end = not _THE_END.isdisjoint(terms(rule[before.end :]))
    found = (one for one in shell.commands(named) if programs.is_check(one) or is_at_the_end)
    check = Trigger(commands=tuple(programs.head(one) for one in found if programs.does_work(one)))
    if not (check.commands and len(quoted) < 2 and (quoted or all(map(history.naming, check.commands)))):
        check = Trigger(commands=_run_on_being_told(signals) if is_at_the_end and not quoted else ())
    return Fix(line, check, before_done=True) if check.commands else Fix(line)


def _run_on_being_told(signals: list[Signal]) -> tuple[str, ...]:
    """What "the linter" is: the check that the agent then ran at once, on most of these occasions."""
    firsts = []
    for digest, remark, *_ in signals:
        calls = digest.attempts[remark.position :][:1] if isinstance(remark, Remark) else []
        firsts += [programs.head(one, 3) for call in calls for one in call.commands if programs.only_checks(one)][:1]
    head = commonest(firsts)
    return (head,) if 2 * firsts.count(head) > len(signals) > 1 and citing.is_plain(head) else ()


def _words(text: str) -> list[cues.Word]:
    return list(cues.read(text)[1])


def _edits(heard: Trigger, named: str) -> Trigger | None:
    path = named.strip("`").removeprefix("./").rstrip("/")
    is_a_path = " " not in path and any(sign in named for sign in "`/.")
    return dataclasses.replace(heard, kind="edit", paths=(path, f"{path}/*")) if is_a_path else None


def _commands(heard: Trigger, named: str) -> Trigger | None:
    """Without backticks, `sleep` or `find` may be no program."""
    command = next(iter(shell.commands(named.strip("`"))), None)
    if not (command and command.words[0] and ("`" in named or command.words[1:] or programs.does_work(command))):
        return None
    flags = tuple(word for word in command.words if word.startswith("-"))
    name = " ".join(word for word in command.words if word not in flags)
    return dataclasses.replace(heard, kind="shell", commands=(name,), has=flags)
