"""For each parser: inputs to start from, and what must hold for any input. `folder` is a scratch folder."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from afterwit import config, shell
from afterwit.config.refine import DEFAULT_CRITERIA
from afterwit.errors import AfterwitError
from afterwit.files import decode
from afterwit.gate.checks import screening
from afterwit.gate.formats import keys, markdown, skillfile, text
from afterwit.gate.steps import AddItem, RemoveKey, SetKey
from afterwit.hosts import discovery, documents, jsonc, projects, reading
from afterwit.hosts.source import TranscriptError
from afterwit.impact.audit import references
from afterwit.mine.digest import digest
from afterwit.mine.miner import find
from afterwit.mine.records import Digest
from afterwit.models import answers
from afterwit.rating import scores
from afterwit.rating.contract import Contract
from afterwit.rating.ratings import InvalidOutputError
from afterwit.redact import redact, strip_escapes
from afterwit.reflect.gather.single import summary
from afterwit.review.answer import Answer
from afterwit.session import Call, Message, Session
from fuzz import seeds
from tests.support.secrets import PLANTED

FINDS = Path(__file__).with_name("finds")


class Target(NamedTuple):
    check: Callable[[bytes, Path], None]
    seeds: Callable[[Path], list[bytes]]


def transcript(data: bytes, folder: Path) -> None:
    """A session is read, or refused with a cause of our own. What is read can be stored and shown."""
    path = folder / ("session.jsonl" if b"}\n{" in data else "session.json")
    path.write_bytes(data)
    for source in discovery.under([path]).sources:
        try:
            session = reading.read(source, projects.place_of(source.cwd, source.root, source.remote))
        except TranscriptError as error:
            assert not str(error).partition(":")[0].endswith("Error"), f"a reader crashed: {error}"
        else:
            summary(_stored(session))


def shell_line(data: bytes, folder: Path) -> None:
    """The first line is a command, and the rest is what it printed as it failed."""
    line, _, output = decode(data).partition("\n")
    assert all(command.words for command in shell.commands(decode(data)))
    events: list[Message | Call] = [
        Call("1", "bash", "shell", line, output=output, status="failed", exit_code=1),
        Message("user", output),
        Call("2", "bash", "shell", line[1:], output=output, status="ok"),
    ]
    find([_stored(Session(name, "claude", "/home/user/shop", events=events)) for name in "abc"])


def redaction(data: bytes, folder: Path) -> None:
    """Whatever stands around a token, it goes."""
    around, planted = data.decode(errors="surrogateescape"), PLANTED[len(data) % 5]
    for shown in (redact(around), redact(f"{around}\n {planted.text} \n{around}")):
        assert shown == strip_escapes(shown)
        assert planted.secret not in shown or planted.secret in strip_escapes(around)
        shown.encode()


def host_settings(data: bytes, folder: Path) -> None:
    """Both readers of JSONC agree, and an edit can be taken back."""
    (path := folder / "settings.json").write_bytes(data)
    lenient, before = documents.document_of(path), decode(data)
    projects.normalise_remote(before)
    with suppress(ValueError, RecursionError):
        strict = json.loads(before, parse_constant=int)  # which refuses NaN
        assert len(before) > 2 * jsonc.MAX_DEPTH or jsonc.loads(before) == strict
        assert lenient == strict or not isinstance(strict, dict)
    for name in ("settings.json", "config.toml"):
        for step in (SetKey(("mcp", "new"), {"a": 1}), AddItem(("allow",), "x"), RemoveKey(("hooks",))):
            with suppress(AfterwitError):
                keys.parse(keys.revert(after := keys.edit(before, name, step), before, after, name), name)


def skill(data: bytes, folder: Path) -> None:
    """Any SKILL.md can be read, and any description can be written."""
    written = decode(data)
    skillfile.problems(written, "notes")
    skillfile.parse(skillfile.revised(written, "notes", "Use it for notes.", ""))
    description = " ".join(strip_escapes(written[:200]).split())
    assert skillfile.parse(skillfile.render("notes", description, "Body.")).description == description


def instructions(data: bytes, folder: Path) -> None:
    """An instruction file can be audited, and a rule that is added to it is there."""
    list(references.lines_of(decode(data), {"release"}))
    with suppress(AfterwitError):
        screening.check(decode(data))
    with suppress(AfterwitError):
        written = text.rewritten(data, lambda old: markdown.append(old, "- A rule.", "## Lessons"))
        assert "- A rule." in text.plain(written)


def settings(data: bytes, folder: Path) -> None:
    """As the user's file and as a project's, it is taken, or refused with a message."""
    for name in ("config.toml", ".afterwit.toml"):
        (folder / name).write_bytes(data)
        with suppress(AfterwitError):
            config.load(folder, home=folder)
        (folder / name).unlink()


def answer(data: bytes, folder: Path) -> None:
    """A plan, a verdict, a rating or a review's answer is taken, or refused with a message."""
    written = decode(data)
    for purpose in ("planning", "qa_review"):
        with suppress(InvalidOutputError):
            contract = Contract(purpose, written, None)
            str(contract.as_given(contract.improvement(written))).encode()
    with suppress(AfterwitError):
        msgspec.json.encode(scores.read(written, DEFAULT_CRITERIA[:2]))
    with suppress(AfterwitError):
        msgspec.json.encode(answers.parse(written, Answer))


def _stored(session: Session) -> Digest:
    return msgspec.json.decode(msgspec.json.encode(digest(session)), type=Digest)


TARGETS = {
    "transcript": Target(transcript, seeds.transcripts),
    "shell": Target(shell_line, seeds.given(seeds.SHELL)),
    "redaction": Target(redaction, seeds.given([planted.text for planted in PLANTED] + seeds.ESCAPES)),
    "host-settings": Target(host_settings, seeds.given(seeds.HOST_SETTINGS)),
    "skill": Target(skill, seeds.given(seeds.SKILLS)),
    "instructions": Target(instructions, seeds.given(seeds.INSTRUCTIONS)),
    "settings": Target(settings, seeds.given(seeds.SETTINGS)),
    "answer": Target(answer, seeds.given(seeds.ANSWERS)),
}
