"""`afterwit skills`: lists, writes and looks after the skills in storages."""

import argparse
import stat
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from afterwit.cli.actions import Action, actions_of, person
from afterwit.cli.actions import run as run
from afterwit.cli.diffs import show_outcome
from afterwit.cli.editor import edited
from afterwit.cli.terminal import Style, answer, conclude, is_interactive, print_json, say, tell, warn
from afterwit.config import Settings
from afterwit.errors import AfterwitError, NotFoundError, RefusedError, UsageError
from afterwit.files import decode
from afterwit.gate import journal
from afterwit.gate.changes import WriteResult
from afterwit.gate.formats import skillfile
from afterwit.impact.skill_uses import count_uses
from afterwit.redact import redact
from afterwit.session import timestamp
from afterwit.skills import catalog, skillfolder, skills, snapshots, storages
from afterwit.store import Store
from afterwit.store.skill_rows import Skill

HISTORY_SHOWN = 5
EXECUTABLE = 0o755


def configure(parser: argparse.ArgumentParser) -> None:
    add_action = actions_of(parser)

    def add(name: str, action: Action, summary: str, named: bool = True) -> argparse.ArgumentParser:
        own = add_action(name, action, summary)
        if named:
            own.add_argument("name", metavar="NAME", help="the skill, or STORAGE/NAME")
        own.add_argument("--storage", default="", metavar="NAME", help="in this storage")
        own.add_argument("--agent", metavar="NAME", help="in the storages attached to this agent")
        return own

    states = ("active", "stale", "archived", "all")
    add("list", _list, "list skills", False).add_argument("--state", choices=states, default="all")
    add("show", _show, "show a skill, or one of its files").add_argument("path", nargs="?", default="", metavar="PATH")
    search = add("search", _search, "find skills by their words", False)
    search.add_argument("words", nargs="+", metavar="WORD")
    search.add_argument("--limit", type=int, default=catalog.DEFAULT_RESULTS, help=f"at most {catalog.MAX_RESULTS}")
    new, edit = add("new", _write, "write a new skill"), add("edit", _write, "rewrite a skill, or one of its files")
    for own in (new, edit):
        own.add_argument("--description", default="", metavar="TEXT", help="when to use it")
        own.add_argument("--body", default="", metavar="TEXT", help="its instructions")
        own.add_argument("--file", metavar="FILE", help="take the text from this file, or `-` for standard input")
    new.set_defaults(verb="create", path="", remove=False)
    edit.set_defaults(verb="edit")
    edit.add_argument("--path", default="", help="a support file, such as references/api.md")
    edit.add_argument("--remove", action="store_true", help="remove that support file")
    add("pin", _pin, "keep the agent and curation away from a skill").set_defaults(pinned=True)
    add("unpin", _pin, "take a pin off").set_defaults(pinned=False)
    add("adopt", _adopt, "let the agent patch a skill, and curation archive it")
    add("archive", _archive, "put a skill away").add_argument("--absorbed-into", default="", metavar="NAME")
    add("restore", _restore, "bring an archived skill back")
    listing = add("snapshots", _snapshots, "list the snapshots of the agent's skills", False)
    listing.add_argument("--take", action="store_true", help="take one now")
    rollback = add("rollback", _rollback, "put the agent's skills back as they were in a snapshot", False)
    rollback.add_argument("snapshot", nargs="?", metavar="SNAPSHOT", help="default: the latest")


