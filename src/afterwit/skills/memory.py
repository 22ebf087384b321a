"""An agent's short notes: about one user, one project, or its own work. A file each, a note a line.

A note about a project is read by all its users, and a note about a user with no name by every project. So when an
agent writes one of these, it goes into a file for that user in that project, and is shared only if a person approves.
"""

import re
from contextlib import suppress
from typing import Literal, NamedTuple, get_args
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

from afterwit.config import AgentSettings
from afterwit.errors import ConflictError, NotFoundError, RefusedError
from afterwit.files import decode
from afterwit.gate import edits, gate, proposals, targets
from afterwit.gate.changes import Bounds, Caller, Change, Edit, Lesson, Proposal, WriteResult
from afterwit.gate.checks import screening
from afterwit.gate.formats.text import runs
from afterwit.gate.steps import Append, Replace, Step, Write
from afterwit.redact import redact
from afterwit.skills import keeper, storages
from afterwit.skills.keeper import MEMORY_FOLDER
from afterwit.skills.storages import Storage
from afterwit.store import Store

Scope = Literal["user", "project", "agent"]
Action = Literal["add", "replace", "remove"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
MAX_FILE_NAME = 200  # file systems take 255 bytes; a longer name goes on in a subfolder

_HEADINGS = {"user": "About the user", "project": "About the project", "agent": "Your own notes"}
_OWN_HEADING = "About this user in this project"
_SHARING = "share"  # starts the topic of a proposal to share a note
_VERBS = {"add": "Noted", "replace": "Revised a note", "remove": "Forgot"}


class Notes(msgspec.Struct, frozen=True):
    scope: Scope
    owner: str  # the user, or the project's key
    notes: list[str]
    used: int  # characters
    budget: int
    user: str | None = None  # of a project's notes, the one user who is given them; empty for the user with no name


class _File(NamedTuple):
    scope: Scope
    owner: str = ""
    user: str | None = None


def write(
    store: Store,
    caller: Caller,
    action: Action,
    scope: Scope,
    text: str = "",
    old: str = "",
    *,
    reason: str = "",
    lesson: Lesson | None = None,
    key: str = "",
) -> WriteResult:
    """`old` is any part of the one note to replace or remove."""
    file, planned = _planned(store, caller, action, scope, text, old)
    topic = f"{planned.target} {lesson.finding}" if lesson else planned.topic
    planned = replace(planned, reason=reason, lesson=lesson, topic=topic)
    if caller.origin == "agent" and file.user is None and len(_files(caller, scope)) > 1:
        caller = replace(caller, doubt=caller.doubt or _would_reach(file))
    outcome = gate.apply(store, planned, caller, key=key, keeper=keeper)
    if outcome.change and file.user is not None:
        withdraw_sharing(store, outcome.change)
        if action != "remove" and caller.origin == "agent" and (shared := _files(caller, scope)[-1]) != file:
            with suppress(RefusedError):  # there is no room, or a person has said no
                _propose_sharing(store, caller, outcome.change, file, shared)
    return outcome


def proposal(store: Store, caller: Caller, action: Action, scope: Scope, text: str) -> Proposal:
    """What `write` would put to the gate."""
    return _planned(store, caller, action, scope, text, "")[1]


def named(store: Store, caller: Caller, scope: Scope, old: str) -> str:
    """The one note that holds `old`, among those that this caller can change."""
    return _holder(store, caller, scope, " ".join(old.split()))[1]


def given(store: Store, caller: Caller, scope: Scope) -> list[str]:
    """The notes of this scope that the caller is given."""
    return [note for file in _files(caller, scope) for note in _read(store, caller, file).notes]


def context(store: Store, caller: Caller) -> str:
    """The notes that this conversation may see, for its prompt."""
    files = {file for scope in SCOPES for file in _files(caller, scope)}
    sections = []
    for file in sorted(files, key=lambda file: (SCOPES.index(file.scope), file.user is not None)):
        if notes := _read(store, caller, file).notes:
            heading = _HEADINGS[file.scope] if file.user is None else _OWN_HEADING
            sections.append("\n".join([f"{heading}:", *(f"- {note}" for note in notes)]))
    return "\n\n".join(sections)


def every(store: Store, agent: str, settings: AgentSettings | None = None) -> list[Notes]:
    """Of all users and projects: for whoever looks after the agent, never for a prompt."""
    storage = storages.own_of(store, agent)
    paths = targets.under(store, targets.join(storage.location, MEMORY_FOLDER)) if storage else []
    files = sorted(filter(None, map(_file_at, paths)), key=lambda file: SCOPES.index(file.scope))
    return [found for file in files if (found := _notes(store, storage, file, settings or AgentSettings())).notes]


def files_to_move(store: Store, storage: Storage, old: str, new: str) -> list[tuple[str, str]]:
    """Where each file of a project's notes is, and where it belongs under the project's new key."""
    users = (one.user for one in every(store, storage.agent) if (one.scope, one.owner) == ("project", old))
    return [(_target(storage, _File("project", old, u)), _target(storage, _File("project", new, u))) for u in users]


def project_of(target: str) -> str:
    """The project that a file of notes belongs to. Empty for a user's, and for the agent's own."""
    file = _file_at(target.replace("\\", "/").rpartition(f"{MEMORY_FOLDER}/")[2])
    return file.owner if file and file.scope == "project" else ""


def _files(caller: Caller, scope: Scope) -> list[_File]:
    """The files that hold this caller's notes of a scope: the private one if there is one, then the shared one."""
    own = [_File("project", caller.project, caller.user)] if caller.project else []
    if scope == "project":
        return [*(own if caller.user else []), _File("project", caller.project)] if own else []
    if caller.projects is not None:  # every project reads a user's notes, and the agent's
        return own if scope == "user" else []
    return [_File("agent")] if scope == "agent" else [*([] if caller.user else own), _File("user", caller.user)]


def _planned(store: Store, caller: Caller, action: Action, scope: Scope, text: str, old: str) -> tuple[_File, Proposal]:
    if action not in get_args(Action) or scope not in SCOPES:
        raise RefusedError("The action is add, replace or remove, and the scope is user, project or agent.")
    if not caller.agent:
        raise RefusedError("Memory belongs to an agent. Name one.")
    note = " ".join(text.split()).removeprefix("- ")
    if action != "remove":
        if not note:
            raise RefusedError("The note is empty. Give its text.")
        screening.check_characters(note)
    storage = storages.reached(store, caller, storages.private(store, caller.agent).name)
    if action == "add":
        file, subject = _home(store, caller, scope, note), note
    else:
        file, subject = _holder(store, caller, scope, " ".join(old.split()) or (note if action == "remove" else ""))
    edit = _edit(store, caller, storage, file, action, note, subject)
    return file, Proposal(
        form="memory",
        action=action,
        title=f"{_VERBS[action]}: {subject if action == 'remove' else note}",
        text=note,
        edits=(edit,),
        topic=f"{edit.target} {targets.hash_of(subject.casefold().encode())[:12]}",
        storage=storage.name,
    )


def _reachable(caller: Caller, scope: Scope) -> list[_File]:
    if files := _files(caller, scope):
        return files
    if scope == "project":
        raise RefusedError(
            "This conversation has no project. Use the scope user or agent.",
            for_person="Say which project the note is about.",
        )
    raise RefusedError("Every project reads these notes, and your token is limited to some. Use the scope project.")


def _home(store: Store, caller: Caller, scope: Scope, note: str) -> _File:
    """The file for a new note. If a person writes or approves the note, it goes straight into the shared file."""
    files = _reachable(caller, scope)
    is_approved = caller.origin == "user" or caller.settings.write_approval
    return files[-1] if is_approved or note in _read(store, caller, files[-1]).notes else files[0]


def _holder(store: Store, caller: Caller, scope: Scope, old: str) -> tuple[_File, str]:
    """The file of the one note that holds `old`, and that note."""
    files = _reachable(caller, scope)
    if caller.origin == "user" and scope == "project" and not caller.user:  # a person looks after every user's
        theirs = (one for one in every(store, caller.agent) if one.user is not None and one.owner == caller.project)
        files = [*files, *(_File(one.scope, one.owner, one.user) for one in theirs)]
    places = {file: _lines_by_note(_text(store, _storage(store, caller), file)) for file in files}
    notes = [(file, shown) for file in files for shown in places[file]]
    found = [(file, shown) for file, shown in notes if " ".join(shown.split()) == old][:1] or [
        (file, shown)
        for file, shown in notes
        if any(old in " ".join(one.split()) for one in (shown, *places[file][shown]))
    ]
    if not old or not found:
        listed = "; ".join(shown for _, shown in notes) or "none"
        raise NotFoundError(
            redact(f"No note holds {old!r}. Quote part of one as `old`. The notes are: {listed}"),
            for_person=redact(f"No note holds {old!r}. It may have been changed or forgotten meanwhile."),
        )
    if len(found) > 1:
        raise RefusedError(f"{len(found)} notes hold {old!r}. Quote more of the one that you mean.")
    return found[0]


def _edit(store: Store, caller: Caller, storage: Storage, file: _File, action: Action, note: str, old: str) -> Edit:
    before = targets.read(store, target := _target(storage, file))
    step = Append(f"- {note}") if action == "add" else _step(action, decode(before or b""), note, old)
    return edits.planned(target, before, [step], Bounds(max_chars=_budget(caller.settings, file.scope))).edit


def _would_reach(shared: _File) -> str:
    return (
        "Every user of the project reads these notes"
        if shared.scope == "project"
        else "Every project reads these notes"
    )


def _propose_sharing(store: Store, caller: Caller, noted: Change, own: _File, shared: _File) -> None:
    storage, note = storages.get(store, noted.storage), noted.text
    moved = Proposal(
        form="memory",
        action="add",
        title=f"Shared with every {'user of the project' if shared.scope == 'project' else 'project'}: {note}",
        text=note,
        reason=noted.reason,
        lesson=noted.lesson,
        replaces=noted.id if noted.lesson else "",
        edits=(
            _edit(store, caller, storage, shared, "add", note, ""),
            _edit(store, caller, storage, own, "remove", "", note),
        ),
        topic=f"{_SHARING} {noted.path} {targets.hash_of(note.encode())[:12]}",
        storage=storage.name,
    )
    gate.apply(store, moved, replace(caller, doubt=_would_reach(shared)), keeper=keeper)


def withdraw_sharing(store: Store, change: Change) -> None:
    """Drop the proposals to share notes that this change has removed from its file."""
    notes, prefix = _shown(targets.text(store, change.path)), f"{_SHARING} {change.path} "
    for waiting in proposals.waiting(store, agent=change.agent, origin="agent"):
        if waiting.topic.startswith(prefix) and waiting.text not in notes:
            proposals.mark(store, waiting.id, "replaced")


def _storage(store: Store, caller: Caller) -> Storage | None:
    storage = storages.own_of(store, caller.agent)
    return storage if storage in storages.attached(store, caller) else None


def _read(store: Store, caller: Caller, file: _File) -> Notes:
    return _notes(store, _storage(store, caller), file, caller.settings)


def _notes(store: Store, storage: Storage | None, file: _File, settings: AgentSettings) -> Notes:
    text = _text(store, storage, file)
    return Notes(file.scope, file.owner, _shown(text), len(text), _budget(settings, file.scope), file.user)


def _text(store: Store, storage: Storage | None, file: _File) -> str:
    return targets.text(store, _target(storage, file)) if storage else ""


def _step(action: Action, text: str, note: str, old: str) -> Step:
    """Replace or remove the note that is shown as `old`."""
    if not (own := _lines_by_note(text).get(old)):
        raise ConflictError("The notes have changed meanwhile. Read them again.")
    lines = text.split("\n")
    new = f"- {note}" if action == "replace" and f"- {note}" not in set(lines) - set(own) else ""
    if len(own) == 1 and _note(own[0]) == old:
        return Replace(own[0], new)
    # The note stands twice or holds a secret, so `Replace` cannot quote it.
    kept = [line for line in lines if line not in own]
    if new:
        kept.insert(lines.index(own[0]), new)
    return Write("\n".join(kept))


def _lines_by_note(text: str) -> dict[str, list[str]]:
    """Each note as it is shown, with the lines of the file that it stands for."""
    lines, shown = _lines(text), _shown(text)
    places: dict[str, list[str]] = {}
    for same, i, j, k, m in runs([_note(redact(line)) for line in lines], shown):
        for offset, note in enumerate(shown[k:m]):
            places.setdefault(note, []).extend([lines[i + offset]] if same else lines[i:j])
    return places


def _shown(text: str) -> list[str]:
    """The notes, redacted as one text: a secret that was pasted in by hand can span lines."""
    return [_note(line) for line in _lines(redact(text))]


def _lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]


