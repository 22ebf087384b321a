"""Guards, hints and checks for an agent's own tools, whatever it calls them."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from afterwit.attempt import Attempt, Respeller
from afterwit.config import Settings
from afterwit.guards.deliveries import Deliveries
from afterwit.guards.edits import Edits
from afterwit.guards.in_force import InForce
from afterwit.guards.marks import Marks
from afterwit.guards.watch import Watch, ended, plain
from afterwit.hosts.chat.results import finish
from afterwit.hosts.documents import is_folder
from afterwit.hosts.hook import edits_in, is_whole_file
from afterwit.hosts.layout import OTHER_AGENTS
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.hosts.parsing.tools import describe_in_any_dialect
from afterwit.hosts.projects import project_at, top_of
from afterwit.redact import redact
from afterwit.session import Call, Session
from afterwit.shell import is_rooted
from afterwit.store import Store
from afterwit.store.conversations import Identity


class Watching:
    """One conversation. A call is read as it will be when its turn is mined."""

    def __init__(self, store: Store, settings: Settings, conversation: Identity) -> None:
        project = redact(conversation.project or "")
        in_force = InForce(store, settings)
        self._deliveries = in_force.of(project, None, OTHER_AGENTS, conversation.agent, conversation.user or "")
        if is_rooted(project) and is_folder(folder := Path(project)):  # a checkout, which has guards of its own
            more = in_force.of(project_at(folder).key, top_of(folder), OTHER_AGENTS, conversation.agent)
            self._deliveries = Deliveries(
                *(list(dict.fromkeys([*a, *b])) for a, b in zip(self._deliveries, more, strict=True))
            )
        self._watch = Watch(self._deliveries, Marks(store.home), conversation.key)
        self._respeller = Respeller([project])
        self._folder = Path(project) if is_rooted(project) else Path.cwd()
        self._files = Respeller([str(self._folder), str(self._folder.resolve())])

    def before(self, tool: str, arguments: Any) -> str:
        if not self._deliveries.guards:
            return ""
        arguments = _decoded(arguments)
        return self._watch.before(self._attempts(describe_in_any_dialect("", tool, arguments), arguments))

    def after(self, tool: str, arguments: Any, result: Any, failed: bool) -> str:
        if not any(self._deliveries):
            return ""
        arguments = _decoded(arguments)
        attempts = self._attempts(call := describe_in_any_dialect("", tool, arguments), arguments)
        finish(Recorder(Session("", OTHER_AGENTS, "")), call, result, failed, 0)
        output = plain(call.output, self._respeller)
        return self._watch.after([ended(one, call.status, output) for one in attempts])

    def before_the_end(self) -> str:
        return self._watch.before_the_end()

    def _attempts(self, call: Call, arguments: Any) -> list[Attempt]:
        respeller, edits = self._respeller, Edits(self._folder / call.cwd, self._files.path(call.cwd), self._files)
        if call.kind == "edit":
            fields = arguments if isinstance(arguments, dict) else {"input": arguments}
            files, is_whole = edits_in(fields) or [("edit", call.subject, call.detail)], is_whole_file(fields)
            return [one for _, path, text in files for one in edits.of_file(path, text, call.tool, is_whole)]
        subject = respeller.path(call.subject) if call.kind == "read" else respeller.portable(call.subject)
        own = Attempt(call.kind, subject, folder=respeller.path(call.cwd), tool=call.tool, detail=call.detail)
        return edits.with_line(call.subject, own) if call.kind == "shell" else [own]


def _decoded(arguments: Any) -> Any:
    """OpenAI's API gives a call's arguments as JSON text."""
    with suppress(ValueError, RecursionError):
        if isinstance(arguments, str) and isinstance(fields := json.loads(arguments), dict):
            return fields
    return arguments
