"""What a person or an agent does with a skill. Each write is a proposal put to the gate."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, Literal, get_args

import msgspec

from afterwit.errors import ConflictError, NotFoundError, RefusedError
from afterwit.files import decode
from afterwit.gate import edits, gate, journal, targets
from afterwit.gate.changes import USER, Caller, Change, Edit, Lesson, Proposal, WriteResult
from afterwit.gate.formats import skillfile
from afterwit.gate.steps import Delete, Replace, Step, Write, WriteBytes
from afterwit.redact import redact
from afterwit.skills import belonging, catalog, keeper, skillfolder, storages, terms
from afterwit.skills.duplicates import TELLING_TERMS
from afterwit.store import Store, events, skill_rows
from afterwit.store.skill_rows import Skill

Action = Literal["create", "patch", "edit", "delete", "write_file", "remove_file"]
ABSORBED_SHARE = 0.5  # of a skill's terms, to be found in the one that absorbs it: a merge rewords, but keeps facts
_VERBS = {"patch": "Patched", "edit": "Rewrote", "write_file": "Wrote", "remove_file": "Removed"}


class View(msgspec.Struct, frozen=True):
    skill: Skill
    text: str  # redacted for an agent; whole for a person, who may edit it
    hash: str
    files: list[str]  # besides SKILL.md
    folder: str
    is_binary: bool  # `text` then only says so


def manage(
    store: Store,
    caller: Caller,
    action: Action,
    name: str,
    *,
    storage: str = "",
    description: str = "",
    body: str = "",
    content: str = "",
    path: str = "",
    copy: skillfolder.File | None = None,
    old: str = "",
    new: str = "",
    absorbed_into: str = "",
    base_hash: str | None = None,
    reason: str = "",
    lesson: Lesson | None = None,
    key: str = "",
    dry_run: bool = False,
) -> WriteResult:
    """`content` is a whole file's text, and `copy` a support file's exact bytes.

    `description` and `body` are the parts of SKILL.md, of which `edit` needs one.
    """
    if action not in get_args(Action):
        raise RefusedError(f"There is no action {action!r}. Use one of: {', '.join(get_args(Action))}.")
    if description and content and not skillfile.split(content)[0] and action != "write_file":
        body, content = content, ""
    with _discarded(store) if dry_run else nullcontext():
        if action == "create":
            proposal = _creation(store, caller, name, storage, content or skillfile.render(name, description, body))
        elif action == "delete":
            proposal = _deletion(store, caller, _in_use(store, caller, name, storage), absorbed_into)
        else:
            skill = _in_use(store, caller, name, storage)
            path = skillfile.NAME if action == "edit" or (action == "patch" and not path) else path
            target, before = _file_to_change(store, skill, action, path, base_hash)
            if action == "edit" and not content:
                content = skillfile.revised(decode(before or b""), skill.name, description, body)
            edit = edits.planned(target, before, [WriteBytes(*copy) if copy else _step(action, content, old, new)]).edit
            what = f"skill {skill.name}" if path == skillfile.NAME else f"{path} of skill {skill.name}"
            proposal = _proposal(skill, action, f"{_VERBS[action]} {what}", [edit], new or content, f"{path} {old}")
        topic = f"{proposal.storage} {lesson.finding} {path}" if lesson else proposal.topic
        proposal = msgspec.structs.replace(proposal, reason=reason, lesson=lesson, topic=topic)
        if dry_run:
            return WriteResult(
                "unchanged", "It is valid.", proposal=gate.preview(store, proposal, caller, keeper=keeper)
            )
    outcome = gate.apply(store, proposal, caller, key=key, keeper=keeper)
    if outcome.change:
        keeper.note_written(store, caller, outcome.change)
    return outcome


def view(store: Store, caller: Caller, name: str, path: str = "", storage: str = "", counts: bool = True) -> View:
    """Read one file of a skill. If it `counts` as a use, curation keeps the skill, or restores it."""
    skill = catalog.find(store, caller, name, storage)
    if counts and curated_away(store, skill):
        restore(store, USER, skill.id)
        skill = catalog.find(store, caller, name, storage)
    if skill.state == "archived" and caller.origin == "agent":
        raise RefusedError(f"{skill.name} is archived. Only the user can restore it.")
    target = skillfolder.target_of(store, skill, path or skillfile.NAME)
    files = [file for file in targets.under(store, skillfolder.of(store, skill)) if file != skillfile.NAME]
    if (content := targets.read(store, target)) is None:
        raise NotFoundError(f"{skill.name} has no file {path}. It has: {', '.join([skillfile.NAME, *files])}.")
    if counts:
        skill_rows.count_read(store, skill, time.time())
    keeper.note_seen(store, caller, target, targets.hash_of(content))
    is_binary = "\0" in decode(content)
    text = f"(a binary file of {len(content):,} bytes)" if is_binary else decode(content)
    text = redact(text) if caller.origin == "agent" else text
    skill = skill_rows.get(store, skill.storage, skill.name) or skill
    return View(skill, text, targets.hash_of(content), files, skillfolder.of(store, skill), is_binary)


def files(store: Store, skill: Skill) -> dict[str, bytes]:
    return skillfolder.contents(store, skillfolder.of(store, skill))


def archive(store: Store, caller: Caller, skill: Skill, reason: str) -> WriteResult:
    """Archive a skill for curation. Unlike a deleted one, it comes back when it is next used."""
    proposal = _deletion(store, caller, skill, "")
    return gate.apply(
        store, msgspec.structs.replace(proposal, action=keeper.CURATION_ACTION, reason=reason), caller, keeper=keeper
    )


def curated_away(store: Store, skill: Skill) -> Change | None:
    """The change by which curation archived it, if that is why it is archived."""
    last = journal.changes(store, storage=skill.storage, skill=skill.name, limit=1) if skill.state == "archived" else []
    return last[0] if last and last[0].action == keeper.CURATION_ACTION else None


def restore(store: Store, caller: Caller, name: str, storage: str = "") -> WriteResult:
    skill = _for_user(store, caller, name, storage)
    if skill.state != "archived":
        return WriteResult("unchanged", f"{skill.name} is not archived.")
    moved = skillfolder.moved(store, skill)
    return gate.apply(store, _proposal(skill, "restore", f"Restored skill {skill.name}", moved), caller, keeper=keeper)


def pin(store: Store, caller: Caller, name: str, pinned: bool = True, storage: str = "") -> Skill:
    return _mark(store, _for_user(store, caller, name, storage), pinned=pinned)


def adopt(store: Store, caller: Caller, name: str, storage: str = "") -> Skill:
    """Hand a skill to the agent, which may then patch it, and to curation."""
    return _mark(store, _for_user(store, caller, name, storage), adopted=True)


def _mark(store: Store, skill: Skill, **fields: Any) -> Skill:
    state = "active" if skill.state == "stale" else skill.state
    skill = skill_rows.update(store, skill, **fields, state=state, touched=time.time())
    events.publish(store, "skill_marked", {"storage": skill.storage, "skills": [skill.name], **fields})
    return skill


def _for_user(store: Store, caller: Caller, name: str, storage: str) -> Skill:
    if caller.origin != "user":
        raise RefusedError("Only the user pins, adopts and restores skills. Ask them to, with `afterwit skills`.")
    skill = catalog.find(store, caller, name, storage)
    belonging.check_write(store, caller, storages.get(store, skill.storage), skill.name)
    return skill


def _in_use(store: Store, caller: Caller, name: str, storage: str) -> Skill:
    skill = catalog.find(store, caller, name, storage)
    if skill.state == "archived":
        raise RefusedError(
            f"{skill.name} is archived. The user can run `afterwit skills restore {skill.name}`.",
            for_person=f"{skill.name} is archived. Restore it first.",
        )
    return skill


def _file_to_change(
    store: Store, skill: Skill, action: Action, path: str, base_hash: str | None
) -> tuple[str, bytes | None]:
    target = skillfolder.target_of(store, skill, path, support_only=action in ("write_file", "remove_file"))
    if action == "write_file":
        skillfolder.check_room_for(store, skill, path)
    before = targets.read(store, target)
    if base_hash is not None and base_hash != targets.hash_of(before):
        raise ConflictError(
            f"{path} of {skill.name} has changed since it was read. Read it again.",
            for_person=f"{path} of {skill.name} " + ("has changed since you opened it." if base_hash else "exists."),
        )
    if before is None and action != "write_file":
        raise NotFoundError(
            f"{skill.name} has no file {path}. View the skill to see its files.",
            for_person=f"{skill.name} has no file {path}.",
        )
    return target, before


class _DiscardError(Exception):
    """Rolls back a transaction in which nothing failed."""


@contextmanager
def _discarded(store: Store) -> Iterator[None]:
    """Roll back whatever a dry run stores, such as the storage that is made for a first skill."""
    with suppress(_DiscardError), store.transaction():
        yield
        raise _DiscardError


def _step(action: Action, content: str, old: str, new: str) -> Step:
    if action == "patch":
        return Replace(old, new)
    return Delete() if action == "remove_file" else Write(content)


def _creation(store: Store, caller: Caller, name: str, storage: str, content: str) -> Proposal:
    skillfile.check_name(name)
    home = storages.reached(store, caller, storage) if storage else storages.for_new_skills(store, caller)
    skill = Skill(home.name, name)
    target = skillfolder.target_of(store, skill, skillfile.NAME)
    if targets.read(store, target) is not None:
        raise RefusedError(
            f"The skill {name} exists. View it, then patch or edit it.",
            for_person=f"The skill {name} exists. Edit it, or choose another name.",
        )
    if any(path.endswith(f"/{skillfile.NAME}") for path in targets.under(store, home.folder_of(name))):
        raise RefusedError(f"{name} is a category of skills in {home.name}. Choose another name.")
    if targets.under(store, home.folder_of(name, archived=True)):
        raise RefusedError(f"An archived skill is named {name}. Choose another name, or `afterwit skills restore` it.")
    edit = edits.planned(target, None, [Write(content.removeprefix("\ufeff"))]).edit
    return _proposal(skill, "create", f"Created skill {name}", [edit], content, f"{skillfile.NAME} ")


def _deletion(store: Store, caller: Caller, skill: Skill, absorbed_into: str) -> Proposal:
    title = f"Archived skill {skill.name}"
    if absorbed_into:
        title += f", absorbed into {_heir(store, caller, skill, absorbed_into).name}"
    return _proposal(skill, "delete", title, skillfolder.moved(store, skill))


def _heir(store: Store, caller: Caller, skill: Skill, name: str) -> Skill:
    try:
        heir = _in_use(store, caller, name, "")
    except NotFoundError as error:
        raise RefusedError(f"absorbed_into names {name}, which does not exist. Create it first.") from error
    if heir.id == skill.id:
        raise RefusedError(f"{skill.name} cannot be absorbed into itself. Name the skill that now holds its content.")
    ours, theirs = (
        {term for content in files(store, one).values() for term in terms.of(skillfile.split(decode(content))[1])}
        for one in (skill, heir)
    )
    if len(ours) >= TELLING_TERMS and len(ours & theirs) < ABSORBED_SHARE * len(ours):
        raise RefusedError(f"{heir.name} does not hold what {skill.name} says. Patch that into {heir.name} first.")
    return heir


def _proposal(skill: Skill, action: str, title: str, planned: list[Edit], text: str = "", part: str = "") -> Proposal:
    return Proposal(
        form="skill",
        action=action,
        title=title,
        text=text,
        edits=tuple(planned),
        topic=f"skill:{skill.id} {targets.hash_of(part.encode())[:12]}",
        storage=skill.storage,
        skills=(skill.name,),
    )
