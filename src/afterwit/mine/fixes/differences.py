"""The smallest differences between a command that failed and one that was run after it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple

from afterwit.attempt import Attempt
from afterwit.mine.knowledge import programs
from afterwit.shell import Command, is_rooted

LONGEST_RUNNER = 7  # words put before a program: `mise exec --`, `docker compose exec -T app python`
# They change what is printed, so they mend nothing.
QUIET = frozenset(
    "-v -vv -vvv --verbose --verbosity --log-level --reporter -q --quiet -s --silent --tb --color --no-color --debug "
    "--stacktrace --progress -h --help".split()
)
MOST_CHANGES = 4  # a call that differs in more ways is another call

Sort = Literal["start", "variable", "flag", "operand", "folder", "escalation"]
SORTS: tuple[Sort, ...] = ("start", "variable", "flag", "operand", "folder", "escalation")  # the likeliest cause first


class Difference(NamedTuple):
    """`pytest -q` to `uv run pytest -q` is the `start` from `pytest` to `uv run pytest`. Either side may be empty."""

    sort: Sort
    old: str = ""
    new: str = ""

    @property
    def name(self) -> str:
        """Of the variable, flag or program that was brought in."""
        return re.split("[= ]", self.new, maxsplit=1)[0]

    @property
    def value(self) -> str:
        return self.new[len(self.name) + 1 :]

    @property
    def novelty(self) -> str:
        """What the fix brings in: `pnpm` in place of `npm`, the `uv run` before `pytest`, a flag's name."""
        if self.sort != "start":
            return self.name if self.sort in ("variable", "flag") else ""
        return " ".join(word for word in self.new.split() if word not in self.old.split() and word.strip("-"))

    @property
    def is_an_addition(self) -> bool:
        return self.sort in ("variable", "flag", "operand") and not self.old

    @property
    def runner(self) -> str:
        """`uv run`, of the start from `pytest` to `uv run pytest`."""
        is_wrapped = self.sort == "start" and self.new.endswith(f" {self.old}")
        return self.new.removesuffix(self.old).strip() if is_wrapped else ""

    @property
    def keeps_its_program(self) -> bool:
        """It starts the same program in another way: under a runner, by its path, or with a word put in."""
        program = self.old.partition(" ")[0].rpartition("/")[2].removesuffix("3")  # `python3` is `python`
        return self.sort == "start" and any(word.startswith(program) for word in re.split("[/ ]", self.new))


class Change(NamedTuple):
    differences: list[Difference]
    lost: list[str]  # the failed command's subcommands and operands that the later one lacks; with none, it is one job


def between(failed: Attempt, old: Command, later: Attempt, new: Command) -> Change | None:
    """None if the two have nothing to do with each other."""
    if not (anchors := _anchors(old, new)):
        return None
    before, after = old.words[anchors[0] :], new.words[anchors[1] :]
    names_something = _with_value("-s", new, old) != "-s" and set(old.words) <= set(new.words)
    quiet = QUIET - {"-s"} if old.program == "git" or names_something else QUIET  # in git, it signs off
    added = [_with_value(flag, new, old) for flag in flags(new) if flag not in (*flags(old), *quiet)]
    added = [flag for flag in added if any(word.startswith(re.split("[= ]", flag)[0]) for word in after)]
    dropped = [flag for flag in flags(old) if flag not in (*flags(new), *quiet)]
    settings = [word for flag, word in pairwise(before) if flag[:1] == "-" and flag not in new.words and word.isalnum()]
    settings = [word for word in settings if word not in programs.names(old)]
    optional = ["run"] * (old.program in ("npm", "pnpm", "yarn"))
    # The `exec` of `mise exec`, with which both start, does not keep that of `bundle exec`.
    same = 1 + len(list(takewhile(bool, map(str.__eq__, before[1:], after[1:]))))
    kept = (*new.words[: anchors[1]], *after[same:], *settings, *optional)
    lost = [word for word in plain(before[same:]) if word not in kept]
    values = [] if lost and dropped else [Difference("flag", "", flag).value for flag in added]
    gained = [word for word in plain(after[1:]) if word not in (*old.words, *values, "env", *_set_by(new))]
    found = [*_start(old, new, anchors, lost, gained), *_variables(old, new), *_flags(old, new, dropped, added)]
    if (lost or gained) and not (found and found[0].sort == "start" and anchors == (0, 0)):
        flag = next((flag for flag, word in pairwise(before) if flag[:1] == "-" and [word] == lost[:1]), "")
        value = [word for same, word in pairwise(after) if same == flag and word[:1] != "-"]
        found.append(_swap("".join(lost[:1]), value[:1] or gained))
    valued = ((word, other) for word in before for other in after if word[:1] == "-" and word not in after)
    found += [
        Difference("operand", word, other)
        for word, other in valued
        if "=" in word and other.startswith(word[: word.find("=") + 1])
    ]
    if later.escalated and not failed.escalated:
        found.append(Difference("escalation"))
    folders = failed.folder_of(old), later.folder_of(new)
    if folders[0] != folders[1] and not any(map(is_rooted, folders)):
        found.append(Difference("folder", *(folder or "." for folder in folders)))
    lost += [name for name in programs.names(old)[1 : anchors[0]] if anchors[1] and name not in (*new.words, "-m")]
    return Change(found, lost) if len(found) <= MOST_CHANGES + 1 else None


