"""Brings a team's skills into the hosts' folders, through the gate. A file that was edited here is never touched."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from afterwit.errors import RefusedError
from afterwit.gate import edits, gate, journal, targets
from afterwit.gate.changes import Edit, Proposal
from afterwit.gate.formats import skillfile
from afterwit.gate.formats.text import rewritten
from afterwit.gate.steps import Delete, WriteBytes
from afterwit.hosts import PROGRAMS
from afterwit.hosts.layout import OTHER_AGENTS, layout
from afterwit.mine.records import Draft
from afterwit.reflect.placement import native
from afterwit.reflect.placement.sites import Site
from afterwit.skills import skillfolder
from afterwit.store import Store
from afterwit.team.offering import SharedSkill

ACTION = "pull"
REMEMBERED = 100_000  # changes of one storage


class Puller:
    """Plans the pull of one storage from one server. With no `hosts`, it serves those set up on this machine."""

    def __init__(self, store: Store, url: str, storage: str, hosts: list[str], project: Path | None) -> None:
        self._store, self._storage, self._topic = store, storage, f"{ACTION} {url} {storage}"
        self._hosts = hosts or [host for host in PROGRAMS if layout(host, None).user_root().is_dir()]
        self._site = Site(project, self._hosts)
        earlier = journal.changes(store, topic=self._topic, here=True, limit=REMEMBERED)
        # Every version that a pull has left, by the skill's name. Any other is someone's own work.
        self._pulled: dict[str, set[tuple[str, str]]] = {}
        for change in earlier:
            self._pulled.setdefault(change.skills[0], set()).update((file.target, file.after) for file in change.files)

    def withdrawn(self, offered: list[SharedSkill]) -> list[SharedSkill]:
        """The skills that were pulled before and are no longer offered, each with no files."""
        return [SharedSkill(name, {}) for name in sorted(self._pulled.keys() - {skill.name for skill in offered})]

    def plan(self, skill: SharedSkill) -> Proposal | None:
        """The proposal that brings a skill's folders up to date, or None if they are."""
        if skill.files is None:
            raise RefusedError("An agent wrote it, and nobody has approved it. Pin it on the server to release it.")
        if not (planned := tuple(edit for folder in self._folders(skill) for edit in self._edits(skill, folder))):
            return None
        measured = {change.lesson.finding for change in journal.lessons(self._store) if change.lesson}
        verb = "Removed" if not skill.files else "Updated" if planned[0].base_hash else "Pulled"
        proposal = Proposal(
            form="skill",
            action=ACTION,
            title=f"{verb} skill {skill.name} of {self._storage}",
            edits=planned,
            topic=self._topic,
            hosts=tuple(self._hosts),
            skills=(skill.name,),
            lesson=skill.lesson if skill.lesson and skill.lesson.finding not in measured else None,
        )
        return gate.preview(self._store, proposal)

    def _folders(self, skill: SharedSkill) -> list[Path]:
        choices = native.skill(Draft("skill", "", skill.name), self._hosts or [OTHER_AGENTS], self._site)
        return [choice.parts[0].path.parent for choice in choices]

    def _edits(self, skill: SharedSkill, folder: Path) -> Iterator[Edit]:
        pulled = self._pulled.get(skill.name, set())
        wanted = {str(folder.joinpath(*skillfolder.parts_of(path))): file for path, file in (skill.files or {}).items()}
        if main := wanted.get(name := str(folder / skillfile.NAME)):
            wanted[name] = replace(main, content=rewritten(main.content, partial(self._literal, Path(name))))
        paths = {*wanted, *(path for path, _ in pulled if targets.lies_in(path, str(folder)))}
        for path in sorted(paths, key=lambda path: (path != str(folder / skillfile.NAME), path)):
            present, file = targets.read(self._store, path), wanted.get(path)
            if present == (file.content if file else None):
                continue
            if present is not None and (path, targets.hash_of(present)) not in pulled:
                raise RefusedError(f"{path} was written or edited here. Move it away to take the team's.")
            if not targets.is_within(path, str(folder)):
                raise RefusedError(f"{path} is a link that leads out of the skill. Remove the link.")
            step = WriteBytes(file.content, 0o755 if file.executable else None) if file else Delete()
            yield edits.planned(path, present, [step]).edit

    def _literal(self, path: Path, text: str) -> str:
        """Escapes what a host would take for arguments. In a storage, `$1` is plain text."""
        body = skillfile.split(text)[1]
        return text.removesuffix(body) + native.literal(body, *self._site.loading(path))
