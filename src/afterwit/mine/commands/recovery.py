"""Finds what worked after a command failed, and names the difference."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from afterwit.mine.commands import programs
from afterwit.mine.commands.causes import Failure
from afterwit.mine.commands.shell import Command
from afterwit.mine.trail import Step, Trail

LOOKAHEAD = 12  # calls; a fix that takes longer is new work, not a recovery
NEXT = 2  # calls; a fix this soon after the failure is hardly chance
SOON = 4  # calls; with only looking in between, another command on the same operands is a second try
MIN_LIKENESS = 0.34  # of the two commands' words; below it the later one does something else
FixKind = Literal["escalation", "variable", "folder", "command", "flag", "setup", "unwrapped", "rewrite", "retry"]
_NUMBER = re.compile(r"(?<![\w.])(?:\d+|[0-9a-f]{7,40})(?![\w.])")
_ASKS_FOR_HELP = frozenset({"--help", "-h", "--version", "help"})
_ASKS_ALONE = ("-l", "--list", "run", "-v", "-V", "-version")  # when nothing else follows the program
_ONLY_NAMES = frozenset({"which", "type", "command", "install", "add", "list", "info"})  # a program, without running it
_RUNS_ANOTHER = ("docker exec", "docker compose exec", "docker compose run", "kubectl exec", "ssh")
_FOLDER_FLAGS = ("--manifest-path", "--prefix", "--cwd", "--dir", "--directory", "-C")
_TOKEN = re.compile(r"[A-Za-z][\w.]*")


class Fix(Struct, frozen=True):
    kind: FixKind
    change: str  # the variable, folder, command or flag that made the difference
    command: Command
    index: int  # of the step that worked
    after_edits: bool  # files changed in between, so the difference may not be why it worked
    before: str = ""  # what a rewrite replaced


def find_fix(trail: Trail, index: int) -> Fix | None:
    failed = trail.steps[index]
    assert failed.failure
    edited, between = False, list[Command]()
    fallback = None
    for at, step in enumerate(trail.after(index, LOOKAHEAD), index + 1):
        edited |= step.call.kind == "edit" and step.call.status != "failed"
        twin = _twin(failed.failure, step, is_next=not between and not edited and at - index <= SOON)
        if twin and _got_past(failed.failure, step):
            kind, change, before = _difference(trail, failed, step, twin, between)
            fix = Fix(kind, change, twin, at, edited, before)
            if kind == "rewrite" and not change and step.worked:
                fallback = fallback or fix  # it may be other work, with the real fix still to come
            elif step.worked or kind in ("escalation", "variable"):
                return fix
            elif step.failure and step.failure.cause == "ordinary" and kind not in ("rewrite", "retry"):
                fallback = fallback or fix
        if step.worked:
            between += [command for command in step.commands if _may_set_up(command)]
    return fallback


def _may_set_up(command: Command) -> bool:
    asks = programs.only_looks(command) or _lists(command)
    return (programs.does_work(command) and not asks) or programs.is_chore(command)


def _lists(command: Command) -> bool:
    """It asks what the program is, or can do."""
    return not _ASKS_FOR_HELP.isdisjoint(command.words) or " ".join(command.words[1:]) in _ASKS_ALONE


def _got_past(failure: Failure, step: Step) -> bool:
    """It worked, or it failed for a second reason."""
    return step.worked or bool(step.failure and step.failure.cause != failure.cause)


def _twin(failure: Failure, step: Step, *, is_next: bool) -> Command | None:
    """The command of this step that tries the same thing again."""
    scored = ((_resemblance(failure, command, is_next), command) for command in step.commands)
    resemblance, best = max(scored, key=lambda pair: pair[0], default=(0, None))
    return best if resemblance >= MIN_LIKENESS else None


def _resemblance(failure: Failure, command: Command, is_next: bool) -> float:
    failed = failure.command
    if programs.is_glue(command) or (_lists(command) and not _lists(failed)):
        return 0
    if failure.cause == "refused" and is_next and command.program != failed.program:
        return float(command.program in _TOKEN.findall(failure.line.rstrip(".")))
    if programs.does_work(failed) and not programs.does_work(command) and command.head != failed.head:
        return 0
    likeness = _likeness(failed, command)
    if command.head == failed.head or _wraps(command, failed):
        return likeness + 1
    if failure.cause == "unknown_task" and is_next and _is_sibling(failed, command):
        return likeness + MIN_LIKENESS
    if programs.only_looks(command) and not programs.only_looks(failed):
        return 0
    if command.program == failed.program and failure.cause not in ("unknown_task", "unknown_flag"):
        # `git status` does not mend `git commit`, but `bun run test` may mend `bun test`.
        is_second_try = is_next and (same_job(failed, command) or _same_number(failed, command))
        return likeness + MIN_LIKENESS if is_second_try else 0
    if same_job(failed, command):
        return likeness + MIN_LIKENESS
    if failure.cause == "missing_program":
        return likeness + MIN_LIKENESS * (is_next and bool(set(failed.operands) & set(command.operands)))
    is_alike = _both_check(failed, command) or all(map(programs.installs_a_package, (failed, command)))
    is_alike |= failure.cause == "other" and failed.words[1:] == command.words[1:]
    is_other_runner = is_next and is_alike and _last_word(failed) == _last_word(command) != ""
    return likeness + MIN_LIKENESS if is_other_runner else likeness if likeness >= 2 * MIN_LIKENESS else 0


def _last_word(command: Command) -> str:
    return "".join(command.operands[-1:])


def _is_sibling(failed: Command, other: Command) -> bool:
    """It may be the task that was meant."""
    return (failed.program == other.program and failed.operands[:1] == other.operands[:1]) or _both_check(failed, other)


def _both_check(one: Command, other: Command) -> bool:
    return programs.is_check(one.head) and programs.is_check(other.head)


def _same_number(one: Command, other: Command) -> bool:
    """Of an issue or a pull request, reached through another subcommand."""
    numbers = (set(_NUMBER.findall(" ".join(command.operands[:3])[:200])) for command in (one, other))
    return bool(set.intersection(*numbers))


@lru_cache(maxsize=256)
def _tokens(words: tuple[str, ...]) -> frozenset[str]:
    return frozenset(_TOKEN.findall(" ".join(words)[:300]))


def _likeness(one: Command, other: Command) -> float:
    ours, theirs = _tokens(one.words), _tokens(other.words)
    return len(ours & theirs) / (len(ours | theirs) or 1)


def _wraps(outer: Command, inner: Command) -> bool:
    return bool(_place_in(outer, inner)) and _ONLY_NAMES.isdisjoint(outer.words)


def _place_in(outer: Command, inner: Command) -> int:
    """Where among its words one command names another's program, or 0. `python3` is `python` too."""
    names = [word.rstrip("3") for word in (outer.program, *outer.words[1:7])]
    return names.index(name) if (name := inner.program.rstrip("3")) in names else 0