def _list(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    count_uses(store)
    found = catalog.every(store, person(settings, args.agent), args.storage, args.state)
    empty = "There are no skills. `afterwit skills new` writes one; `afterwit storage create --folder` adds a folder."
    _table(args, found, empty)


def _search(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    if args.limit < 1:
        raise UsageError("--limit takes a number above 0.")
    found = catalog.search(store, person(settings, args.agent), " ".join(args.words), args.limit, args.storage)
    _table(args, found, "No skill has those words.")


def _show(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    count_uses(store)
    view = skills.view(store, person(settings, args.agent), args.name, args.path, args.storage, counts=False)
    skill, text = view.skill, redact(view.text)
    if args.json:
        print_json({**_described(skill), "folder": view.folder, "files": view.files, "text": text})
        return
    if not args.path:
        say(skill.id, "bold")
        made_in = f" in conversation {skill.conversation}" if skill.conversation else ""
        say(f"{_standing(skill)} · first seen {timestamp(skill.first_seen)[:10]}{made_in}", "dim")
        say(f"reads: {skill.reads} · patches: {skill.patches} · {view.folder}", "dim")
        if view.files:
            say(f"files: {', '.join(view.files)}", "dim")
        for change in journal.changes(store, storage=skill.storage, skill=skill.name, limit=HISTORY_SHOWN):
            say(f"{timestamp(change.time)[:10]}  {change.id}  {change.title}", "dim")
        say()
    say(text.removesuffix("\n"))


def _write(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    caller = person(settings, args.agent)
    storage, _, name = args.name.rpartition("/")
    action: skills.Action = "remove_file" if args.remove else "write_file" if args.path else args.verb
    storage = storage or args.storage
    _refuse_clashes(args)
    if args.verb == "create":
        skillfile.check_name(name)
    is_whole = args.description and args.body if args.verb == "create" else args.description or args.body
    write = partial(skills.manage, store, caller, action, name, storage=storage, path=args.path)
    if args.file and action == "write_file":
        show_outcome(args, write(copy=_file(args.file)))
    elif args.file or is_whole or args.remove:
        content = decode(_file(args.file)[0]) if args.file else args.body if args.path else ""
        show_outcome(args, write(content=content, description=args.description, body=args.body))
    elif not is_interactive():
        raise UsageError("There is no terminal for an editor. Give --description and --body, or --file.")
    elif args.verb == "create":
        _edit_until_accepted(args, skillfile.render(name, args.description, args.body), write)
    else:
        view = skills.view(store, caller, name, storage=storage, counts=False)
        if args.path in view.files:
            view = skills.view(store, caller, name, args.path, storage, counts=False)
        if view.is_binary:
            raise UsageError(f"{args.path} is not text. Replace it with --file.")
        text, base_hash = (view.text, view.hash) if args.path in ("", *view.files) else ("", "")
        _edit_until_accepted(args, text, partial(write, base_hash=base_hash))


def _edit_until_accepted(args: argparse.Namespace, text: str, write: Callable[..., WriteResult]) -> None:
    """After a refusal the editor opens on what the person typed, so that it is not lost."""
    while (written := edited(text, skillfile.NAME)) != text:
        try:
            show_outcome(args, write(content=(text := written)))
            return
        except RefusedError as error:
            warn(str(error))
            input("Press Enter to edit it again. Leave it as it is to give up. ")
    tell(args, "The text is unchanged, so nothing was written.")


def _refuse_clashes(args: argparse.Namespace) -> None:
    """Refuses flags that together would drop a given text or empty a file."""
    if args.remove and not args.path:
        raise UsageError("--remove needs --path. To put a whole skill away, use `afterwit skills archive`.")
    if args.path and args.description:
        raise UsageError("A support file has no description. Give its text with --body or --file.")
    if sum(map(bool, (args.body, args.file, args.remove))) > 1:
        raise UsageError("Give only one of --body, --file and --remove.")


def _file(source: str) -> skillfolder.File:
    """The bytes of a file, or of standard input for `-`, and the mode that keeps a script executable."""
    if source == "-":
        return sys.stdin.buffer.read(), None
    try:
        return Path(source).read_bytes(), EXECUTABLE if Path(source).stat().st_mode & stat.S_IXUSR else None
    except OSError as error:
        raise AfterwitError(f"Cannot read {source}: {error.strerror}.") from error


def _pin(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    skill = skills.pin(store, person(settings, args.agent), args.name, args.pinned, args.storage)
    state = "pinned: the agent and curation leave it alone" if args.pinned else "not pinned"
    conclude(args, _described(skill), f"{skill.id} is {state}.")


def _adopt(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    skill = skills.adopt(store, person(settings, args.agent), args.name, args.storage)
    conclude(args, _described(skill), f"{skill.id} is adopted: the agent may patch it, and curation may archive it.")


def _archive(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    caller = person(settings, args.agent)
    given = {"storage": args.storage, "absorbed_into": args.absorbed_into}
    show_outcome(args, skills.manage(store, caller, "delete", args.name, **given))


def _restore(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    show_outcome(args, skills.restore(store, person(settings, args.agent), args.name, args.storage))


def _snapshots(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    for storage in _within(store, settings, args) if args.take else ():
        snapshots.take(store, settings, storage, "asked for")
    found = _snapshots_within(store, settings, args)
    lines = [f"{one.id}  {timestamp(one.time)}  {one.storage}  skills: {one.skills}  {one.reason}" for one in found]
    hint = "`afterwit skills rollback ID` goes back to one." if found else "There are no snapshots yet."
    described = [{**msgspec.structs.asdict(one), "time": timestamp(one.time)} for one in found]
    answer(args, {"snapshots": described}, [*lines, (hint, "dim")])


def _rollback(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    wanted = args.snapshot or next((one.id for one in _snapshots_within(store, settings, args)), None)
    if not wanted:
        raise NotFoundError("There is no snapshot to go back to. Curation takes one before it changes anything.")
    show_outcome(args, snapshots.rollback(store, settings, wanted))


def _within(store: Store, settings: Settings, args: argparse.Namespace) -> list[storages.Storage]:
    return storages.chosen(store, person(settings, args.agent), args.storage)


def _snapshots_within(store: Store, settings: Settings, args: argparse.Namespace) -> list[snapshots.Snapshot]:
    names = {storage.name for storage in _within(store, settings, args)}
    return [one for one in snapshots.every(store) if one.storage in names]


def _table(args: argparse.Namespace, found: list[Skill], if_empty: str) -> None:
    widths = [max(map(len, column)) for column in zip(*((s.id, _standing(s)) for s in found), strict=True)]

    def row(skill: Skill) -> tuple[str, Style]:
        line = f"{skill.id:{widths[0]}}  {_standing(skill):{widths[1]}}  reads: {skill.reads:<3} {skill.description}"
        return line.rstrip(), "dim" if skill.state == "archived" else "plain"

    answer(args, {"skills": list(map(_described, found))}, map(row, found) if found else [if_empty])


def _standing(skill: Skill) -> str:
    by = {"agent": f"by {skill.agent or 'an agent'}", "user": "by the user", "unknown": "found in its folder"}
    return ", ".join([skill.state, by[skill.creator], *["adopted"] * skill.adopted, *["pinned"] * skill.pinned])


def _described(skill: Skill) -> dict[str, Any]:
    fields = msgspec.structs.asdict(skill)
    del fields["touched"]
    return fields | {name: timestamp(fields[name]) if fields[name] else None for name in ("first_seen", "last_read")}
