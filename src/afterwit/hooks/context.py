"""Prepares what the hook gives a starting session, since the hook itself opens no database."""

import json
import logging
from collections.abc import Iterable
from pathlib import Path

from afterwit import config, hosts
from afterwit.assets import catalog
from afterwit.config import Settings
from afterwit.files import write_atomically
from afterwit.hooks.parts import wires_for
from afterwit.hooks.spool import Spool
from afterwit.hosts.projects import project_at
from afterwit.hosts.wiring import shell_line
from afterwit.library.context import build
from afterwit.review.tools import caller_of
from afterwit.session import Project
from afterwit.store import Store, hooks, open_store
from afterwit.store.conversations import Identity
from afterwit.upkeep.impact import trials

log = logging.getLogger("afterwit")


def prepare(store: Store, settings: Settings, also: Iterable[str] = ()) -> None:
    """For each host that has a context already, and `also` these: one for each known project, and one for any other."""
    spool = Spool(str(settings.home))
    projects = {"": "", **hooks.projects(store)}
    for host in hosts.PROGRAMS:
        if (path := Path(spool.context(host))).exists() or host in also:
            by_root = {root: _prepared(store, settings, host, key) for root, key in projects.items()}
            write_atomically(path, json.dumps(by_root).encode(), 0o600)


def refresh() -> None:
    """After a change to memory, skills, storages or trials, so that the very next session has it. Never raises."""
    try:
        settings = config.load()
        if Spool(str(settings.home)).has_contexts():
            with open_store(settings) as store:
                note_folder(store, Path.cwd())
                prepare(store, settings)
    except Exception as error:
        log.warning("The hosts' context was not brought up to date: %s", error)


def note_folder(store: Store, folder: Path) -> Project:
    """Have a context prepared for the project of this folder from now on."""
    project = project_at(folder)
    hooks.note_project(store, project.root, project.key)
    return project


def _prepared(store: Store, settings: Settings, host: str, project: str) -> dict[str, object]:
    wires, anyone = wires_for(settings, host, None), Identity(host, "", project or None)
    text = build(store, settings, anyone)
    if catalog.count(store, caller_of(settings, anyone)):
        show = shell_line([*wires.launch.program, "skills", "show", "NAME", "--agent", host])
        text += f"\n\nWhen one of these skills fits the task, read it with afterwit's view_skill tool, or `{show}`."
    return {
        "text": text,
        "trials": {trial.id: trial.text for trial in trials.running_for(store, project, host)},
        "survives_resume": wires.keeps_context,
    }