def _flags(old: Command, new: Command, dropped: list[str], added: list[str]) -> Iterator[Difference]:
    """A flag that hands its value on to another was renamed: neither is of use without the other."""
    values = {word: flag for flag, word in given(old) if flag in dropped and word[:1] != "-"}
    renamed = {values[word]: flag for flag, word in given(new) if word in values and flag not in flags(old)}
    renamed = {flag: other for flag, other in renamed.items() if other in flags(new)}
    novel = [flag for flag in added if Difference("flag", "", flag).name not in renamed.values()]
    yield from (Difference("flag", flag) for flag in dropped if flag not in renamed)
    yield from (Difference("flag", "", flag) for flag in novel)
    yield from (Difference("operand", flag, other) for flag, other in renamed.items())
    if len(dropped) == 1 and not renamed:  # of several, the one that stands in its place
        in_its_place = flags(new)[flags(old).index(dropped[0]) :][:1]
        instead = (one for one in added if not added[1:] or Difference("flag", "", one).name in in_its_place)
        yield from (Difference("operand", dropped[0], one) for one in instead)


def given(command: Command) -> Iterator[tuple[str, str]]:
    """Each word with the next, where `--name=value` is two."""
    return pairwise(part for word in command.words for part in (word.split("=", 1) if word[:2] == "--" else [word]))


def has_the_same_target(old: Command, new: Command) -> bool:
    """As `gh api …/pulls/12` has that of `gh pr edit 12`, and `npm run test:unit` that of `npm test`."""
    parts = {part for word in new.words[1:] for part in (word, *re.split("[/:._]", word))}
    return not parts.isdisjoint(operands(old)[:1] or programs.names(old)[1:][-1:])


def plain(words: Sequence[str]) -> list[str]:
    return [word for word in words if word and not word.startswith("-")]


def operands(command: Command) -> list[str]:
    return plain(command.words[len(programs.names(command)) :])


def flags(command: Command) -> list[str]:
    return [
        word.partition("=")[0] for word in command.words[1:] if word.startswith("-") and word.strip("-")[:1].isalpha()
    ]


def _anchors(old: Command, new: Command) -> tuple[int, int] | None:
    """The place in each of the first word that they share. What stands before it only starts the job."""
    if old.words[0].removeprefix("./") == new.words[0].removeprefix("./"):
        return 0, 0
    near = new.words[: LONGEST_RUNNER + 1]
    if (script := old.words[0].removeprefix("./")) in near:  # `./a.sh` and `bash a.sh`
        return 0, near.index(script)
    for at, word in enumerate(old.words[: LONGEST_RUNNER + 1]):
        is_kin = at == 1 and word in near[1:] and old.program[:4] in near[near.index(word, 1) - 1]  # `python3 -c`
        if word[1:] and word in near and (is_kin or not word.startswith("-")):
            return at, near.index(word)
        if at and word == new.program:  # `bundle exec rspec` and `bin/rspec`
            return at, 0
    return (1, 1) if old.program == new.program else None