def same_job(failed: Command, other: Command) -> bool:
    """`npm test` and `pnpm run test:unit`, `python` and `python3`, `pytest` and `make test`."""
    if failed.program != other.program and other.program.rstrip("0123456789.").endswith(
        failed.program.rstrip("0123456789.")
    ):
        return failed.head.partition(" ")[2] in other.head or not other.head.partition(" ")[2]
    ours, theirs = (re.split(r"[ :_-]", command.head) for command in (failed, other))
    jobs = [[word for word in words[len(words) > 1 :] if word not in ("run", "exec", "")] for words in (ours, theirs)]
    if failed.program == other.program and min(map(len, jobs)) > 1 and jobs[0][0] == jobs[1][0]:
        jobs = [words[1:] for words in jobs]  # one tool, asked for two things
    return any(a == b or (min(len(a), len(b)) > 3 and (a in b or b in a)) for a in jobs[0] for b in jobs[1])


def _difference(
    trail: Trail, failed: Step, step: Step, twin: Command, between: list[Command]
) -> tuple[FixKind, str, str]:
    assert failed.failure
    old = failed.failure.command
    if step.call.escalated and not failed.call.escalated:
        return "escalation", "", ""
    if variables := [value for value in _variables(step, twin) if value not in _variables(failed, old)]:
        return "variable", "\n".join(variables), ""
    if (
        failed.failure.thing
        and old.text.startswith(f"{failed.failure.thing} ")
        and twin.program == old.program != failed.failure.thing
    ):
        return "unwrapped", "", ""
    if twin.filter and not old.filter and (at := step.commands.index(twin)):  # what feeds it is no step before it
        return "command", f"{step.commands[at - 1].text} | {invocation(twin)}", ""
    if (started := invocation(twin, old)) != invocation(old):
        if failed.failure.cause == "missing_program":  # only the program is replaced, whatever it was asked to do
            started = started.removesuffix(old.head.removeprefix(old.program))
        if failed.failure.cause == "unknown_task" and not twin.operands:  # its flags are part of what replaces it
            started = " ".join([started, *(flag for flag in twin.flags if not programs.is_idle_flag(flag))])
        return "command", started, ""
    added = [flag for flag in twin.flags if flag not in old.flags and not programs.is_idle_flag(flag)]
    if failed.failure.cause in ("missing_program", "missing_module") and old.head.split()[-1] in twin.words:
        launch = twin.words[: twin.words.index(old.head.split()[-1]) + 1]
        if not set(added).isdisjoint(launch):  # the runner's own flag, which has to stand before the program
            return "command", " ".join(launch), ""
    if failed.failure.cause == "unknown_flag":
        name = failed.failure.thing.lstrip("-")
        spelt = [f"{word.partition('=')[0]}=…" for word in twin.words if word.startswith(name) and "=" in word]
        return "flag", "\n".join(added or spelt), ""
    was, now = ([_NUMBER.sub("N", word) for word in command.words] for command in (old, twin))
    gone, new = [word for word in was if word not in now], [word for word in now if word not in was]
    if reshaped := next(((a, b) for a in gone for b in new if _is_reshaped(a, b)), None):
        return "rewrite", reshaped[1], reshaped[0]
    folder = _folder(trail, step)
    if folder != _folder(trail, failed) and _likeness(old, twin) > 2 * MIN_LIKENESS:
        return "folder", folder, ""
    if moved := next((flag for flag in added if flag in _FOLDER_FLAGS), ""):
        value = next((b for a, b in pairwise(twin.text.replace("=", " ").split()) if a == moved), ".")
        return "folder", trail.relative(value.rpartition("/")[0] if value.endswith(".toml") else value), ""
    if new == [""] and not gone:  # as the `sed -i` of macOS wants
        return "flag", f"{twin.words[twin.words.index('') - 1]} ''", ""
    if added and old.head.startswith(_RUNS_ANOTHER):  # whose flag it is shows only in the whole line
        return "rewrite", "", ""
    if added and (_likeness(old, twin) >= MIN_LIKENESS or set(old.words) <= set(twin.words)):
        return "flag", "\n".join(_with_value(flag, twin, old) for flag in added), ""
    ahead = [command for command in step.commands[: step.commands.index(twin)] if command not in failed.commands]
    ahead = [command for command in ahead if _may_set_up(command) or command.program in ("source", ".")]
    if twin.words == old.words:
        setup = [c for c in (*between, *ahead) if c.head != old.head and not programs.is_check(c.head)]
        setup = setup or [c for c in (*between, *ahead) if c.head != old.head and "build" in c.head]
        return ("setup", setup[-1].text, "") if setup else ("retry", "", "")
    if len(new) == len(gone) == 1 and " " not in new[0] and ("/" not in new[0] or not programs.is_check(old.head)):
        return "rewrite", *_differing(new[0], gone[0])  # but a check of another path is other work
    return "rewrite", "", ""


