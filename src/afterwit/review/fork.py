"""The fork: a fresh agent that reads a finished conversation and may write memory and skills, and nothing else."""

import logging
from dataclasses import dataclass

from msgspec.structs import replace

from afterwit.config import AgentSettings, Settings
from afterwit.errors import MissingExtraError, UsageError
from afterwit.models import (
    Definition,
    Message,
    Metered,
    ModelError,
    Request,
    ToolCall,
    TooLongError,
    TransientError,
    connect,
)
from afterwit.models.transcript import render
from afterwit.review import answer, clues, prompt, record
from afterwit.review.record import Progress
from afterwit.review.tools import Result, Tool, Toolbox
from afterwit.review.trigger import Decision
from afterwit.session import Session
from afterwit.skills import catalog, memory, skills
from afterwit.store import Store, new_id
from afterwit.store.conversations import Identity
from afterwit.store.runs import Run
from afterwit.text import counted

EVERYTHING = Decision(memory=True, skills=True, trigger="reflection")
MAX_CALLS_AT_ONCE = 8  # one conversation does not hold more lessons than this
SKILLS_SHOWN = 2  # in full, to a model that cannot ask for them
LONGEST_RESULT = 20_000  # characters; a support file may be fifty times that
SHORTEST_TRANSCRIPT = 1000  # characters; the instructions alone are longer, so cutting further gains nothing
REQUESTS_AT_THE_END = 3  # a write, a second try and a last word: every conversation that ends may cost this
_CANNOT_FIT = "It does not fit the model's context, and lowering review.max_transcript_chars further cannot help."

log = logging.getLogger("afterwit")


