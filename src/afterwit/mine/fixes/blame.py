"""What never works here, so that to leave it out is the fix, whatever was done instead."""

import dataclasses
import glob
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from afterwit.lesson import Trigger, holds
from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes import proofs, stand_ins
from afterwit.mine.fixes.differences import flags
from afterwit.mine.fixes.errors import Error
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.fixes.recoveries import suspects
from afterwit.mine.history import Episode, History, grouped, sessions_of
from afterwit.mine.knowledge import hazards, programs
from afterwit.mine.knowledge.causes import is_from_a_hook, of_sort
from afterwit.shell import Command
from afterwit.text import code, commonest, listing

# Ways of passing a script, which some shims and sandboxes cannot take.
SCRIPTS = {"an argument of several lines": r""" -\w ["'][^"'\n]*\n""", "a here-document": r"(?: -)? <<(?!<)"}

_Blamed = Iterator[tuple[Trigger, str]]  # calls, with the advice against them


def find(error: Error, history: History) -> Iterator[Solution]:
    seen = [(what, episode) for episode in error.episodes for what in dict.fromkeys(_blamed(error, episode))]
    ballots = grouped(seen, lambda pair: pair[0]).items()
    for (calls, advice), own in sorted(ballots, key=lambda item: -sessions_of(episode for _, episode in item[1])):
        trigger = dataclasses.replace(error.met_by(calls.commands), has=calls.has, pattern=calls.pattern)
        hits = [episode for _, episode in own]
        is_misplaced = error.sort == "flag" and _works_after_dashes(trigger, hits, history)
        if is_misplaced:
            head = " ".join(calls.commands[0].split()[:2])  # a third word names a test
            hits = history.hits(trigger := dataclasses.replace(trigger, commands=(head,), lacks=("--",)))
            advice = f"Give {code(head)} {code(f'-- {calls.has[0]}')}: it takes that flag only after `--`."
        words = [*calls.commands, *map(proofs.spelt, calls.has)]
        is_enough = error.sort in ("program", "flag") or sessions_of(hits) >= MIN_SESSIONS
        if is_enough and citing.may_be_written([], words, history.public) and _is_to_blame(trigger, hits, history):
            solution = Solution(
                error=error,
                trigger=trigger,
                hits=hits,
                advice=advice,
                is_in_the_error=not (calls.pattern or is_misplaced),
                is_certain=True,
                is_unsafe=error.sort == "flag" and any(map(hazards.rehearses, calls.has)),
                is_personal=bool(calls.pattern) or error.sort == "program" or programs.is_system_tool(words[0]),
                taught=(advice,),
            )
            if not (calls.has or calls.pattern) and _runs_under_another(words[0], history):
                yield from [_by_its_runner(solution, words[0], history)] if error.sort == "program" else ()
            elif solution.is_in_the_error and calls.commands and error.sort in ("program", "flag", "task"):
                yield _with_a_stand_in(solution, calls, history)
            else:
                yield solution


def aliases(history: History) -> Iterator[Solution]:
    """A program whose flags another one rejects, since an alias or a hook has put that one in its place."""
    cause = of_sort("flag")
    seen: dict[tuple[str, str], list[Episode]] = defaultdict(list)
    for episode in history.hits(rejected := Trigger(errors=cause.errors)):
        line = rejected.error_in(episode.attempt.error)
        signer, given = line.partition(": ")[0], [c for c in episode.attempt.commands if _rejected_flag(c, line)]
        if programs.is_system_tool(signer) and given and all(signer not in (c.program, *c.words) for c in given):
            seen[given[0].words[0], signer].append(episode)
    for (program, signer), hits in seen.items():
        trigger = Trigger(commands=(program,), errors=tuple(f"{signer}: …{error}" for error in cause.errors))
        said = ((command, trigger.error_in(hit.attempt.error)) for hit in hits for command in hit.attempt.commands)
        lacked = Counter(_rejected_flag(command, line) for command, line in said if command.words[0] == program)
        such = [code(flag) for flag, _ in lacked.most_common(3) if flag and citing.is_plain(flag)]
        advice = (
            f"On this machine a hook or an alias can turn {code(program)} into {code(signer)}, which has no "
            f"{listing(such, 'or') or 'such flags'}. Call {code(signer)} itself, with its own flags."
        ) * citing.is_plain(program)
        yield Solution(
            error=Error(trigger, hits, history, cause), trigger=trigger, hits=hits, advice=advice, is_personal=True
        )


