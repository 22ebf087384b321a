"""The lessons that came with a clone: a teammate applied them, so only their lines are here."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from afterwit import shell
from afterwit.gate import journal
from afterwit.gate.asset import LESSONS_HEADING, Asset
from afterwit.gate.changes import Change, Lesson, Written
from afterwit.hosts.projects import top_of
from afterwit.impact.audit import ages
from afterwit.impact.audit.references import lines_of
from afterwit.impact.standing import diff_lines
from afterwit.lesson import Fix, Trigger
from afterwit.mine import hints
from afterwit.mine.history import History
from afterwit.mine.knowledge import programs
from afterwit.store import Store, encoded
from afterwit.store.memos import memo, save_memo
from afterwit.text import CODE_SPAN, fingerprint, quote

_SETTING = re.compile(r"(?P<without>without )?`(?P<name>[A-Z_][A-Z_0-9]*(?==)|--?\w[\w-]*)[^`]*`")


def lessons_in(store: Store, assets: Sequence[Asset], history: Callable[[], History]) -> list[Change]:
    """Those in the files, and those that were once. No journal has them, so they are remembered for the ledger."""
    name = f"inherited:{store.machine}"
    record = memo(store, name, "") or "[]"
    known = {one.id: one for one in msgspec.json.decode(record, type=list[Change])}
    present = list(_present(assets, journal.lessons(store), history))
    places = {(one.path, one.text) for one in present}
    for now in present:
        gone = [one for one in known.values() if one.project == now.project and (one.path, one.text) not in places]
        same = [one for one in known.values() if (one.path, one.text) == (now.path, now.text)]
        same += [one for one in gone if one.text == now.text]
        same += [one for one in gone if _commands(one) & _commands(now)]
        if same and _is_in_another_checkout(same[0], now):
            continue
        taken = str(len(known)) if now.id in known else ""  # by a line that began with these words
        lesson = _continued(same[0], now) if same else replace(now, id=now.id + taken)
        known[lesson.id] = replace(lesson, machine=store.machine)
    if (latest := encoded(list(known.values()))) != record:
        save_memo(store, name, "", latest)
    return list(known.values())


def _is_in_another_checkout(known: Change, now: Change) -> bool:
    """A lesson is measured in the first checkout that showed it, while that lasts."""
    return Path(known.path).exists() and top_of(Path(known.path).parent) != top_of(Path(now.path).parent)


def _commands(change: Change) -> set[str]:
    return set(change.lesson.trigger.commands if change.lesson and change.lesson.trigger else ())


def _continued(earlier: Change, now: Change) -> Change:
    """The same lesson, perhaps reworded or moved. Its earlier lines tell which commits had it."""
    return replace(now, id=earlier.id, time=earlier.time, files=tuple(dict.fromkeys(now.files + earlier.files)))


def _present(assets: Sequence[Asset], own: Sequence[Change], history: Callable[[], History]) -> Iterator[Change]:
    """For each line under afterwit's heading that none of `own` wrote, and that has a trigger."""
    written = {line.strip() for change in own for file in change.files for line in diff_lines(file, "+")}
    lessons = [change.lesson for change in own if change.lesson]

    @cache
    def solved(project: str) -> list[tuple[Trigger, Fix]]:
        return list(hints.solved(history().projects[project])) if project in history().projects else []

    for asset in (one for one in assets if one.form == "rule" and one.level == "project" and one.hosts):
        lines = [line for line in _listed(asset.text) if line not in written]
        times = ages.written(Path(asset.path), ()) if lines else {}
        known = {one.trigger.commands for one in lessons if one.trigger and asset.project in one.projects} - {()}
        for line in lines:
            found = _as_solved(line, solved(asset.project)) or _as_said(line)
            if found and found[0].commands not in known:  # else it is one of `own`, reworded
                yield _change(asset, line, *found, times.get(line) or Path(asset.path).stat().st_mtime)


def _listed(text: str) -> list[str]:
    section = f"\n{text}".replace("\r\n", "\n").partition(f"\n{LESSONS_HEADING}\n")[2].partition("\n#")[0]
    return [line.strip() for line in section.split("\n") if line.startswith(("- ", "* "))]


def _as_solved(line: str, solved: list[tuple[Trigger, Fix]]) -> tuple[Trigger, Fix] | None:
    """This clone's history has the same failure, and a fix that names what the line names."""
    named = set(CODE_SPAN.findall(line))
    alike = ((trigger, fix, set(CODE_SPAN.findall(fix.advice))) for trigger, fix in solved)
    return next(((trigger, fix) for trigger, fix, own in alike if fix.advice in line or (own and own <= named)), None)


def _as_said(line: str) -> tuple[Trigger, Fix] | None:
    """The line bans a command, or asks for one to be run with or without something."""
    references = [one for parsed in lines_of(line, ()) for one in parsed.references if one.kind == "command"]
    banned, asked = (tuple(one.name for one in references if one.forbidden is side) for side in (True, False))
    if banned:
        return Trigger(commands=banned), Fix(line[2:], Trigger(commands=asked) if asked else None)
    if asked and (setting := _SETTING.search(line)) and not line[2:].startswith("If "):
        heads = tuple(programs.head(command) for command in shell.commands(asked[0]))
        mark = (setting["name"] if setting["name"].startswith("-") else f"{setting['name']}=*",)
        lacking, having = Trigger(commands=heads, lacks=mark), Trigger(commands=heads, has=mark)
        trigger, form = (having, lacking) if setting["without"] else (lacking, having)
        return trigger, Fix(line[2:], form)
    return None


def _change(asset: Asset, line: str, trigger: Trigger, fix: Fix, time: float) -> Change:
    name, text = f"l_{fingerprint(f'{asset.path} {line}')}", line[2:]
    projects, hosts = (asset.project,), asset.hosts
    return Change(
        id=name,
        form="rule",
        title=quote(text),
        text=text,
        lesson=Lesson(finding=name, key=name, wording=text, projects=projects, hosts=hosts, trigger=trigger, fix=fix),
        hosts=hosts,
        project=asset.project,
        proposal="",
        files=(Written(asset.path, asset.path, "", name, f"---\n+++\n+{line}\n"),),
        time=time,
        actor="",
        machine="",
    )
