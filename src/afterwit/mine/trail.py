"""One session as the detectors read it: each call parsed and diagnosed once."""

import hashlib
import posixpath
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from afterwit.hosts.projects import slashed
from afterwit.mine import wording
from afterwit.mine.commands import shell
from afterwit.mine.commands.causes import Failure, diagnose
from afterwit.mine.records import Cost, Signal
from afterwit.redact import redact
from afterwit.session import Call, Message, Session

MAX_CALL_SECONDS = 300  # past this the person was away, and the wait is not the friction's cost


class Step(Struct, gc=False):
    call: Call
    turn: int  # how many times the person had spoken
    commands: tuple[shell.Command, ...] = ()
    failure: Failure | None = None
    worked: bool = False


class Trail:
    def __init__(self, session: Session, top: Session) -> None:
        self.session = session
        self.is_subagent = session is not top or bool(session.parent)
        self.steps: list[Step] = []
        self.said: list[tuple[Message, int]] = []  # with the number of steps before it
        folders = (session.checkout or session.cwd, top.checkout or top.cwd, top.project.root)
        self._roots = sorted({_plain(folder) for folder in folders} - {""}, key=len, reverse=True)
        self._relative: dict[tuple[str, str], str] = {}
        for event in session.events:
            if isinstance(event, Call):
                commands = shell.commands(event.subject) if event.kind == "shell" else ()
                failure = diagnose(event, commands) if commands else None
                worked = event.status in ("ok", "unknown") and not failure
                self.steps.append(Step(event, len(self.said), commands, failure, worked))
            elif event.role in ("user", "command", "interruption"):
                self.said.append((event, len(self.steps)))

    def relative(self, path: str, cwd: str = "") -> str:
        """A path as the repository knows it; one outside keeps its start, without the person's name."""
        if (path, cwd) not in self._relative:
            self._relative[path, cwd] = self._from_root(_plain(path), cwd)
        return self._relative[path, cwd]

    def _from_root(self, path: str, cwd: str) -> str:
        if cwd and not path.startswith(("/", "~", "$")) and path[1:2] != ":":
            path = f"{_plain(cwd)}/{path}"
        for root in self._roots:
            if path == root or path.startswith(root + "/"):
                path = path[len(root) + 1 :]
                break
        return wording.impersonal(posixpath.normpath(path))

    def portable(self, text: str) -> str:
        """A command or message without the folders of this machine, redacted, on one line."""
        return wording.quote(self._unrooted(text[:1000])) if text else ""

    def portable_lines(self, text: str) -> str:
        return redact(self._unrooted(text))

    def _unrooted(self, text: str) -> str:
        for root in self._roots:
            text = text.replace(f"={root}/", "=$PWD/").replace(root + "/", "").replace(root, ".")
        return wording.impersonal(text)

    def signal(
        self,
        detector: str,
        key: str,
        event: Call | Message,
        quote: str,
        role: Literal["user", "tool", "assistant"],
        cost: Cost,
        **facts: str,
    ) -> Signal:
        """`facts` must be redacted already."""
        time = event.time or self.session.started
        facts = {name: value for name, value in facts.items() if value}
        identity = self._identity(event)
        return Signal(
            detector, redact(key), wording.quote(quote), role, time, identity, facts, cost, self.session.agent
        )

    def _identity(self, event: Call | Message) -> str:
        # A copy of a session keeps its times; without them, nothing shows that two events are one.
        name = event.id + event.subject[:80] if isinstance(event, Call) else event.text[:80]
        return fingerprint(f"{name}@{event.time or self.session.id}")

    def after(self, index: int, count: int) -> Iterator[Step]:
        return iter(self.steps[index + 1 : index + 1 + count])


def cost_of(steps: list[Step]) -> Cost:
    """What these calls took, from the start of the first to the end of the last."""
    times = [time for step in steps for time in (step.call.time, step.call.ended) if time]
    seconds = min(max(times) - min(times), MAX_CALL_SECONDS * len(steps)) if times else 0
    return Cost(len(steps), sum(step.call.tokens for step in steps), round(seconds, 1))


def error_line(call: Call, within: int) -> str:
    """The first line of what a host's own tool answered."""
    return call.output[:within].replace("<tool_use_error>", "").replace("</tool_use_error>", "").strip().split("\n")[0]


def fingerprint(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=5).hexdigest()


def _plain(path: str) -> str:
    return slashed(path).rstrip("/")