@dataclass(frozen=True)
class Fork:
    store: Store
    settings: Settings
    session: Session
    conversation: Identity
    decision: Decision
    system: str
    run_id: str

    def review(self, model: object, base_url: str | None = None) -> Run:
        """Start the run, or go on with it if it was interrupted. If this raises, the run stays open."""
        run, progress = record.begin(self.store, self.run_id, self.conversation, self.decision)
        if run.status != "running":
            return run
        try:
            self._converse(connect(self.store, self._own, model, base_url), progress)
        except Exception as error:
            # The database, the disk or a busy provider: another attempt may find it in order.
            is_lasting = isinstance(error, ModelError | UsageError | MissingExtraError)
            if not is_lasting or (isinstance(error, TransientError) and self.decision.trigger != "reflection"):
                record.note_failure(self.store, run.id, progress.tokens, error)
                raise
            log.warning("The review %s failed: %s", run.id, error)
            return record.finish(self.store, run, progress, error)
        return record.finish(self.store, run, progress)

    @property
    def _own(self) -> AgentSettings:
        return self.settings.for_agent(self.conversation.agent)

    def _converse(self, model: Metered, progress: Progress) -> None:
        """A conversation that does not fit the model's context is sent again at half its length."""
        model.tokens, progress.model = progress.tokens, model.name
        box = Toolbox(self.store, self.settings, self.conversation, self.run_id, self.session)
        limit = self._own.review.max_transcript_chars
        while True:
            try:
                return (self._with_tools if model.calls_tools else self._without_tools)(model, box, progress, limit)
            except TooLongError as error:
                limit = max(len(render(self.session, limit)), len(self.system[:limit])) // 2
                if limit < SHORTEST_TRANSCRIPT:
                    raise ModelError(f"{_CANNOT_FIT} {error}") from error
            finally:
                progress.tokens = model.tokens  # they are spent even if the answer cannot be used

    def _with_tools(self, model: Metered, box: Toolbox, progress: Progress, limit: int) -> None:
        tools = [Definition(tool.name, tool.description, tool.parameters) for tool in self._tools(box).values()]
        opening = self._opening(box, [], limit, calls_tools=True)
        most = self._own.review.max_iterations
        most = min(most, REQUESTS_AT_THE_END) if self.decision.trigger == "conversation_end" else most
        history = progress.messages
        while True:
            if history and history[-1].role == "assistant":
                if not history[-1].calls:
                    return
                history += self._call(box, history[-1], progress)
                record.save(self.store, self.run_id, progress)
            asked = [[(call.name, call.arguments) for call in one.calls] for one in history if one.role == "assistant"]
            if len(asked) > 1 and asked[-1] == asked[-2]:  # it has nothing new to ask for
                return
            if len(asked) >= most:
                progress.stopped = f"It was cut off after {counted(most, 'request')}, before the model had finished."
                return
            reply = model.ask(Request(opening.system, [*opening.messages, *history], tools))
            if not (history or reply.calls or reply.text.strip()):
                raise ModelError(f"{model.name} gave an empty answer.")
            self._keep(progress, model, reply.message())

    def _without_tools(self, model: Metered, box: Toolbox, progress: Progress, limit: int) -> None:
        if not progress.messages:
            shown = self._related_skills(box) if self.decision.skills else {}
            opening = self._opening(box, list(shown.values()), limit, calls_tools=False)
            reply = model.ask(replace(opening, schema=answer.schema(self.conversation, self.decision.skills)))
            reason, calls = answer.calls(reply.text, shown, memory.context(self.store, box.caller))
            self._keep(progress, model, Message("assistant", reason, calls))
        self._call(box, progress.messages[0], progress)

    def _keep(self, progress: Progress, model: Metered, message: Message) -> None:
        """An answer is stored before it is acted on, so that after a crash the very same writes are asked for."""
        progress.tokens = model.tokens
        progress.messages.append(message)
        record.save(self.store, self.run_id, progress)

    def _call(self, box: Toolbox, message: Message, progress: Progress) -> list[Message]:
        tools = self._tools(box)

        def result_of(number: int, call: ToolCall) -> Result:
            if call.name not in tools:
                return Result("refused", f"Refused: there is no such tool here. You have: {', '.join(tools)}.")
            if number >= MAX_CALLS_AT_ONCE:
                return Result("refused", f"Refused: make at most {MAX_CALLS_AT_ONCE} calls at once.")
            return tools[call.name].run(call.arguments)

        results = [(call, result_of(number, call)) for number, call in enumerate(message.calls)]
        progress.refusals += [
            record.refusal(call, result.text) for call, result in results if result.status == "refused"
        ]
        return [Message("tool", result.text[:LONGEST_RESULT], answers=call) for call, result in results]

    def _opening(self, box: Toolbox, more: list[str], limit: int, calls_tools: bool) -> Request:
        notes = memory.context(self.store, box.caller)
        index = catalog.index(self.store, box.caller) if self.decision.skills else ""
        saved = [notes and f"Saved notes.\n{notes}", index and f"Saved skills:\n{index}"]
        data = [*saved, *more, clues.text(self.session)]
        return prompt.opening(self.session, self.system, self.decision, data, calls_tools, limit)

    def _related_skills(self, box: Toolbox) -> dict[str, str]:
        found = catalog.search(self.store, box.caller, clues.subject(self.session), limit=SKILLS_SHOWN)
        texts = {one.name: skills.view(self.store, box.caller, one.name, counts=False).text for one in found}
        return {name: text for name, text in texts.items() if len(text) <= LONGEST_RESULT}

    def _tools(self, box: Toolbox) -> dict[str, Tool]:
        return {tool.name: tool for tool in box.tools() if self.decision.skills or tool.name == "memory"}


def review(store: Store, settings: Settings, model: object, session: Session, conversation: Identity) -> Run:
    """Review a session here and now. If this process dies first, the run ends as `cancelled`."""
    record.cancel_orphans(store)
    run_id = new_id("r")
    try:
        return Fork(store, settings, session, conversation, EVERYTHING, "", run_id).review(model)
    except BaseException:
        record.cancel(store, record.begin(store, run_id, conversation, EVERYTHING)[0], "It was interrupted.")
        raise
