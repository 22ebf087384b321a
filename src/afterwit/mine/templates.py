"""Learns errors' templates: the line, less the parts that vary from one time to the next."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from afterwit.attempt import Attempt
from afterwit.lesson import GAP
from afterwit.mine.output import SHELL_SAYS

SHORTEST = 8  # fixed characters; fewer would match lines of any kind
WORDS_FOR_A_GAP = 5  # a shorter line with one word changed is another error

_VARIES = re.compile(
    r"^\[[^\]]+\] "  # a task runner's label
    r"|(?:(?<![^\s'\"`(\[])|(?=[)\],]))"  # tried once a word, and not at each of its letters
    r"[^\s'\"`(\[]*(?:[/\\@$~]|(?<!\S)\.(?= ))[^\s'\"`)\],]*"  # a path, URL or address
    r"|(?<![\w.-])[\w.-]+\.\w{1,6}(?=[:(]\d)"  # the file of a line number
    r"|(?<![\w-])(?![A-Z]+\d+\b)[\w-]*\d[\w.-]*"  # a number or an id, but no error's code
)
_QUOTED = re.compile(r"""(?<!\w)['"`][^'"`]{1,200}['"`](?!\w)""")
_GAPS = re.compile(rf"^\W*{GAP}\W*|\W*{GAP}\W*$|{GAP}(?:\W*{GAP})+")


@lru_cache(maxsize=20_000)
def masked(line: str) -> str:
    """`cat: src/a.py: line 3: bad` gives `cat: … line …: bad`. Empty if too little is left."""
    template = _GAPS.sub(
        GAP, _VARIES.sub(GAP, line[shell.end() :] if (shell := SHELL_SAYS.match(line)) else line)
    ).strip(f"{GAP} ")
    return template if len(template.replace(GAP, "")) >= SHORTEST else ""


def without_echoes(line: str, attempt: Attempt) -> str:
    """An error that repeats what a command was given is the same error, whatever that was."""
    for command in attempt.commands:
        for word in command.words[2:]:
            if len(word) >= SHORTEST // 2 and word in line and not word.startswith("-"):
                line = re.sub(rf"(?<!\w){re.escape(word)}(?!\w)", GAP, line)
    return line


def learned(templates: Iterable[str]) -> dict[str, str]:
    """For each template that differs from others in one word or in what it quotes, the one that they share."""
    kin: dict[str, list[str]] = defaultdict(list)
    for template in sorted(set(templates)):
        words = template.split(" ")
        for at in range(len(words)) if WORDS_FOR_A_GAP <= len(words) <= 30 else ():
            kin[" ".join([*words[:at], GAP, *words[at + 1 :]])].append(template)
        if len(words) > WORDS_FOR_A_GAP and len(_QUOTED.findall(template)) > 1:
            kin[_QUOTED.sub(GAP, template)].append(template)
    shared: dict[str, str] = {}
    for wider, members in sorted(kin.items(), key=lambda pair: (-len(pair[1]), pair[0])):
        if len(members) > 1 and (wider := masked(wider)):
            shared |= {member: wider for member in members if member not in shared}
    return shared