def _note(line: str) -> str:
    return line.strip().removeprefix("- ")


def _budget(settings: AgentSettings, scope: Scope) -> int:
    budgets = settings.assets
    return {
        "user": budgets.user_memory_chars,
        "project": budgets.project_memory_chars,
        "agent": budgets.agent_memory_chars,
    }[scope]


def _target(storage: Storage, file: _File) -> str:
    """The file of these notes. No two owners share one, even where names are compared without their case."""

    def spelt(name: str) -> str:
        return re.sub(r"[^a-z0-9-]", lambda found: "%" + found[0].encode(errors="surrogatepass").hex("%"), name)

    name = f"{file.scope}-{spelt(file.owner)}" if file.owner else file.scope
    name += "" if file.user is None else f"+{spelt(file.user)}"
    parts = [name[start : start + MAX_FILE_NAME] for start in range(0, len(name), MAX_FILE_NAME)]
    return targets.join(storage.location, MEMORY_FOLDER, *parts) + ".md"


def _file_at(path: str) -> _File | None:
    """The reverse of `_target`, for a path within the folder of notes."""
    kind, _, owners = path.replace("/", "").removesuffix(".md").partition("-")
    owner, joint, user = owners.partition("+")
    scopes = (scope for scope in SCOPES if scope == kind and path.endswith(".md"))
    return next((_File(scope, unquote(owner), unquote(user) if joint else None) for scope in scopes), None)
