"""Builds one session from what a reader finds, in bounded memory."""

import re
from itertools import islice
from typing import Annotated

from msgspec import Meta, Struct

from afterwit.attempt import OWN_HINT, OWN_REMINDER, OWN_STOP, STOPPED
from afterwit.hosts.documents import at
from afterwit.hosts.parsing.answers import own_words, texts_in
from afterwit.hosts.parsing.decoding import value
from afterwit.hosts.parsing.prompts import SCRIPT_SECONDS, split_prompt
from afterwit.hosts.source import Source
from afterwit.redact import redact
from afterwit.session import CHARACTERS_PER_TOKEN, Call, CallStatus, Message, Role, Session, Tokens

TEXT_CHARS = 10_000  # an error is near the start or the end of an output
MACHINE_CHARS = 2_000  # enough to tell what a host, a file read or a fetch brought in
ROOMY_CHARS = 24 << 20  # a session that has kept this much text, ten times the longest seen, keeps less of each
TIGHT_CHARS = 300
MAX_EVENTS = 200_000  # about 150 MB at worst; later calls and tokens are only counted
RECENT_IDS = 20_000  # the copies of a reply, and a result that precedes its call, are never this far apart
MAX_PARALLEL = 100  # calls in one reply
MAX_OFFERED = 200  # texts, of a few rounds of questions
KNOWN_BY_CHARS = 200  # of a prompt's start
REFLEX_SECONDS = 0.15  # plugins were seen to answer within 0.03, and their message may be dated before its cue

MAX_COUNT = 1 << 40  # sums of these fit in 64 bits
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)] | None
_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_THOUGHT = re.compile(r"<(think|thinking|thought|reasoning)>")
_MARGIN = 100


def count(counts: object, *keys: str) -> int:
    """The count at `keys`, or 0 if there is none."""
    return found if isinstance(found := at(counts, *keys), int) and 0 <= found <= MAX_COUNT else 0


