"""A path that is not there, looked for in session after session."""

import glob
import posixpath
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple

from afterwit.attempt import PROJECT, Attempt, located
from afterwit.gate.asset import Asset
from afterwit.lesson import Fix, Trigger, line_showing
from afterwit.mine import citing, instructions
from afterwit.mine.detector import LEAST_SHARE, MANY_SESSIONS, MIN_SESSIONS, Candidate
from afterwit.mine.history import Episode, History, Signal, cost_of, grouped, sessions_of
from afterwit.mine.knowledge import programs
from afterwit.mine.knowledge.causes import of_sort
from afterwit.mine.records import Correction, Draft
from afterwit.shell import is_rooted
from afterwit.text import code, commonest, listing, terms

LOOKAHEAD = 8
WORTH_A_LINE = 3  # sessions; two agents can make the same guess by chance
MOST_NAMED = 4  # in one rule
LONG_UNUSED = 20  # sessions, and a third of all; by then the file may have moved again
ALIKE = 0.8  # of two files' names in one folder, as `lint.yml` and `lint.yaml` are
_NOT_THERE = Trigger(kind="", errors=of_sort("path").errors)
_BUILT = ("target", "dist", "build", "out", "coverage", "node_modules", "tmp")
_STAY = (
    "A `cd` can last from one call to the next. "
    "Give `cd` an absolute path, and do not assume that you are in the repository's root."
)


class Miss(NamedTuple):
    episode: Episode
    typed: str
    path: str  # from the project's top
    line: str

    @property
    def signal(self) -> Signal:
        return Signal(self.episode.digest, self.episode.attempt, self.line, cost_of([self.episode.attempt]))


def find(history: History) -> Iterator[Candidate]:
    for project in history.projects.values():
        misses = [miss for episode in project.hits(_NOT_THERE) if (miss := _miss(episode))]
        missed = {miss.path for miss in misses if _sort(miss, project) == "missing"}
        for (sort, name), own in grouped(misses, partial(_cause, missed, project)).items():
            if sort and sessions_of(miss.episode for miss in own) >= MIN_SESSIONS:
                yield {"lost": _lost, "folder": _folder, "missing": _missing, "outside": _elsewhere}[sort](
                    name, own, project
                )


def _cause(missed: set[str], history: History, miss: Miss) -> tuple[str, str]:
    """The files of a folder that does not exist have one cause, and so do those of a folder that lies elsewhere."""
    sort, parts = _sort(miss, history), miss.path.split("/")
    if sort == "missing":
        return sort, next(outer for end in range(len(parts)) if (outer := "/".join(parts[: end + 1])) in missed)
    if sort == "outside":
        is_moved = parts[0] == "~" and len(parts) > 3 and "/".join(parts[1:]) in _opened(miss)
        return sort * is_moved, "/".join(parts[:-2])
    return sort, miss.path if sort == "folder" else ""


def _miss(episode: Episode) -> Miss | None:
    attempt = episode.attempt
    line = _NOT_THERE.error_in(attempt.error)
    if attempt.outcome != "failed":
        return None
    if attempt.kind in ("read", "search"):
        typed = attempt.subject if attempt.kind == "read" else attempt.detail
        return Miss(episode, typed, typed if attempt.kind == "read" else located(typed, attempt.folder), line)
    named = {word.strip("'\"`:") for word in line.split()[1:]}
    for command in attempt.commands:
        if typed := next((word for word in command.words[1:] if word in named and word.strip("./")), ""):
            return Miss(episode, typed, located(typed, attempt.folder_of(command)), line)
    return None


def _sort(miss: Miss, history: History) -> str:
    if "s a directory" in miss.line or "EISDIR" in miss.line:
        return "folder" if not is_rooted(miss.path) else ""
    from_top = posixpath.normpath(miss.typed)
    if miss.episode.attempt.kind == "shell" and not is_rooted(miss.typed) and from_top in history.paths:
        return "lost" if from_top != miss.path or miss.typed in miss.line.partition("cd:")[2] else ""
    if miss.path.partition("/")[0] in _BUILT:
        return ""  # it is there after a build
    if miss.path in history.paths and history.paths[miss.path] >= miss.episode.digest.started:
        return ""  # it is there on some branches, or has been added
    return "outside" if is_rooted(miss.path) else "missing" if not miss.path.startswith("..") else ""


def _opened(miss: Miss) -> list[str]:
    """The paths that the next attempts used with success, in order."""
    later = (
        one.attempt
        for one in miss.episode.following(LOOKAHEAD)
        if one.attempt.outcome == "worked" and not one.attempt.error
    )
    return [path for attempt in later for path in _paths(attempt)]


