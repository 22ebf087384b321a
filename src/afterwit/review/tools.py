"""`memory`, `view_skill` and `manage_skill`: the only way that a model reads or writes what an agent has learned."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import msgspec
from msgspec.structs import replace

from afterwit.config import Settings
from afterwit.errors import AfterwitError, NotFoundError, RefusedError, UsageError
from afterwit.gate import gate
from afterwit.gate.changes import Caller, Lesson, WriteResult
from afterwit.redact import redact
from afterwit.review import arguments, doubts, measurable, own_writes, tally
from afterwit.review.arguments import ManageSkill, Memory, ViewSkill
from afterwit.review.evidence import rules
from afterwit.session import Session
from afterwit.skills import catalog, memory, skills, storages
from afterwit.store import Store
from afterwit.store.conversations import Identity
from afterwit.store.skill_rows import Skill

Shape = TypeVar("Shape", bound=msgspec.Struct)


class Result(msgspec.Struct, frozen=True):
    status: Literal["read", "applied", "unchanged", "waiting", "refused"]
    text: str  # for the model


@dataclass(frozen=True)
class Tool:
    """Call it with the model's arguments, and give the model the text that it returns."""

    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema
    run: Callable[[dict[str, Any]], Result]

    def __call__(self, /, **arguments: Any) -> str:
        return self.run(arguments).text

    async def acall(self, /, **arguments: Any) -> str:
        import asyncio

        return (await asyncio.to_thread(self.run, arguments)).text

    def definition(self, api: Literal["chat", "responses", "anthropic"] = "chat") -> dict[str, Any]:
        """The entry for a request's `tools`."""
        named = {"name": self.name, "description": self.description}
        forms: dict[str, dict[str, Any]] = {
            "chat": {"type": "function", "function": {**named, "parameters": self.parameters}},
            "responses": {"type": "function", **named, "parameters": self.parameters, "strict": False},
            "anthropic": {**named, "input_schema": self.parameters},
        }
        if api not in forms:
            raise UsageError(f"`api` must be one of {', '.join(forms)}, not {api!r}.")
        return forms[api]


def caller_of(settings: Settings, conversation: Identity, run: str = "") -> Caller:
    return Caller(
        "agent",
        settings.for_agent(conversation.agent),
        agent=conversation.agent,
        project=conversation.project or "",
        user=conversation.user or "",
        run=run,
        conversation=conversation.id,
        projects=(conversation.project or "",) if conversation.confined else None,
    )


