"""Places a lesson from the library's conversations in its agent's memory.

The machine's own files are for the programs that its owner runs: what an agent's users said does not belong there.
"""

from collections.abc import Callable
from functools import cached_property

import msgspec

from afterwit.config import Settings
from afterwit.errors import RefusedError
from afterwit.gate import proposals
from afterwit.gate.changes import Caller, Proposal
from afterwit.mine.records import Finding
from afterwit.redact import redact
from afterwit.store import Store, conversations
from afterwit.store.conversations import Identity


class NotePlacer:
    """`otherwise` places a finding that quotes none of those conversations."""

    def __init__(self, store: Store, settings: Settings, otherwise: Callable[[Finding], Proposal]) -> None:
        self._store, self._settings, self._otherwise = store, settings, otherwise

    def propose(self, finding: Finding) -> Proposal:
        quoted = [self._named(one.session, finding) for one in finding.evidence] if "chat" in finding.hosts else []
        if not (finding.draft and any(quoted)):
            return self._otherwise(finding)
        agents = {one.agent for some in quoted for one in some}
        if not all(quoted) or len(agents) > 1 or len(set(finding.hosts)) > 1:
            raise RefusedError("It comes from several agents' conversations. `afterwit memory add` gives it to one.")
        if finding.draft.form != "rule":
            raise RefusedError("It comes from an agent's conversations. `afterwit skills new --agent` makes a skill.")
        # Two users may each have a conversation with one id.
        users = set.intersection(*({one.user for one in some} for some in quoted)) - {None}
        if len(users) > 1:
            raise RefusedError("It may be one user's own wish. `afterwit memory add --user` keeps it for them.")
        return self._note(finding, finding.draft.text, agents.pop(), next(iter(users), None) or "")

    def _note(self, finding: Finding, text: str, agent: str, user: str) -> Proposal:
        from afterwit.gate.checks import screening
        from afterwit.skills import memory

        screening.check_wording(text, "")
        project = finding.projects[0] if len(finding.projects) == 1 else ""
        scope: memory.Scope = "user" if user else "project" if project else "agent"
        caller = Caller("user", self._settings.for_agent(agent), agent, project, user)
        planned = memory.proposal(self._store, caller, "add", scope, text)
        if not planned.diff:
            raise RefusedError(f"It is already in the memory of {agent}.")
        lesson = finding.lesson(planned.text)
        ids = (finding.id, *finding.aliases)
        return proposals.identified(
            msgspec.structs.replace(
                planned, topic="", reason=finding.reason, lesson=lesson, findings=ids, project=project, agent=agent
            )
        )

    def _named(self, session: str, finding: Finding) -> list[Identity]:
        return [one for one in self._by_id.get(session, ()) if redact(one.project or "") in (*finding.projects, "")]

    @cached_property
    def _by_id(self) -> dict[str, list[Identity]]:
        found: dict[str, list[Identity]] = {}
        for one in conversations.stored(self._store):
            found.setdefault(redact(one.identity.id), []).append(one.identity)
        return found