def _differing(new: str, old: str) -> tuple[str, str]:
    """Of two ranges such as `main..HEAD`, only the end that differs."""
    (new_start, dots, new_end), (old_start, _, old_end) = new.partition(".."), old.partition("..")
    return (new_start, old_start) if dots and new_start and old_start and new_end == old_end else (new, old)


def _is_reshaped(old: str, new: str) -> bool:
    """The same names in another arrangement, as with a route of an API."""
    return "/" in old and "/" in new and set(old.split("/")) - {"N"} == set(new.split("/")) - {"N"}


def invocation(command: Command, failed: Command | None = None) -> str:
    """The words that start the command: `uv run pytest`, `.venv/bin/python`, `pnpm test`."""
    if failed and _wraps(command, failed):
        at = _place_in(command, failed)
        subcommands = [word for word in failed.head.split()[1:] if word in command.words[at:]]
        return " ".join([*command.words[: at + 1], *subcommands])
    return " ".join([command.words[0], *command.head.split()[1:]])


def _variables(step: Step, command: Command) -> list[str]:
    exported = [word for other in step.commands if other.program == "export" for word in other.words[1:]]
    return [*exported, *command.variables]


def _folder(trail: Trail, step: Step) -> str:
    moves = [command.words[1] for command in step.commands if command.program == "cd" and len(command.words) > 1]
    return trail.relative(moves[0] if moves else step.call.cwd or ".")


def _with_value(flag: str, command: Command, failed: Command) -> str:
    """`-tags x` and `-tags=x` are one fix; a path that the failed command had too is this run's operand."""
    for word, following in zip(command.words, (*command.words[1:], ""), strict=True):
        if word.startswith(flag + "="):
            return word
        value = r"[a-z0-9][a-z0-9_,-]*" if following in failed.words else r"\w[\w,./-]*"
        if word == flag and len(flag) > 2 and re.fullmatch(value, following):
            return f"{flag}={following}"
    return flag
