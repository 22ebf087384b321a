"""A tool other than the shell failing on the same thing: a file too large, a missing skill, tabs, a wrong argument."""

import glob
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial

from afterwit.attempt import Attempt
from afterwit.lesson import Fix, Trigger
from afterwit.mine import citing, instructions, templates
from afterwit.mine.detector import MANY_SESSIONS, MIN_SESSIONS, Candidate
from afterwit.mine.history import Episode, History, Signal, cost_of, grouped, sessions_of
from afterwit.mine.knowledge.causes import cause_of, is_from_a_hook
from afterwit.mine.records import Draft
from afterwit.shell import is_rooted
from afterwit.text import clip, code, commonest, listing

LOOKAHEAD = 5
WORTH_A_LINE = 3  # sessions
MOST_FILES = 4  # named in one rule
_TOO_LARGE = Trigger(kind="read", errors=("exceeds max", "exceeds the max", "too large"))
_UNKNOWN = Trigger(errors=("nknown ", "not found", "o such ", "does not exist"))
_ARGUMENT = re.compile(r'"([\w-]{1,40})": ?("[^"]{0,40}"|[\w.-]{1,12})?')


def find(history: History) -> Iterator[Candidate]:
    for project in history.projects.values():
        failures = grouped(
            (one for one in project.failures if one.attempt.outcome == "failed"), lambda e: e.attempt.kind
        )
        yield from _large_files(failures.get("read", []), project)
        yield from _tabs(failures.get("edit", []), project)
        yield from _unknown([*failures.get("skill", []), *failures.get("agent", [])], project)
        yield from _refused(project)
        yield from _arguments([*failures.get("mcp", []), *failures.get("other", [])], project)


def _large_files(failures: list[Episode], history: History) -> Iterator[Candidate]:
    files = grouped((one for one in failures if _TOO_LARGE.is_hit(one.attempt)), lambda one: one.attempt.subject)
    paths = [path for path in files if sessions_of(files[path]) >= MIN_SESSIONS and citing.is_plain(path)]
    if paths := sorted(paths, key=lambda path: (-sessions_of(files[path]), path))[:MOST_FILES]:
        trigger = Trigger(kind="read", paths=tuple(map(glob.escape, paths)), errors=_TOO_LARGE.errors)
        title = f"Too large to read: {listing(code(posixpath.basename(path)) for path in paths)}"
        advice = (
            f"{listing(map(code, paths))} {'are' if paths[1:] else 'is'} too large to read whole: "
            "search first, then read with an offset and a limit."
        )
        hits = [one for path in paths for one in files[path]]
        yield _recommended(_candidate("too large", title, hits, trigger), advice, history, paths[0], "large")


def _tabs(failures: list[Episode], history: History) -> Iterator[Candidate]:
    """An edit that missed, and then worked with tabs where it had spaces."""

    def is_mended_by_tabs(episode: Episode) -> bool:
        failed = episode.attempt
        again = _next(episode, lambda later: later.kind == "edit" and later.subject == failed.subject)
        return bool(again and "\t" in again.detail and "\t" not in failed.detail and "  " in failed.detail)

    hits = list(filter(is_mended_by_tabs, failures))
    if sessions_of(hits) >= MIN_SESSIONS:
        ends = sorted({posixpath.splitext(one.attempt.subject)[1] for one in hits} - {""})
        errors = tuple(sorted({templates.masked(one.attempt.first_error) for one in hits} - {""}))
        trigger = Trigger(kind="edit", paths=tuple(f"*{end}" for end in ends), pattern=r"(?m)^  ", errors=errors)
        advice = (
            f"The {listing(map(code, ends))} files are indented with tabs: use tabs in the text that an edit replaces."
        )
        candidate = _candidate("tabs", "Edits miss because they have spaces where the files have tabs", hits, trigger)
        yield _recommended(candidate, advice, history, "tabs", "edit")


def _unknown(failures: list[Episode], history: History) -> Iterator[Candidate]:
    missing = (one for one in failures if _UNKNOWN.error_in(one.attempt.error))
    for (kind, name), hits in grouped(missing, lambda one: one.attempt[:2]).items():
        trigger = Trigger(kind=kind, paths=(glob.escape(name),), errors=_UNKNOWN.errors)
        exists = any(asset.name == name and asset.form != "rule" and asset.hosts for asset in history.assets)
        if sessions_of(hits) < MIN_SESSIONS or exists or history.replay(trigger).worked or not citing.is_plain(name):
            continue
        others = map(_next_of_its_kind, hits)
        instead = [other.subject for other in others if other and citing.is_plain(other.subject)]
        right = commonest(instead) if instead.count(commonest(instead)) >= MIN_SESSIONS else ""
        title = f"The agent calls a {code(name)} {kind} that does not exist"
        advice = f"There is no {code(name)} {kind}: {f'use {code(right)}' if right else 'do that work directly'}."
        candidate = _recommended(_candidate(f"unknown {kind} {name}", title, hits, trigger), advice, history, advice)
        candidate.least += not right and len(history.digests) > MANY_SESSIONS  # the error says as much, in one call
        assets = instructions.read_by(candidate.signals, history)
        if right and (lines := instructions.corrected(assets, name, partial(_renamed, name, right))):
            candidate.kind, candidate.least = "stale_instruction", MIN_SESSIONS
            candidate.draft = Draft("rule", lines[0].new.strip().lstrip("-* "), corrections=lines)
        yield candidate