def flags_lacked_by(head: str, history: History) -> list[str]:
    """Those that a command has rejected in several sessions, and never taken."""
    rejected = Trigger(commands=(head,), errors=of_sort("flag").errors)

    def flag_of(hit: Episode) -> str:
        return _rejected_flag(rejected.culprits(hit.attempt)[0], rejected.error_in(hit.attempt.error))

    usual = (flag for flag, own in grouped(history.hits(rejected), flag_of).items() if sessions_of(own) >= MIN_SESSIONS)
    plain = [flag for flag in usual if flag and citing.is_plain(flag)][: proofs.MOST_HEADS]
    return [flag for flag in plain if not history.successes(dataclasses.replace(rejected, has=(flag,)))]


def _blamed(error: Error, episode: Episode) -> _Blamed:
    """What the error itself objects to: a program, a flag, a word that it quotes, or whatever a hook names."""
    line, attempt = error.line(episode), episode.attempt
    if attempt.outcome == "denied":
        yield from _blocked(attempt.commands, attempt.error) if is_from_a_hook(attempt.error) else ()
        return
    for command in dict.fromkeys([*suspects(attempt, line), *attempt.commands]):
        program, head = command.words[0], programs.head(command)
        if error.sort == "program" and program and citing.is_named(program, line):
            yield Trigger(commands=(program,)), f"{code(program)} is not installed on this machine, so do not call it."
            return
        if error.sort == "flag" and (flag := _rejected_flag(command, line)):
            signer = line.partition(": ")[0]  # another system tool's complaint is a matter for `aliases`
            if not (programs.runs_source(command) or (programs.is_system_tool(signer) and signer != command.program)):
                advice = f"The installed version of {code(head)} has no {code(flag)}, so do not use it."
                yield Trigger(commands=(head,), has=(flag,)), advice
            return
        if (
            error.sort in ("", "task", "sandbox")
            and not error.is_a_report
            and not programs.is_system_tool(command.program)
        ):
            yield from _quoted(command, line, error.sort)
            yield from _scripts(program.rstrip("3"), attempt.subject)  # `python` and `python3` are one program


def _quoted(command: Command, line: str, sort: str) -> _Blamed:
    names = programs.names(command)
    for word in re.findall(r"""["'`“‘]([\w@:.-]{2,40})["'`”’]""", line):
        if sort == "task" and word in names[1:]:
            head = " ".join(names[: names.index(word) + 1])
            yield Trigger(commands=(head,)), f"There is no {code(head)} here, so do not call it."
        # One of a list can be left out. A word that stands alone needs another in its place.
        elif word not in names and any(word in one.split(",") for one in command.words[1:] if "," in one):
            advice = f"Do not give {code(word)} to {code(' '.join(names))}, which rejects it."
            yield Trigger(commands=(" ".join(names),), has=(f"*{glob.escape(word)}*",)), advice


def _scripts(program: str, line: str) -> _Blamed:
    for shape, pattern in SCRIPTS.items():
        if re.search(pattern := rf"{re.escape(program)}3?{pattern}", line):
            advice = f"A script for {code(program)} fails here as {shape}: put it in a file, and run that."
            yield Trigger(commands=(program, f"{program}3"), pattern=pattern), advice