def abridged(text: str, limit: int) -> str:
    """The start and the end of a long text. It is cut between words, so that no secret is left in half."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[-(limit // 2) :]
    end = head.rfind("\n", limit // 4)
    start = tail.find("\n", 0, limit // 4)
    if end < 0 or start < 0:  # a cut inside a line could part a secret from the words that give it away
        first, last = limit // 2, len(text) - limit // 2
        head = head[:-_MARGIN] + redact(text[first - _MARGIN : first + _MARGIN])[:-_MARGIN]
        tail = redact(text[last - _MARGIN : last + _MARGIN])[_MARGIN:] + tail[_MARGIN:]
        end, start = head.rfind(" "), tail.find(" ")
    return f"{head[:end] if end > 0 else ''}\n…\n{tail[start + 1 :] if start >= 0 else ''}"


def without_thought(answer: str) -> str:
    """Local models write their reasoning at the start of the answer."""
    thought = _THOUGHT.match(answer := answer.strip())
    return answer.partition(f"</{thought[1]}>")[2].strip() if thought else answer


class Recorder(Struct):
    session: Session
    positions: dict[str, int] = {}  # of each call in the events
    usage: dict[str, Tokens] = {}  # by reply, since hosts write one reply several times
    kept: int = 0
    records: int = 0
    unknown: dict[str, int] = {}  # how many records there were of each type that the reader does not know
    seen: set[str] = set()  # ids of messages, which hosts write more than once
    foretold: set[str] = set()  # prompts that a hook, a schedule or a plugin is known to send
    offered: list[str] = []  # the texts of the latest questions to the person, with their choices
    cues: list[float] = []  # the latest moments at which a plugin could have sent one
    by_script: bool | None = None  # whether a script sends the next prompt, where the host says
    is_untimed: bool = False  # a copy of its messages does not keep their times
    is_trimmed: bool = False  # the file itself said what it inherited, and that was left out

    @classmethod
    def of(cls, source: Source) -> "Recorder":
        session = Session(source.id, source.host, source.cwd, parent=source.parent, forked_from=source.forked_from)
        session.headless = source.headless
        return cls(session)

    def say(self, role: Role, text: str, time: float) -> None:
        text = without_thought(text) if role == "assistant" else text.strip()
        if role == "user" and (self.session.parent or text.startswith(OWN_REMINDER)):
            role = "machine"
        if (text or role == "interruption") and len(self.session.events) < MAX_EVENTS:
            text = self._keep(text, MACHINE_CHARS if role == "machine" else TEXT_CHARS)
            self.session.events.append(Message(role, text, time, role == "user" and self.is_scripted(time)))
        self.tick(time)

    def prompt(self, text: str, time: float, is_hosts: bool = False, is_typed: bool = False) -> None:
        """Something stored as the user's, which the host may have written or added to."""
        added, typed = (text, "") if is_hosts or self.is_foretold(text) else split_prompt(text, is_typed)
        self.say("machine", added, time)
        self.say("user", typed, time)
        self.foretell(text if self.session.headless else "")  # a loop or a timer resumes it with the same prompt

    def prompt_or_command(self, text: str, time: float, is_hosts: bool = False) -> None:
        """For a host that stores a command as it was typed."""
        if _COMMAND.match(text) and not is_hosts:
            self.say("command", text, time)
        else:
            self.prompt(text, time, is_hosts)

    def is_scripted(self, time: float) -> bool:
        """Unless the host says: the first prompt of an unattended run, and one that follows an answer at once."""
        if self.by_script is not None or not self.session.headless:
            return bool(self.by_script)
        for event in self.session.events[: -MAX_PARALLEL - 1 : -1]:
            if isinstance(event, Call) or event.role == "interruption":
                return False
            if event.role == "assistant":
                return 0 < time - max([event.time, *self.cues]) < SCRIPT_SECONDS
        return True

    def is_new(self, message: str | None) -> bool:
        if message in self.seen:
            return False
        if message and len(self.seen) < MAX_EVENTS:
            self.seen.add(message)
        return True

    def foretell(self, text: str) -> None:
        if text and len(self.foretold) < RECENT_IDS:
            self.foretold.add(text.strip()[:KNOWN_BY_CHARS].rstrip())

    def is_foretold(self, text: str) -> bool:
        return text.strip()[:KNOWN_BY_CHARS].rstrip() in self.foretold

    def cue(self, time: float) -> None:
        if time:
            self.cues = [*self.cues[-MAX_PARALLEL:], time]

    def is_on_cue(self, written: float) -> bool:
        """Whether a message was written in the very instant of an event: nobody types that fast."""
        has_clock = self.session.ended > self.session.started
        return has_clock and any(-REFLEX_SECONDS / 3 < written - cue < REFLEX_SECONDS for cue in self.cues)

    def call(self, call: Call, time: float, size: int = 0) -> Call | None:
        """Add a call whose arguments took `size` characters. None if it is known already, or there is no room."""
        self.tick(time)
        events = self.session.events
        call.id = call.id or f"{self.session.id}:{len(events)}"
        if call.id in self.positions:
            return None
        if len(events) >= MAX_EVENTS:
            self.session.overflow += 1
            return None
        self.positions[call.id] = len(events)
        return self.add(call, time, size)

    def call_anew(self, call: Call, time: float, size: int = 0) -> Call | None:
        """Add a call even if its id was used before: some model servers count from one in every reply."""
        if earlier := self.find(call.id):
            earlier.id = f"{call.id}:{self.positions.pop(call.id)}"
        return self.call(call, time, size)

    def add(self, call: Call, time: float, size: int = 0) -> Call:
        call.time = time
        if call.asks:
            self.offered = [*self.offered, *texts_in(value(call.detail))][-MAX_OFFERED:]
        call.tokens = (size or len(call.subject) + len(call.detail)) // CHARACTERS_PER_TOKEN
        call.subject = self._keep(call.subject, TEXT_CHARS)
        call.detail = self._keep(call.detail, MACHINE_CHARS)
        call.cwd = call.cwd or self.session.cwd
        if len(self.session.events) < MAX_EVENTS:
            self.session.events.append(call)
        return call

    def find(self, call_id: str) -> Call | None:
        position = self.positions.get(call_id)
        event = None if position is None else self.session.events[position]
        return event if isinstance(event, Call) else None

    def unanswered(self) -> Call | None:
        """The first of the latest calls that has no result, for a result that does not name its call."""
        waiting = None
        for event in self.session.events[: -MAX_PARALLEL - 1 : -1]:
            if not isinstance(event, Call) or event.status != "unknown" or event.output:
                break
            waiting = event
        return waiting

    def finish(self, call: Call, output: str, status: CallStatus, time: float, exit_code: int | None = None) -> None:
        """Give a call its result. An exit code, where there is one, knows better than the host's own status."""
        if exit_code is not None and status in ("ok", "failed", "unknown"):
            status = "failed" if exit_code else "ok"
        if OWN_HINT in output:
            output = "\n".join(line for line in output.split("\n") if OWN_HINT not in line)
        if status != "ok" and OWN_STOP in output and not call.tool.startswith(STOPPED):
            call.kind, call.tool, status, exit_code = "other", STOPPED + call.kind, "cancelled", None
        call.status, call.exit_code, call.ended = status, exit_code, time
        call.tokens += max(0, len(output) - len(call.output)) // CHARACTERS_PER_TOKEN
        if status != "ok" or call.kind == "shell":
            call.output = self._keep(output, TEXT_CHARS)
        elif call.kind not in ("read", "edit"):
            call.output = self._keep(output, MACHINE_CHARS)
        self.tick(time)

    def hear(self, call: Call, answers: object) -> None:
        """Keep what the person typed in answer to a finished call. A program may answer for them, and at once."""
        is_instant = 0 < call.ended - call.time < (SCRIPT_SECONDS if self.session.headless else REFLEX_SECONDS)
        if call.status in ("ok", "rejected") and not (is_instant or self.by_script):
            call.feedback = self._keep(own_words(answers, self.offered, call.asks), TEXT_CHARS)

    def finish_later(self, call: Call, output: str, exit_code: int | None) -> None:
        """Give a command in the background the result that a later call fetched, and paid for."""
        tokens = call.tokens
        self.finish(call, output, "unknown", call.ended, exit_code)
        call.tokens = tokens

    def open_task(self, title: str, text: str, time: float) -> None:
        """Record a prompt from a plan or a schedule. If it opens the session, its title is the session's task."""
        if not any(isinstance(event, Call) or event.role == "user" for event in self.session.events[:MAX_PARALLEL]):
            self.session.task = self.session.task or title.strip().partition("\n")[0].lstrip("# ")[:TIGHT_CHARS]
        self.say("machine", text, time)

    def spend(self, reply: str, tokens: Tokens) -> None:
        """Count a reply's tokens once, taking the fullest of its copies."""
        if not reply:
            self.session.tokens += tokens
        elif (known := self.usage.get(reply)) is None or tokens.output >= known.output:
            self.usage[reply] = tokens
            if len(self.usage) > 2 * RECENT_IDS:
                self._settle(RECENT_IDS)

    def use(self, model: str | None) -> None:
        if model and model not in self.session.models and len(self.session.events) < MAX_EVENTS:
            self.session.models = [*self.session.models[:50], model[:200]]

    def tick(self, time: float) -> None:
        session = self.session
        if time > session.ended:
            session.ended = time
        if time and (time < session.started or not session.started):
            session.started = time

    def pass_over(self, kind: object) -> None:
        """Count a record of a type that the reader does not know."""
        name = str(kind)[:60] if len(self.unknown) < MAX_PARALLEL else "other"
        self.unknown[name] = self.unknown.get(name, 0) + 1

    def extend(self, sequel: "Recorder") -> None:
        """Go on with another file of the same session."""
        session, more = self.session, sequel.session
        session.events += more.events
        session.subagents += more.subagents
        session.tokens += more.tokens if more.events else Tokens()
        session.damaged += more.damaged
        session.overflow += more.overflow
        self.usage = sequel.usage | self.usage
        self.tick(more.ended)
        for model in more.models:
            self.use(model)

    def close(self) -> Session:
        self._settle(len(self.usage))
        self.session.events = [
            e for e in self.session.events if isinstance(e, Call) or e.text or e.role == "interruption"
        ]
        return self.session

    def _settle(self, replies: int) -> None:
        settled = [self.usage.pop(reply) for reply in list(islice(self.usage, replies))]
        self.session.tokens += Tokens(
            sum(tokens.input for tokens in settled),
            sum(tokens.output for tokens in settled),
            sum(tokens.cache_read for tokens in settled),
            sum(tokens.cache_write for tokens in settled),
            sum(tokens.reasoning for tokens in settled),
        )

    def _keep(self, text: str, limit: int) -> str:
        if len(text) > TIGHT_CHARS:
            text = abridged(text, limit if self.kept < ROOMY_CHARS else TIGHT_CHARS)
        self.kept += len(text)
        return text