def _start(old: Command, new: Command, at: tuple[int, int], lost: list[str], gained: list[str]) -> Iterator[Difference]:
    """Another program, a runner put before it or taken away, or another subcommand."""
    names, theirs = programs.names(old), programs.names(new)
    if 0 not in at and old.words[at[0] :][:1] == ("run",) and not set(theirs[at[1] + 1 :][:1]) <= set(old.words):
        # `vitest run` and `npm run unit` share a word, and no job.
        yield Difference("start", " ".join(old.words[: at[0] + 1]), " ".join(theirs[: at[1] + 2]))
    elif at != (0, 0):
        ends = (at[0] + 1, at[1] + 1) if 0 in at else at
        ours = [word for word in old.words[: ends[0]] if word in names or not word.startswith("-")]
        start = [word for word in new.words[: ends[1]] if word not in ("env", *_set_by(new))]
        is_at_a_name = 0 in at or old.words[at[0] :][:1] == theirs[len(start) :][:1]
        while not is_at_a_name and start[1:] and start[-1].startswith("-"):
            start.pop()  # a flag of the other program, before the operand that they share
        yield Difference("start", " ".join(ours), " ".join(start))
    elif lost and lost[0] in names:
        first = names.index(lost[0])
        ours = [*names[:first], *takewhile(lost.__contains__, names[first:])]
        swapped = [*takewhile(lambda word: word not in old.words, theirs[first:])] * (theirs[:first] == names[:first])
        start = [*names[:first], *swapped]
        is_whole = swapped and (ours[-1] != names[-1] or " ".join(start).startswith(programs.head(new, 1)))
        yield Difference("start", " ".join(ours), _as_typed(start if is_whole else theirs, new, old))
    elif gained and not lost and (later := [one for one in new.words[new.words.index(gained[0]) :] if one in names]):
        ours, start = list(names[: names.index(later[0]) + 1]), list(new.words[: new.words.index(later[0]) + 1])
        yield Difference("start", " ".join(ours), " ".join(start))


def _as_typed(names: Sequence[str], new: Command, old: Command) -> str:
    """With any setting that was put between them: `pnpm --filter web e2e`."""
    typed = new.words[: new.words.index(names[-1]) + 1] if names else ()
    whole = [word for word in typed if word in names or word not in old.words]
    return " ".join(whole if plain(whole) != plain(names) else names)


def _swap(old: str, gained: list[str]) -> Difference:
    """For a path, another path. Of two lists such as `os=a,name=b`, the parts that differ."""
    alike = [word for word in gained if "/" in word or not gained[1:]] if "/" in old else gained
    ours, theirs = old.split(","), "".join(alike[:1]).split(",")
    parts = ",".join(one for one in ours if one not in theirs), ",".join(one for one in theirs if one not in ours)
    return Difference("operand", *parts)


def _variables(old: Command, new: Command) -> Iterator[Difference]:
    before, after = _set_by(old), _set_by(new)
    names = {assignment.partition("=")[0] for assignment in after}
    yield from (Difference("variable", "", added) for added in after if added not in before)
    yield from (Difference("variable", gone) for gone in before if gone.partition("=")[0] not in names)


def _set_by(command: Command) -> tuple[str, ...]:
    """Its variables, also those that a runner passes on: `mise exec -- env CI=1 make`."""
    passed = command.words[command.words.index("env") + 1 :] if "env" in command.words else ()
    return (*command.variables, *takewhile(lambda word: "=" in word, passed))


def _with_value(flag: str, new: Command, old: Command) -> str:
    """As it was typed: `-tags=slow`, or `--bin shop`."""
    for word, following in zip(new.words, (*new.words[1:], "-"), strict=True):
        if word.startswith(f"{flag}="):
            return word
        if word == flag and not following.startswith("-") and following not in old.words:
            return f"{flag} {following}"
    return flag