def _paths(attempt: Attempt) -> list[str]:
    if attempt.kind in ("read", "edit"):
        return [attempt.subject]
    words = ((word, command) for command in attempt.commands for word in command.words[1:] if "." in word[1:])
    return [
        located(word, attempt.folder_of(command))
        for word, command in words
        if "*" not in word and citing.is_plain(word.removeprefix(PROJECT + "/"))
    ]


def _meant(path: str, miss: Miss) -> str:
    """What the agent went on to, if that is plainly what `path` should have been."""
    parent, name = posixpath.split(path)
    below = miss.path.removeprefix(path)
    for used in _opened(miss):
        folder, other = posixpath.split(used)
        if below and used.endswith(below) and used != miss.path:
            return used.removesuffix(below)
        if "." in name and (
            other == name or (folder == parent and SequenceMatcher(None, name, other).ratio() >= ALIKE)
        ):
            return used if used != path else ""
        if "." in name and posixpath.basename(folder) == posixpath.splitext(name)[0]:
            return f"{folder}/"  # the file has been split
        if "." in name and other.partition(".")[0] == name.partition(".")[0] != "" and used == _opened(miss)[0]:
            return used if used != path else ""  # it has another type now
        if "." not in name and parent and folder == parent:
            return parent
    words = set(terms(posixpath.splitext(name)[0]))
    first = "".join(_opened(miss)[:1])  # a file that has moved keeps its type, and its folder or a word of its name
    is_moved = (
        "." in name
        and first.endswith(posixpath.splitext(name)[1])
        and (first.startswith(f"{parent}/") or not words.isdisjoint(terms(first)))
    )
    return first if is_moved and first != path else ""


def _missing(path: str, misses: list[Miss], history: History) -> Candidate:
    asked = [miss.path for miss in misses]
    if asked.count(usual := commonest(asked)) > len(asked) * 2 / 3:  # one file, though its folder is gone too
        path = usual
    meant = {miss.episode.digest.origin: found for miss in misses if (found := _meant(path, miss))}
    assets = instructions.read_by((miss.signal for miss in misses), history)
    naming = next(filter(None, (instructions.lines_ordering(assets, one) for one in _spellings(path, history))), [])
    if naming and len(set(meant.values())) == len(meant):
        meant = _found_under_another_name(path, misses, history) or meant
    right = commonest(meant.values())
    agreeing = list(meant.values()).count(right)
    if history.hits(Trigger(kind="", paths=(glob.escape(right),), errors=_NOT_THERE.errors)) or 2 * agreeing <= len(
        meant
    ):
        right = ""
    candidate = _candidate(f"missing {path}", f"{code(path)} is looked for, and does not exist", misses, path)
    if agreeing < MIN_SESSIONS or not right or not citing.is_plain(f"{path} {right}"):
        candidate.reason, candidate.stability = "No two sessions show which path was meant.", 0.2
        if naming:
            candidate.title, candidate.stability = _stale(path, naming), 1
        candidate.needs = "the right path" * (sessions_of(candidate.signals) >= WORTH_A_LINE)
        return candidate
    candidate.fix = Fix(f"There is no {code(path)}: use {code(right)}.", Trigger(kind="", paths=_under(right)))
    candidate.draft, candidate.reason = Draft("rule", candidate.fix.advice), "One line points to the right place."
    rare = round(LEAST_SHARE * len(history.digests))
    candidate.least = max(WORTH_A_LINE, rare) + (agreeing < WORTH_A_LINE) * len(misses)
    if corrections := _corrections(path, right, assets, history):
        instructions.put_right(candidate, corrections)
        candidate.title = _stale(path, corrections)
    elif _is_long_unused(right, misses, history):
        candidate.reason, candidate.needs = (
            "Neither path has been used for a long time.",
            "a sign that it is still there",
        )
    return candidate


def _stale(path: str, corrections: list[Correction]) -> str:
    return f"{code(path)} does not exist, but is named in {listing(instructions.names_of(corrections))}"


def _found_under_another_name(path: str, misses: list[Miss], history: History) -> dict[str, str]:
    """By session, the file that many opened first, some after a search, and that few other sessions open at all."""
    firsts = {miss.episode.digest.origin: "".join(_opened(miss)[:1]) for miss in misses}
    usual = commonest(one for one in firsts.values() if one.endswith(posixpath.splitext(path)[1] or "/"))
    agreeing = {session: one for session, one in firsts.items() if usual and one == usual}
    nexts = (
        one.attempt for miss in misses if miss.episode.digest.origin in agreeing for one in miss.episode.following(1)
    )
    has_searched = any(one.kind == "search" or any(map(programs.only_looks, one.commands)) for one in nexts)
    if not has_searched or len(agreeing) < max(MIN_SESSIONS, len(firsts) / 2):
        return {}
    others = sum(
        any(usual in one.subject for one in own.attempts) for own in history.digests if own.origin not in firsts
    )
    return agreeing if others <= len(agreeing) - MIN_SESSIONS else {}


