"""A project whose sessions keep running the wrong test command, for the tests of what happens to its lesson."""

import time
from itertools import count
from uuid import UUID

from afterwit.hosts.claude import sample as claude
from afterwit.hosts.pi import sample as pi
from afterwit.session import Call, Message, Session

HOUR, DAY = 3600, 86400
FAILS = ("npm test", 'npm error Missing script: "test"', 1)
WORKS = ("pnpm test", "12 passed", 0)
PLAYS = {
    "x": [FAILS, WORKS],  # meets the friction
    ".": [WORKS],  # has the chance, and escapes it
    "-": [("git status", "clean", 0)],  # has no chance
    "m": [("npm test", "12 passed", 0)],  # the wrong command has been mended
}


class Work:
    def __init__(self, home, project, cli):
        self.home, self.project, self.cli = home, project, cli
        self.rules = project / "CLAUDE.md"
        self.rules.write_text("# Shop\n\n- Prices are whole cents.\n")
        self.clock = time.time() - 30 * DAY
        self._numbers = count(1)

    def new_id(self):
        return str(UUID(int=next(self._numbers) << 108))

    def session(self, steps, *, id=None, cwd=None, host="claude"):
        """Each step is `(command, output, exit code)`, a Call or a Message."""
        self.clock += HOUR
        id = id or self.new_id()
        events = [Message("user", f"Look into ticket {id[:5]}.", self.clock)]
        for number, step in enumerate(steps, 1):
            if isinstance(step, tuple):
                command, output, code = step
                step = Call("", "", "shell", command, "", output, "failed" if code else "ok", code)
            step.time = self.clock + 60 * number
            if isinstance(step, Call):
                step.id, step.ended = f"call_{id[:5]}{number}", step.time + 30
            events.append(step)
        session = Session(id, host, str(cwd or self.project), started=self.clock, events=events, models=["m"])
        {"claude": claude, "pi": pi}[host].write(session, self.home)
        return id

    def play(self, pattern, **options):
        return [self.session(PLAYS[mark], **options) for mark in pattern]

    def recommended(self):
        findings = self.cli("reflect", "--last", "all", "--json").json["findings"]
        return [finding for finding in findings if finding["verdict"] == "recommend"]

    def apply(self, *flags):
        """Apply the one recommendation. Sessions played from here on start after it."""
        (finding,) = self.recommended()
        done = self.cli("apply", finding["id"], "--yes", "--json", *flags).json
        self.clock = max(self.clock, time.time())
        return finding, done

    def lesson(self):
        (lesson,) = self.cli("impact", "--json").json["lessons"]
        return lesson


def counts(lesson):
    return [(lesson[period]["hit"], lesson[period]["sessions"]) for period in ("before", "after")]
