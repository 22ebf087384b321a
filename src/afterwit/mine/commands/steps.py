"""The steps that an agent took, in a form that can be compared between sessions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations, groupby

from afterwit.mine import wording
from afterwit.mine.commands import programs
from afterwit.mine.commands.shell import Command
from afterwit.mine.trail import Step, Trail

MAX_STEPS = 14  # kept of one turn
MAX_SHARED = 7  # steps of one procedure
SHARED = 0.4  # of the sessions, for a step or an argument to be part of the procedure
VARIES = "…"
_VARYING = re.compile(r"(?<![A-Za-z\d.])(?<!^-)(?!(?<==)[01]$)(?:(v?)\d+(?:\.\d+)*|[0-9a-f]{7,40})(?![A-Za-z])")
_OF_THIS_WEEK = {f"git {verb}" for verb in ("add", "push", "pull", "checkout", "switch", "merge", "rebase", "fetch")}
_LASTING_REFS = {"origin", "upstream", "HEAD", "main", "master", "develop", "trunk"}
_ONLY_LOOKS = re.compile(r"git (?:status|branch|remote|rev-parse|rev-list|ls-\w+|config)\b|.*\b(?:help|auth)\b")
_NO_STEP = {"--version", "-version", "-V", "--help", "--continue", "--abort"}  # as a command's last word
_PERSON = re.compile(
    r"(?P<flag>--(?:add-)?(?:author|committer|assignee|reviewer|email)s?[= ])(?!@me\b|-)\S+"
    r"|(?<![\w.+-])(?!git@)[\w.+-]++@[\w-]++\.[a-z]{2}\S*"
)
EVERYDAY = {"git status", "git diff", "git log", "git show", "git add", "git commit", "git branch", "git rev-parse"}


def outline(trail: Trail, steps: Iterable[Step]) -> str:
    """One line for each distinct command that worked: its head, a tab, and the arguments that may be stable."""
    lines: dict[str, str] = {}
    for step in steps:
        if len(lines) >= MAX_STEPS:
            break
        if step.worked and step.call.kind == "mcp":
            lines.setdefault(step.call.tool, "")
        for command in step.commands if step.worked else ():
            head = command.head
            if (
                head not in lines
                and "afterwit" not in head
                and _NO_STEP.isdisjoint(command.words[-1:])
                and (programs.does_work(command) or command.program == "git")
            ):
                lines[head] = spelling(command)
    return trail.portable_lines("\n".join(f"{head}\t{line}" for head, line in lines.items()))


@lru_cache(maxsize=2048)
def spelling(command: Command) -> str:
    named = command.head.split()
    words = (word if word in named else _generalised(word) for word in command.words[1:14])
    if command.head in _OF_THIS_WEEK:  # a branch or file that many sessions share is still passing work
        words = (w if w[:1] == "-" or w.rpartition("/")[2] in (*named, *_LASTING_REFS) else VARIES for w in words)
    return " ".join([command.words[0], *words])


def _generalised(word: str) -> str:
    return _VARYING.sub(r"\1<n>", word) if len(word) < 60 and word.isprintable() and " " not in word else VARIES


def heads(outlined: str) -> list[str]:
    return [line.partition("\t")[0] for line in outlined.split("\n") if line]


def is_routine(head: str) -> bool:
    """Every agent does this without being told."""
    return head in EVERYDAY or programs.is_check(head)


def shared_steps(outlines: Sequence[str], only: Sequence[str] = ()) -> dict[str, str]:
    """The commands that many of these turns have in common, in their usual order, as usually spelt."""
    outlines = [outlined for outlined in outlines if outlined]
    spellings: dict[str, list[str]] = defaultdict(list)
    for outlined in outlines:
        for head, _, spelt in (line.partition("\t") for line in outlined.split("\n")):
            spellings[head].append(spelt or head)
    frequent = [head for head, spelt in spellings.items() if len(spelt) >= max(2, SHARED * len(outlines))]
    needed = [head for head in frequent if not _ONLY_LOOKS.match(head)]
    if "git stash" in needed:  # an outline holds the way there, and not the way back
        needed = [head for head in needed if head not in ("git stash", "git switch", "git checkout")]
    common = set(sorted(needed, key=lambda head: (-len(spellings[head]), head))[:MAX_SHARED])
    before = Counter(
        pair for outlined in outlines for pair in combinations([h for h in heads(outlined) if h in common], 2)
    )
    ordered = only or sorted(common, key=lambda head: (sum(before[h, head] > before[head, h] for h in common), head))
    return {head: step for head in ordered if not programs.is_unsafe(step := _usual_spelling(head, spellings[head]))}


def _usual_spelling(head: str, spellings: list[str]) -> str:
    counts = Counter(word for spelt in spellings for word in set(spelt.split()))
    stable = {word for word, count in counts.items() if count >= max(2, SHARED * len(spellings))} | set(head.split())
    closest = min(spellings, key=lambda spelt: (-len(stable.intersection(spelt.split())), len(spelt), spelt)).split()
    words = closest[:1] + [
        word if word in stable else VARIES for word in closest[1:] if word in stable or word[0] != "-"
    ]
    return _PERSON.sub(rf"\g<flag>{VARIES}", " ".join(word for word, _ in groupby(words)))


def numbered(steps: Iterable[str]) -> str:
    return "\n".join(f"{number}. {wording.code(step)}" for number, step in enumerate(steps, 1))