class Toolbox:
    """The tools of one conversation. In a review (`run` and `session`), each write must be backed by the session."""

    def __init__(
        self, store: Store, settings: Settings, conversation: Identity, run: str = "", session: Session | None = None
    ) -> None:
        self._store, self._conversation, self._session = store, conversation, session
        self.caller = caller_of(settings, conversation, run)

    def tools(self) -> list[Tool]:
        every = [
            self._tool("memory", Memory, self._memory),
            self._tool("view_skill", ViewSkill, self._view_skill),
            self._tool("manage_skill", ManageSkill, self._manage_skill),
        ]
        return {"full": every, "read_only": every[1:2], "off": []}[self._conversation.memory]

    def _tool(self, name: str, shape: type[Shape], act: Callable[[Shape], Result]) -> Tool:
        def run(given: dict[str, Any]) -> Result:
            try:
                call = _convert(given, shape)
                earlier = gate.repeated(self._store, self._key(call))
                return _result(earlier) if earlier else act(call)
            except AfterwitError as refusal:
                if self._session and not isinstance(refusal, RefusedError | NotFoundError | UsageError):
                    raise  # the database or the disk: the job is tried again, and the write is not lost
                return Result("refused", f"Refused: {redact(str(refusal))}")

        schema = arguments.parameters(shape, self._conversation, cited=self._session is not None)
        return Tool(name, shape.__doc__ or "", schema, run)

    def _memory(self, call: Memory) -> Result:
        if call.action == "read":
            return Result("read", memory.context(self._store, self.caller) or "There are no notes.")
        allowed = arguments.scopes(self._conversation)
        if not (scope := next((one for one in allowed if call.scope in (one, "")), None)):
            raise RefusedError(f"`scope` must be {' or '.join(allowed)} in this conversation.")
        store, caller, lesson = self._store, self.caller, None
        if session := self._session:
            text = "" if call.action == "remove" else call.text.strip()
            backed, notes = rules.backing(session, call.quote, text), memory.given(store, caller, scope)
            if call.action == "add":
                rules.require_news(text, notes)
            old = "" if call.action == "add" else memory.named(store, caller, scope, call.old or call.text)
            caller = replace(caller, doubt=doubts.on_note(session, backed, text, old, [n for n in notes if n != old]))
            lesson = measurable.lesson(session, self._conversation, backed, text)
        options: dict[str, Any] = {"reason": _reason(call.quote, caller), "lesson": lesson, "key": self._key(call)}
        return self._made(memory.write(store, caller, call.action, scope, call.text, call.old, **options))

    def _view_skill(self, call: ViewSkill) -> Result:
        if call.name:
            # A review that looks at a skill is not using it, and must not keep it from being archived.
            view = skills.view(self._store, self.caller, call.name, call.path, counts=self._session is None)
            files = f"\n\nSupport files: {', '.join(view.files)}" if view.files and not call.path else ""
            return Result("read", redact(view.text + files))
        if call.query:
            found = catalog.search(self._store, self.caller, call.query)
            listing = "\n".join(f"- {skill.name}: {skill.description}" for skill in found)
            return Result("read", redact(listing) or "No skill matches.")
        return Result("read", catalog.index(self._store, self.caller) or "There are no skills.")

    def _manage_skill(self, call: ManageSkill) -> Result:
        store, caller = self._store, self.caller
        storages.private(store, caller.agent, caller.project)
        skill = None if call.action == "create" else catalog.find(store, caller, call.name)
        doubt, lesson = self._judged(self._session, call, skill) if self._session else ("", None)
        home = storages.get(store, skill.storage) if skill and not skill.adopted else None
        caller = replace(caller, doubt=doubt or doubts.on_reach(caller, call, home))
        is_body = call.action in ("create", "edit") and not call.content.startswith("---")
        outcome = skills.manage(
            store,
            caller,
            call.action,
            call.name,
            description=call.description,
            body=call.content if is_body else "",
            content="" if is_body else call.content,
            path=call.path,
            old=call.old,
            new=call.new,
            absorbed_into=call.absorbed_into,
            reason=_reason(call.quote, caller),
            lesson=lesson,
            key=self._key(call),
        )
        return self._made(outcome)

    def _made(self, outcome: WriteResult) -> Result:
        if outcome.change and not self._session:
            with tally.of(self._store, self._conversation) as kept:
                kept.unchecked = [*kept.unchecked, outcome.change.id][-own_writes.LATEST :]
        return _result(outcome)

    def _judged(self, session: Session, call: ManageSkill, skill: Skill | None) -> tuple[str, Lesson | None]:
        """Why a review's write to a skill waits, if it does, and its lesson."""
        contents = skills.files(self._store, skill) if skill else {}
        files = {path: content.decode(errors="replace") for path, content in contents.items()}
        backed = rules.backing(session, call.quote, added := doubts.added(call, files))
        if skill:
            rules.require_bearing(backed, skill.name, skill.description, "\n".join(files.values()))
        doubt = (
            doubts.on_skill_change(session, backed, call, files)
            if skill
            else doubts.on_new_skill(session, backed, call)
        )
        if self.caller.user:
            doubt = doubt or doubts.on_own_affairs(backed.quoted, added)
        return doubt, measurable.lesson(session, self._conversation, backed, added)

    def _key(self, call: msgspec.Struct) -> str:
        """Identifies a write within a review, so that it is made once even if asked for again after a crash."""
        if not self.caller.run:
            return ""
        # Redacted, as the call is when it has been stored and read back.
        write = repr(
            [redact(value) for name, value in msgspec.structs.asdict(call).items() if name != "quote"]
        ).encode()
        return f"{self.caller.run}/{hashlib.sha256(write).hexdigest()[:16]}"


def _convert(given: dict[str, Any], shape: type[Shape]) -> Shape:
    """Check a model's arguments. Models send null for what they leave out, and sometimes half of an emoji."""
    values = {
        name: value.encode(errors="replace").decode() if isinstance(value, str) else value
        for name, value in given.items()
        if value is not None
    }
    try:
        return msgspec.convert(values, shape)
    except msgspec.ValidationError as error:
        raise RefusedError(f"{error}. Call the tool again with the arguments in its schema.") from error


def _reason(quote: str, caller: Caller) -> str:
    """The quote, and why the write waits, for the person who is to approve it."""
    return f"{quote} ({caller.doubt}.)".strip() if caller.doubt else quote


def _result(outcome: WriteResult) -> Result:
    return Result(outcome.status, outcome.message)