def _blocked(commands: tuple[Command, ...], said: str) -> _Blamed:
    """The most exact first: a command with a word that the hook names, the command, or a file that any is given."""
    for command in (one for one in commands if not programs.is_glue(one)):
        head = programs.head(command, 2)
        given = (part for word in command.words[1:] if word not in head.split() for part in word.split(":"))
        words = [word for word in given if word and citing.is_named(word, said)]
        if hazards.is_unsafe(f"{command.program} ") and (flag := "".join(flags(command)[:1])):  # whatever the hook says
            yield Trigger(commands=(head,), has=(flag,)), f"A hook blocks {code(f'{head} {flag}')}, so do not call it."
            continue  # it may let the program through with other flags
        if re.search(rf"\b{re.escape(head.rpartition(' ')[2])}", said):
            for word in words:
                if word.startswith("-"):
                    yield (
                        Trigger(commands=(head,), has=(word,)),
                        f"A hook blocks {code(f'{head} {word}')}, so do not call it.",
                    )
                else:
                    calls = Trigger(commands=(head,), has=(f"*{glob.escape(word)}",))
                    yield calls, f"A hook blocks any {code(head)} that names {code(word)}: go another way."
            yield Trigger(commands=(head,)), f"A hook blocks {code(head)}, so do not call it."
        for word in (one for one in words if "." in one or "/" in one):
            yield (
                Trigger(has=(glob.escape(word),)),
                f"A hook blocks any command that names {code(word)}: do without it.",
            )


def _rejected_flag(command: Command, line: str) -> str:
    """The flag, as it was typed, that a message names with or without its dash."""
    letter = re.search(r"-- ['`]?(\w)\b", line)
    named = (flag for flag in flags(command) if citing.is_named(flag, line))
    return next(named, f"-{letter[1]}" if letter and holds(command, f"-{letter[1]}") else "")


def _with_a_stand_in(solution: Solution, calls: Trigger, history: History) -> Solution:
    """What worked in the place of a thing that is not there. A line that orders the thing is put right by it."""
    head, other = calls.commands[0], stand_ins.for_calls(solution.trigger, solution.hits, history)
    if not other:
        if solution.error.sort == "program" and (way := _way_it_has_run(head, history)):
            advice = f"{code(head)} is installed on this machine, but not on PATH: {way}."
            return dataclasses.replace(solution, advice=advice)
        return dataclasses.replace(solution, swaps=tuple((flag, "") for flag in calls.has))
    if (program := other.partition(" ")[0]).endswith(f"/{head}"):
        advice = f"Use {code(program)}, not {code(head)}, which is not on PATH."
    else:
        advice = f"{re.split('[:,] ', solution.advice)[0]}: {code(other)} worked in its place."
    swaps = () if calls.has else ((head, other),)
    return dataclasses.replace(solution, advice=advice, is_in_the_error=False, swaps=swaps)


def _works_after_dashes(trigger: Trigger, hits: list[Episode], history: History) -> bool:
    """As in `cargo test -- --nocapture`."""
    passed_on = dataclasses.replace(trigger, has=(*trigger.has, "--"))
    has_worked = trigger.commands and trigger.has and history.successes(passed_on)
    return bool(has_worked) and not any(passed_on.matches(hit.attempt) for hit in hits)


def _is_to_blame(trigger: Trigger, hits: list[Episode], history: History) -> bool:
    if trigger.pattern:  # no error names a shape, so that must be the one thing that the failures share
        otherwise = history.replay(dataclasses.replace(trigger, pattern=""))
        return otherwise.failed == len(hits) and otherwise.worked > 0 and proofs.precision(trigger, hits, history) > 0.5
    return not history.on_machines_of(hits).successes(trigger)


def _runs_under_another(program: str, history: History) -> bool:
    return any(
        one.attempt.outcome == "worked" and programs.does_work(command) and program in command.words[1:6]
        for one in history.naming(program)
        for command in one.attempt.commands
    )


def _way_it_has_run(program: str, history: History) -> str:
    worked = (one.attempt for one in history.naming(program) if one.attempt.outcome == "worked")
    own = [command for one in worked for command in one.commands if command.program == program]
    if any(one.words[0] != program or holds(one, "PATH=*") for one in own):
        return "call it by its full path"
    return "source the script that sets it up, on the same line" * any(one.sourced for one in own)


def _by_its_runner(solution: Solution, program: str, history: History) -> Solution:
    """Sessions may each have started it in their own way. Any that may be written will do."""
    starts = (one for own in solution.error.recoveries for one in own.differences if one.old == program and one.runner)
    fit = commonest(one.new for one in starts if citing.may_be_written([], [one.new], history.public))
    advice = f"{code(program)} is not on PATH on this machine{f': it has worked as {code(fit)}' if fit else ''}."
    return dataclasses.replace(solution, advice=advice, is_in_the_error=not fit)