def _refused(history: History) -> Iterator[Candidate]:
    """A file that a hook guards, and a site that lets no page be fetched."""
    denied = (
        one for one in history.failures if one.attempt.kind in ("read", "edit") and is_from_a_hook(one.attempt.error)
    )
    for (kind, error), hits in grouped(
        denied, lambda one: (one.attempt.kind, templates.masked(one.attempt.first_error))
    ).items():
        if error and sessions_of(hits) >= MIN_SESSIONS and hits[0].attempt.outcome == "denied":
            paths = [one.attempt.subject for one in hits]
            path = "" if any(map(is_rooted, paths)) else posixpath.commonpath(paths)
            trigger = Trigger(
                kind=kind, paths=(glob.escape(path), f"{glob.escape(path)}/*") * bool(path), errors=(error,)
            )
            title = (
                f"A hook blocks the {kind}s{f' of {code(path)}' * bool(path)}: {clip(hits[0].attempt.first_error, 110)}"
            )
            candidate = _candidate(f"hook {kind} {error}", title, hits, trigger)
            if path and citing.is_plain(path) and not history.successes(trigger):
                yield _recommended(candidate, f"Do not {kind} {code(path)}: a hook blocks that.", history, path, kind)
            else:
                yield _lead(candidate)
    fetches = (one for one in history.failures if one.attempt.kind == "fetch" and "://" in one.attempt.subject)
    for site, hits in grouped(fetches, lambda one: "/".join(one.attempt.subject.split("/")[:3])).items():
        trigger = Trigger(
            kind="fetch",
            paths=(f"{glob.escape(site)}/*",),
            errors=(commonest(templates.masked(one.attempt.first_error) for one in hits),),
        )
        if sessions_of(hits) >= WORTH_A_LINE and all(trigger.errors) and len(history.successes(trigger)) < len(hits):
            yield _lead(
                _candidate(
                    f"fetch {site}",
                    f"Fetching {code(site)} fails: {clip(hits[0].attempt.first_error, 80)}",
                    hits,
                    trigger,
                )
            )


def _lead(candidate: Candidate) -> Candidate:
    candidate.reason = "No fix holds across the sessions, and afterwit does not invent one."
    candidate.needs, candidate.stability = "what mends it, from its episodes", 0.2
    return candidate


def _next_of_its_kind(episode: Episode) -> Attempt | None:
    return _next(episode, lambda later: later.kind == episode.attempt.kind)


def _renamed(old: str, new: str, span: str) -> str:
    """A skill's name may be a plain word too, so it must stand alone, as in `commit` or `/commit`."""
    return span.replace(old, new) if span.removeprefix("/") == old else span


def _arguments(failures: list[Episode], history: History) -> Iterator[Candidate]:
    """A host's own tools explain their own misuse; those of an MCP server or of an agent's author may not."""
    by_error = grouped(failures, lambda one: (one.attempt.tool, templates.masked(one.attempt.first_error)))
    for (tool, error), hits in by_error.items():
        if sessions_of(hits) < MIN_SESSIONS or not error or "afterwit" in tool or cause_of(error):
            continue
        title = f"{code(tool)} fails: {clip(hits[0].attempt.first_error, 100)}"
        candidate = _candidate(f"tool {tool} {error}", title, hits, Trigger(kind="", tool=tool, errors=(error,)))
        added = {one.digest.origin: _added_argument(one) for one in hits}
        name = commonest(added.values())
        lacking = Trigger(kind="", tool=tool, pattern=rf'(?s)^(?!.*"{re.escape(name)}":)', errors=(error,))
        if list(added.values()).count(name) >= MIN_SESSIONS and name and not history.replay(lacking).worked:
            candidate.trigger = lacking
            advice = f"Always give {code(tool)} its {code(name)} argument: it fails without."
            yield _recommended(candidate, advice, history, tool, name)
        elif hits[0].attempt.kind == "mcp" or not hits[0].digest.project.root:
            yield _lead(candidate)


def _added_argument(episode: Episode) -> str:
    again = _next(episode, lambda later: later.tool == episode.attempt.tool)
    old, new = (dict(_ARGUMENT.findall(one.detail)) if one else {} for one in (episode.attempt, again))
    added = [name for name in new if name not in old]
    return added[0] if len(added) == 1 else ""


def _next(episode: Episode, is_wanted: Callable[[Attempt], bool]) -> Attempt | None:
    """The next such attempt that worked."""
    later = (one.attempt for one in episode.following(LOOKAHEAD))
    return next((attempt for attempt in later if attempt.outcome == "worked" and is_wanted(attempt)), None)


def _candidate(key: str, title: str, hits: list[Episode], trigger: Trigger) -> Candidate:
    signals = [Signal(h.digest, h.attempt, h.attempt.first_error, cost_of([h.attempt])) for h in hits]
    signature = f"{hits[0].attempt.tool}: {clip(templates.masked(signals[0].quote), 120)}"
    return Candidate(kind="tool_error", key=key, title=title, signature=signature, signals=signals, trigger=trigger)


def _recommended(candidate: Candidate, advice: str, history: History, *telling_words: str) -> Candidate:
    candidate.fix, candidate.least = Fix(advice), WORTH_A_LINE
    candidate.draft, candidate.reason = Draft("rule", advice), "One line saves a failed call each time."
    return instructions.unless_said(candidate, history.assets, *telling_words)
