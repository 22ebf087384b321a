"""A check that fails the same way whatever the session changed: on one test, one file or folder, or one name."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from afterwit.lesson import Fix, Trigger
from afterwit.mine import citing, templates
from afterwit.mine.detector import Candidate
from afterwit.mine.fixes.recoveries import is_an_edit, suspects
from afterwit.mine.history import Episode, History, Signal, cost_of, sessions_of
from afterwit.mine.knowledge import hazards, programs
from afterwit.mine.output import DIAGNOSTIC, failed_test
from afterwit.mine.records import Draft
from afterwit.shell import is_rooted
from afterwit.text import clip, code, commonest

LEAST_SESSIONS = 3
WORTH_A_LINE = 4
OFTEN = 0.2  # of the sessions that run a check; many run only a part of it
MOSTLY = 0.6  # of the sessions that run it in the very same way
MOST_LEADS = 3
NEXT_CALLS = 2
_FILE = re.compile(r"[^\s:(\]]+\.\w{1,8}(?=[:(]\d)")
_CODE = re.compile(r"error [A-Z]+\d+")
_NAME = re.compile(r"""["'`‘]([\w@]+(?:[.-][\w/-]+)+)["'`’]""")  # dotted or hyphenated, so a module's or a package's
_TITLES = {
    "test": "{check} keeps failing on one test: {mark}",
    "folder": "{check} fails on a folder that nobody edited: {line}",
    "file": "{check} fails on a file that nobody edited: {line}",
    "name": "{check} keeps failing over `{mark}`",
}

_Seen = list[tuple[Episode, str]]


def find(history: History) -> Iterator[Candidate]:
    for project in history.projects.values():
        edited = {one.attempt.subject for one in project.by_kind.get("edit", ())}
        # A tool may give its paths from a package's folder on.
        starts = {path[at.end() :] for path in edited for at in re.finditer("^|/", path)}
        folders = {path[: slash.end()] for path in starts for slash in re.finditer("/", path)}
        seen: dict[tuple[str, str], _Seen] = defaultdict(list)
        got_past: dict[tuple[str, str], _Seen] = defaultdict(list)
        for episode in (one for one in project.failures if one.attempt.kind == "shell"):
            for key, line in dict(_marks(episode, folders)).items():
                (got_past if key[0] != "name" and _was_got_past(episode, line) else seen)[key].append((episode, line))
        often = (key for key, own in seen.items() if _sessions(own) >= LEAST_SESSIONS)
        standing = (key for key in often if key[0] != "test" or _sessions(got_past[key]) < _sessions(seen[key]) / 2)
        repeated = (_candidate(*key, seen[key], project) for key in standing)
        found = sorted(filter(None, repeated), key=lambda candidate: (-sessions_of(candidate.signals), candidate.key))
        yield from (one for one in found if one.draft)
        yield from [one for one in found if not one.draft][:MOST_LEADS]


def _marks(episode: Episode, edited_folders: set[str]) -> Iterator[tuple[tuple[str, str], str]]:
    """What would be the same in another session, if the failure is none of this one's making. Each with its line."""
    lines = episode.attempt.error.split("\n")
    is_a_test_run = any(map(failed_test, lines))
    for _, file, line in episode.attempt.violations:
        folders = (file[: slash.end()] for slash in re.finditer("/", file) if not is_rooted(file))
        folder = next((one for one in folders if one not in edited_folders), "")
        if spelt := next((one for one in (folder, folder.replace("/", "\\")) if one in line), ""):
            yield ("folder", spelt), line
    for line in lines:
        if test := failed_test(line):
            yield ("test", test), line
        elif DIAGNOSTIC.match(line) and (file_named := _FILE.search(line)):
            name, rest = file_named[0].replace("\\", "/").rpartition("/")[2], line[file_named.end() :]
            if not is_a_test_run and not any(
                one.kind == "edit" and one.subject.endswith(name) for one in episode.digest.attempts
            ):
                coded = _CODE.search(rest)  # the rest of a coded message may be in any language, or cut
                yield ("file", f"{name}…{coded[0] if coded else templates.masked(rest)}"), line
            if not episode.attempt.violations or " error " in line:
                yield from ((("name", name), line) for name in _NAME.findall(rest))


def _was_got_past(episode: Episode, line: str) -> bool:
    """The session made the call go well, and checked no less, so the failure was its own, or has a fix."""
    failed = {command.words for command in suspects(episode.attempt, line)}
    later = (one for one in episode.digest.attempts[episode.at + 1 :] if one.outcome == "worked" and not one.error)
    near = (one for one in later if any(words[0] in one.subject for words in failed))
    return any(_checks_as_much(command.words, words) for one in near for command in one.commands for words in failed)


def _checks_as_much(later: tuple[str, ...], failed: tuple[str, ...]) -> bool:
    added = [word for word in later if word not in failed]
    narrows = any(hazards.is_unsafe(word) or hazards.does_less(word) or hazards.selects(word) for word in added)
    return set(failed) <= set(later) and not narrows and all(word.startswith("-") for word in added[:1])


def _candidate(sort: str, mark: str, seen: _Seen, history: History) -> Candidate | None:
    checks = (command for one, line in seen for command in suspects(one.attempt, line) if programs.is_check(command))
    head, line = _culprit({programs.head(check, 3) for check in checks}, seen), seen[-1][1]
    ran = _runs(head, seen, history) if head else []
    is_often = _sessions(seen) >= OFTEN * sessions_of(ran)
    if not head or (sort == "test" and not is_often):
        return None
    candidate = Candidate(
        kind="failing_command",
        key=f"standing {mark}",
        title=_TITLES[sort].format(check=code(head), mark=clip(mark, 100), line=clip(line, 110)),
        signature=f"{head}: {clip(' / '.join(dict.fromkeys([line, seen[-1][0].attempt.first_error])), 220)}",
        signals=[Signal(one.digest, one.attempt, said, cost_of([one.attempt])) for one, said in reversed(seen)],
        trigger=Trigger(errors=(mark,)),
        reason="Sessions that changed different things meet it, so it lies in the project and not in their work.",
        needs="its cause: mend that, or say how to work round it",
        stability=0.4,
    )
    if (
        is_often
        and _sessions(seen) >= WORTH_A_LINE
        and citing.is_plain(head)
        and not history.has_given_up(head.partition(" ")[0])
        and (advice := _advice(sort, mark, head, seen, ran))
    ):
        is_local = len({one.person for one in history.digests}) > len({one.digest.person for one, _ in seen})
        candidate.fix, candidate.needs = Fix(advice), ""
        candidate.draft, candidate.stability = Draft("rule", advice, personal=is_local), 0.8
    return candidate


def _folder_at_fault(unedited: str, seen: _Seen) -> str:
    """The one that holds every file reported. A single file says little, so then it is at most one level down."""
    files = {file for one, _ in seen for _, file, _ in one.attempt.violations if file.startswith(unedited)}
    parts = posixpath.commonpath([*map(posixpath.dirname, files)]).split("/")
    return "/".join(parts if len(files) > 1 else parts[: unedited.count("/") + 1]) + "/"


def _advice(sort: str, mark: str, head: str, seen: _Seen, ran: list[Episode]) -> str:
    """Empty once the very calls that failed have gone well twice, since its cause is then mended."""
    failed = {command.words for one, _ in seen for command in Trigger(commands=(head,)).culprits(one.attempt)}
    same = (
        one
        for one in ran
        if one.attempt.outcome == "worked" and not failed.isdisjoint(c.words for c in one.attempt.commands)
    )
    passed = [one for one in same if not Trigger(errors=(mark,)).error_in(one.attempt.error)]
    last = max(one.time for one, _ in seen)
    if sort != "file" and sum(one.time > last for one in passed) > 1:
        return ""
    if sort == "folder" and citing.is_plain(folder := _folder_at_fault(mark.replace("\\", "/"), seen)):
        return (
            f"{code(head)} also checks {code(folder)}, where nobody works, and fails on it. "
            "Leave that folder alone, and go by the rest of the report."
        )
    # Many tests share a name. It is one failure only if it reads alike, and sessions do not answer it with an edit.
    edited = (one for one, _ in seen if any(is_an_edit(later.attempt) for later in one.following(NEXT_CALLS)))
    others = Counter(line for one, own in seen for line in set(one.attempt.error.split("\n")) - {own})
    is_one = 3 * sessions_of(edited) <= _sessions(seen) and 2 * max(others.values(), default=len(seen)) > len(seen)
    is_usual = is_one and _sessions(seen) >= MOSTLY * (_sessions(seen) + sessions_of(passed))
    if sort == "test" and is_usual and citing.is_a_name(mark):
        return (
            f"The test {code(mark)} fails in {code(head)} whatever is changed. "
            "Unless it is your task, do not chase it: say that it fails, and go by the other tests."
        )
    files = ["".join(_FILE.findall(line)[:1]) for _, line in seen]
    file = files[-1].replace("\\", "/")
    if sort == "file" and not seen[-1][0].attempt.violations and citing.is_plain(file):
        where = "On Windows, " * all("\\" in one for one in files)
        return (
            f"{where}{code(head)} has a standing complaint about {code(file)}, and fails whenever it checks that file. "
            "Read the rest of its report, and chain nothing after it with `&&`."
        )
    return ""


def _culprit(heads: set[str], seen: _Seen) -> str:
    """The check that the most of these failures ran."""
    counts = {head: sum(Trigger(commands=(head,)).matches(one.attempt) for one, _ in seen) for head in heads}
    return commonest(head for head, count in counts.items() if count == max(counts.values()))


def _runs(head: str, seen: _Seen, history: History) -> list[Episode]:
    """The runs of the check by the people who met this failure, from the first session that did."""
    first, people = min(one.digest.started for one, _ in seen), {one.digest.person for one, _ in seen}
    ran = history.matching(Trigger(commands=(head,)))
    return [one for one in ran if one.digest.person in people and one.digest.started >= first]


def _sessions(seen: _Seen) -> int:
    return sessions_of(episode for episode, _ in seen)
