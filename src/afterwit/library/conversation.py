"""One conversation of an agent: what to tell the model at its start, and where to report its turns."""

import asyncio
import copy
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from afterwit.config import Settings
from afterwit.errors import AfterwitError
from afterwit.guards.marks import REMINDED, Marks
from afterwit.library import context
from afterwit.library.backlog import Backlog
from afterwit.library.engine import Engine
from afterwit.library.watching import Watching
from afterwit.review.intake import Ending, Intake
from afterwit.review.tools import Result, Tool, Toolbox
from afterwit.review.turn import System
from afterwit.store.conversations import Identity

log = logging.getLogger("afterwit")


class Conversation:
    """Made by `Reflector.conversation`. It holds no state of its own, so it can be made anew at any time."""

    def __init__(
        self, identity: Identity, engine: Callable[[], Engine], settings: Callable[[], Settings], backlog: Backlog
    ) -> None:
        self._identity, self._engine, self._settings, self._backlog = identity, engine, settings, backlog

    @property
    def id(self) -> str:
        return self._identity.id

    @property
    def key(self) -> str:
        """Unlike `id`, it differs between agents, users and projects."""
        return self._identity.key

    def context(self) -> str:
        """Memory and the skill index, to append to the system prompt. The same for the whole conversation."""
        try:
            text = context.frozen(self._engine().store, self._settings(), self._identity)
        except Exception as error:
            log.warning("Conversation %s goes without its memory: %s", self.id, error)
            return ""
        return f"\n\n{text}" if text else ""

    async def acontext(self) -> str:
        return await asyncio.to_thread(self.context)

    def tools(self) -> list[Tool]:
        """`memory`, `view_skill` and `manage_skill`, for the agent's own use."""
        return [replace(tool, run=partial(self._run_tool, tool.name)) for tool in self._toolbox().tools()]

    def before_call(self, tool: str, arguments: Any) -> str:
        """A guard's reason to stop one of the agent's own calls, to give the model as a failed result. Mostly empty."""
        return self._watched(lambda watching: watching.before(tool, arguments))

    async def abefore_call(self, tool: str, arguments: Any) -> str:
        return await asyncio.to_thread(self.before_call, tool, arguments)

    def after_call(self, tool: str, arguments: Any, result: Any, failed: bool = False) -> str:
        """A hint to append to the call's result, if it failed in a way that was solved before. Mostly empty."""
        hint = self._watched(lambda watching: watching.after(tool, arguments, result, failed))
        return f"\n{hint}" if hint else ""

    async def aafter_call(self, tool: str, arguments: Any, result: Any, failed: bool = False) -> str:
        return await asyncio.to_thread(self.after_call, tool, arguments, result, failed)

    def before_end(self) -> str:
        """A check that is due after the turn's edits, to give the model as a user's message. At most once a turn."""
        return self._watched(Watching.before_the_end)

    async def abefore_end(self) -> str:
        return await asyncio.to_thread(self.before_end)

    def turn_finished(
        self,
        messages: Sequence[Any],
        outcome: Ending = "ok",
        system: System = None,
        iterations: int | None = None,
    ) -> None:
        """Store the turn, and queue a review if one is due. Only a wrong argument raises."""
        if isinstance(messages, list):  # it may be stored later, and grow meanwhile
            messages = copy.copy(messages)
        with suppress(AfterwitError, OSError):
            Marks(self._settings().home).take(self.key, REMINDED)
        self._report(lambda intake: intake.turn_finished(messages, outcome, system, iterations))

    async def aturn_finished(
        self,
        messages: Sequence[Any],
        outcome: Ending = "ok",
        system: System = None,
        iterations: int | None = None,
    ) -> None:
        await _to_the_end(partial(self.turn_finished, copy.copy(messages), outcome, system, iterations))

    def worker_finished(self, id: str, ok: bool = True) -> None:
        """A subagent or background task has ended. If it succeeded, a skill pass is due."""
        self._report(lambda intake: intake.worker_finished(id, ok))

    async def aworker_finished(self, id: str, ok: bool = True) -> None:
        await _to_the_end(partial(self.worker_finished, id, ok))

    def finished(self) -> None:
        """The conversation has ended. Its turns that no review has read get one now, however few they are."""
        self._report(Intake.finished)

    async def afinished(self) -> None:
        await _to_the_end(self.finished)

    def _report(self, report: Callable[[Intake], str | None]) -> None:
        def make() -> None:
            engine, settings = self._engine(), self._settings().for_agent(self._identity.agent)
            job = report(Intake(engine.store, engine.runner, settings, self._identity))
            with suppress(AfterwitError):  # it is stored, and must not be made again
                engine.reported(job)

        self._backlog.report(make, self.id)

    def _watched(self, ask: Callable[[Watching], str]) -> str:
        try:
            return ask(Watching(self._engine().store, self._settings(), self._identity))
        except Exception as error:
            log.warning("Conversation %s goes without its guards and hints: %s", self.id, error)
            return ""

    def _toolbox(self) -> Toolbox:
        return Toolbox(self._engine().store, self._settings(), self._identity)

    def _run_tool(self, name: str, arguments: dict[str, Any]) -> Result:
        # Looked up at each call, so that a tool made long ago obeys the settings of today.
        result = next(tool for tool in self._toolbox().tools() if tool.name == name).run(arguments)
        if name == "manage_skill" and result.status in ("applied", "waiting"):
            self._report(Intake.skill_written)
        return result


def outcome_of(error: BaseException | None, iteration_cap: type[Exception]) -> Ending:
    """How a framework's run ended, given the exception with which it stops at its cap."""
    if error is None or isinstance(error, iteration_cap):
        return "ok"
    return "error" if isinstance(error, Exception) else "cancelled"


async def _to_the_end(work: Callable[[], None]) -> None:
    """Off the loop, and carried through even if the request that awaits it is cancelled."""
    await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, work))
