"""Turns the script in `samples.toml` into repositories and transcripts in a home folder."""

import random
import tomllib
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Literal
from uuid import UUID

import msgspec
from msgspec import Struct

from afterwit.files import write_atomically
from afterwit.session import Call, Message, Session

HOUR = 3600
DAY = 24 * HOUR


class Step(Struct, frozen=True, forbid_unknown_fields=True):
    """One message or tool call. Where a text is a list, each use of the step takes the next wording."""

    kind: Literal["user", "assistant", "shell", "read", "edit"]
    text: str | list[str]
    output: str = ""
    fails: bool = False
    escalated: bool = False
    seconds: int = 2


class Repository(Struct, frozen=True, forbid_unknown_fields=True):
    files: dict[str, str]
    scenes: dict[str, list[Step]]
    sessions: list[tuple[int, str, str, str, str]]  # day, host, scenes, the file worked on, prompt


class Script(Struct, frozen=True, forbid_unknown_fields=True):
    models: dict[str, str]
    scenes: dict[str, list[Step]]
    repositories: dict[str, Repository]


def load() -> Script:
    return msgspec.convert(tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")), Script)


def write_repositories(script: Script, home: Path) -> list[Path]:
    for name, repository in script.repositories.items():
        sources = {file: "" for _, _, _, file, _ in repository.sessions if file}
        for file, text in {".git/HEAD": "ref: refs/heads/main\n", **sources, **repository.files}.items():
            write_atomically(home / name / file, text.encode())
    return [home / name for name in script.repositories]


def write_session(session: Session, home: Path) -> None:
    import_module(f"afterwit.hosts.{session.host}.sample").write(session, home)


def sessions(script: Script, home: Path, day_zero: float) -> Iterator[Session]:
    """The same sessions every time, apart from their folder and their dates."""
    rng = random.Random(0)
    uses: Counter[str] = Counter()
    for name, repository in script.repositories.items():
        scenes = script.scenes | repository.scenes
        for day, host, played, file, prompt in repository.sessions:
            now = day_zero + day * DAY + rng.randrange(8 * HOUR, 17 * HOUR)
            session = Session(str(UUID(int=rng.getrandbits(128), version=4)), host, str(home / name), started=now)
            session.models = [script.models[host]]
            values = {"{file}": file, "{line}": str(rng.randrange(12, 240)), "{day}": str(day)}
            for step in [Step("user", prompt), *(step for scene in played.split() for step in scenes[scene])]:
                uses[str(step.text)] += 1
                text = step.text if isinstance(step.text, str) else step.text[uses[str(step.text)] % len(step.text)]
                event = _event(step, text, values, f"call_{rng.getrandbits(64):016x}", now)
                session.events.append(event)
                now += step.seconds + rng.randrange(8, 40)
            session.ended = now
            yield session


def _event(step: Step, text: str, values: dict[str, str], call_id: str, now: float) -> Message | Call:
    output = step.output
    for mark, value in values.items():
        text, output = text.replace(mark, value), output.replace(mark, value)
    if step.kind == "user" or step.kind == "assistant":
        return Message(step.kind, text, now)
    return Call(
        call_id,
        step.kind,
        step.kind,
        text,
        output=output,
        status="failed" if step.fails else "ok",
        exit_code=int(step.fails) if step.kind == "shell" else None,
        escalated=step.escalated,
        time=now,
        ended=now + step.seconds,
    )