def _is_long_unused(right: str, misses: list[Miss], history: History) -> bool:
    last = max(history.paths.get(right.rstrip("/"), 0), *(miss.episode.time for miss in misses))
    return sum(digest.started > last for digest in history.digests) >= max(LONG_UNUSED, len(history.digests) / 3)


def _spellings(path: str, history: History) -> list[str]:
    """A document may give a path from a subfolder on."""
    parts = path.split("/")
    ends = ("/".join(parts[start:]) for start in range(max(1, len(parts) - 1)))
    return [end for end in ends if ("/" in end or "." in end) and end not in history.paths]


def _corrections(path: str, right: str, assets: list[Asset], history: History) -> list[Correction]:
    """Each starts in the folder where its document's path does."""
    for old in _spellings(path, history):
        new = right.removeprefix(left_out := path.removesuffix(old))
        found = instructions.corrected(assets, old, instructions.replacing(old, new))
        if found and right.startswith(left_out):
            return [_folded(one, new, assets) for one in found]
    return []


def _folded(correction: Correction, path: str, assets: list[Asset]) -> Correction:
    """Where a list has an entry for the right path just above, the two become one."""
    lines = next(asset.text for asset in assets if asset.path == correction.path).replace("\r\n", "\n").split("\n")
    above = lines[max(0, lines.index(correction.old) - 1)]
    start, named, rest = correction.new.partition(f"{code(path)}: ")
    if named and not start.strip(" -*") and above.startswith(start + named):
        return Correction(correction.path, f"{above}\n{correction.old}", f"{above.rstrip(' .')}, and {rest}")
    return correction


def _folder(path: str, misses: list[Miss], history: History) -> Candidate:
    candidate = _candidate(f"folder {path}", f"{code(path)} is read as a file, but is a directory", misses, path)
    if sessions_of(candidate.signals) > WORTH_A_LINE and citing.is_plain(path):
        candidate.fix = Fix(f"{code(f'{path}/')} is a directory, not a file: list it, then read the files in it.")
        candidate.draft = Draft("rule", candidate.fix.advice)
    candidate.reason = "One line saves a failed read each time." if candidate.draft else "It costs one call, seldom."
    return candidate


def _elsewhere(place: str, misses: list[Miss], history: History) -> Candidate:
    inner = place.removeprefix("~/")
    title = f"{code(misses[0].path)} is looked for, and lies in the project"
    candidate = _candidate(f"moved {place}", title, misses, place)
    names = sorted({miss.path.removeprefix(f"{place}/").partition("/")[0] for miss in misses})[:MOST_NAMED]
    where = f"{'are' if names[1:] else 'is'} in the repository's own {code(f'{inner}/')}, not in {code(f'{place}/')}"
    advice = f"{listing(map(code, names))} {where}."
    candidate.fix, candidate.least = Fix(advice), WORTH_A_LINE
    candidate.draft = Draft("rule", advice) if inner and citing.is_plain(" ".join([inner, *names])) else None
    candidate.reason = "One line points to the right place."
    return candidate


def _lost(_: str, misses: list[Miss], history: History) -> Candidate:
    typed = commonest(miss.typed for miss in misses if "cd:" in miss.line) or misses[0].typed
    candidate = _candidate("lost folder", f"Paths fail after an earlier `cd`, as in {code(f'cd {typed}')}", misses, "")
    candidate.kind, candidate.least = "failing_command", max(WORTH_A_LINE + 1, len(history.digests) // MANY_SESSIONS)
    candidate.trigger = Trigger(errors=("cd: …o such file", "cd:…: no such file", "pathspec…did not match"))
    candidate.fix, candidate.draft = Fix(_STAY), Draft("rule", _STAY)
    candidate.reason = "Each of these paths is right from the repository's root, where the shell no longer was."
    return instructions.unless_said(candidate, history.assets, "last from one call")


def _candidate(key: str, title: str, misses: list[Miss], path: str) -> Candidate:
    errors = [error for error in _NOT_THERE.errors if any(line_showing(error, miss.line) for miss in misses)]
    by_error = Trigger(
        kind="", errors=tuple(form for error in errors for form in (f"{path}…{error}", f"{error}…{path}"))
    )
    by_call = Trigger(
        kind="read", paths=_under(path), errors=tuple(errors)
    )  # a file tool's error may not name the path
    trigger = max((by_call, by_error), key=lambda one: sum(one.is_hit(miss.episode.attempt) for miss in misses))
    return Candidate(
        kind="tool_error",
        key=key,
        title=title,
        signature=f"{key}: {misses[0].line}"[:300],
        signals=[miss.signal for miss in misses],
        trigger=trigger,
    )


def _under(path: str) -> tuple[str, ...]:
    return glob.escape(path), f"{glob.escape(path.rstrip('/'))}/*"
