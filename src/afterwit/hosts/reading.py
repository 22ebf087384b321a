"""Reads sessions: from a source, from every file under a path, or by id."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from afterwit import hosts
from afterwit.errors import NotFoundError, UsageError
from afterwit.hosts import discovery
from afterwit.hosts.documents import file_text, is_file
from afterwit.hosts.layout import layout, matching
from afterwit.hosts.parsing.checkpoints import Checkpoints
from afterwit.hosts.parsing.inheritance import Imprint, disinherit, imprint_of, replayed_of
from afterwit.hosts.parsing.prompts import disown, unexpand
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.hosts.projects import Place, place_of, reconcile
from afterwit.hosts.source import NO_MESSAGES, OUR_OWN_SESSION, Source, TranscriptError, without_messages
from afterwit.session import OWN_CALL_MARK, Message, Session

MARK_CHARS = 200  # a host may put quotes or a short preamble before the prompt
MIN_PREFIX_CHARS = 4  # of an id; fewer would match by accident
MAX_IMPRINTS = 200  # each takes about 100 bytes an event

_imprints: dict[tuple[str, ...], Imprint] = {}


def read(source: Source, place: Place, checkpoints: Checkpoints | None = None) -> Session:
    """A session with its subagents. It raises nothing but `TranscriptError`."""
    session = _read(source, checkpoints)
    if not any(member.events or member.inherited for member in session.family()):
        raise TranscriptError(without_messages(session.damaged))
    if _is_own_call(session):
        raise TranscriptError(OUR_OWN_SESSION)
    session.headless |= bool(session.parent)  # a subagent whose parent is missing
    reader = hosts.HOSTS[source.host].reader
    levels = [Path(place.checkout), None] if place.is_here else [None]
    if templates := reader.templates:
        unexpand(session, (each for level in levels for each in templates(layout(source.host, level))))
    if reader.scripts:
        scripts = (path for level in levels for path in matching(layout(source.host, level).root, *reader.scripts))
        disown(session, "\n".join(map(file_text, scripts)), marks_commands=not templates)
    for member in session.family():
        member.project, member.checkout = place.project, place.checkout
        member.started = member.started or session.started
        member.ended = max(member.ended, member.started)
    return session


def sessions_under(*paths: Path) -> Iterator[Session]:
    """Every session that can be read in these files and folders."""
    found = discovery.under(paths).sources
    own = [place_of(source.cwd, source.root, source.remote) for source in found]
    folded = reconcile(own)
    for source, place in zip(found, own, strict=True):
        with suppress(TranscriptError):
            yield read(source, folded[place])


def find_session(name: str | Path, host: str | None = None, *, within: Path | None = None) -> Session:
    """The session with this id, start of an id or transcript. A subagent's gives its parent."""
    source = find_source(name, host, within=within)
    try:
        return read(source, place_of(source.cwd, source.root, source.remote))
    except TranscriptError as error:
        raise TranscriptError(explain(source, str(error))) from error


def find_source(name: str | Path, host: str | None = None, *, within: Path | None = None) -> Source:
    """`within` is the file to look in, instead of the hosts' own places."""
    if not within and (isinstance(name, Path) or is_file(Path(name))):
        if found := _sources_in(Path(name)):
            return max(found, key=lambda source: source.started)
        raise NotFoundError(f"There is no session in {name}.")
    name = str(name)
    programs = [program for program in hosts.PROGRAMS if host in (None, program)]
    found = _sources_in(within) if within else [source for each in programs for source in discovery.of_host(each)]
    matches = [source for source in found if any(_is_named(member, name) for member in source.family())]
    if not matches and len(name) >= MIN_PREFIX_CHARS:
        matches = [source for source in found if source.id.startswith(name)]
        if len({source.id for source in matches}) > 1:
            raise UsageError(f"{len(matches)} sessions start with {name}. Give more of the id.")
    if not matches:
        raise NotFoundError(f"There is no session {name}. `afterwit sessions` lists them.")
    return min(matches, key=lambda source: bool(source.problem))


def subagent_of(session: Session, name: str) -> Session | None:
    """The subagent that a hook's payload names."""
    return next((member for member in session.family() if member is not session and _is_named(member, name)), None)


def explain(source: Source, problem: str) -> str:
    if problem in (NO_MESSAGES, OUR_OWN_SESSION):
        return f"Session {source.id} {problem}."
    return f"Session {source.id} could not be loaded from {source.path}: {problem}."


def _sources_in(path: Path) -> list[Source]:
    """The sessions that a file belongs to, with their subagents from other files."""
    if not path.exists():
        raise NotFoundError(f"There is no transcript at {path}.")
    alone = discovery.under([path]).sources
    if len(alone) != 1 or alone[0].host not in hosts.PROGRAMS or alone[0].part or alone[0].problem:
        return alone
    host, path = alone[0].host, path.absolute()
    if any(path.is_relative_to(root) for root in hosts.HOSTS[host].roots()):
        near = discovery.of_host(host)
    else:
        near = discovery.under(filter(Path.exists, (path, path.with_suffix("")))).sources
    return [source for source in near if any(member.path == str(path) for member in source.family())] or alone


def _is_named(source: Source | Session, name: str) -> bool:
    return source.id in (name, f"agent-{name}")


def _read(source: Source, checkpoints: Checkpoints | None, parents: tuple[Imprint, ...] = ()) -> Session:
    recorder = _record(source, checkpoints)
    session = recorder.session
    session.started = source.started or session.started
    is_shared = source.subagents or source.kin
    own = (_remember(source, recorder),) if is_shared else ()
    if not recorder.is_trimmed:
        for earlier in parents:
            disinherit(recorder, earlier)
        for earlier in sorted(_earlier(source, own), key=lambda other: -replayed_of(recorder, other)):
            if disinherit(recorder, earlier) and not session.parent:
                session.forked_from = session.forked_from or earlier.session
                session.started = max(session.started, session.events[0].time if session.events else 0)
    for subagent in sorted(source.subagents, key=lambda subagent: (subagent.started, subagent.id)):
        try:
            session.subagents.append(_read(subagent, checkpoints, parents + own))
        except TranscriptError:
            session.damaged += 1
    _name_subagents(session)
    return recorder.close()


def _record(source: Source, checkpoints: Checkpoints | None) -> Recorder:
    """All the files of one session."""
    if source.problem:
        raise TranscriptError(source.problem)
    try:
        recorder = hosts.HOSTS[source.host].reader.read(source, checkpoints)
    except Exception as error:  # one bad transcript never stops a run
        raise TranscriptError(discovery.cause(error)) from error
    for file in source.sequels:
        try:
            sequel = _record(file, checkpoints)
        except TranscriptError:
            recorder.session.damaged += 1
            continue
        sequel.is_untimed &= not all(event.time for event in sequel.session.events)  # only a fork gives new times
        disinherit(sequel, imprint_of(recorder))
        recorder.extend(sequel)
    return recorder


def _earlier(source: Source, own: tuple[Imprint, ...]) -> Iterator[Imprint]:
    """The sessions that count what this one shares with them."""
    for other in (*source.originals, *source.kin):
        with suppress(TranscriptError):
            imprint = _imprints.get(_version(other)) or _remember(other, _record(other, None))
            if other in source.originals or _rank(other, imprint) < _rank(source, own[0]):
                yield imprint


def _rank(source: Source, imprint: Imprint) -> tuple[object, ...]:
    """Of sessions that open alike, the original is the one that went its own way first."""
    return bool(source.parent), source.generation, source.started, imprint.times, source.id, source.path


def _remember(source: Source, recorder: Recorder) -> Imprint:
    """Many forks share one original, which is then read once."""
    if len(_imprints) >= MAX_IMPRINTS:
        _imprints.pop(next(iter(_imprints)), None)
    imprint = _imprints[_version(source)] = imprint_of(recorder)
    return imprint


def _version(source: Source) -> tuple[str, ...]:
    return tuple(f"{file.id} {file.path} {file.stamp}" for file in (source, *source.sequels))


def _name_subagents(session: Session) -> None:
    """Where a subagent's records do not give its type, the call that sent its prompt does."""
    if unnamed := [subagent for subagent in session.subagents if not subagent.agent]:
        asked = {call.detail.strip()[-100:]: call.subject for call in session.calls() if call.kind == "agent"}
        for subagent in unnamed:
            prompts = (event.text[-100:] for event in subagent.events[:3] if isinstance(event, Message))
            subagent.agent = next(filter(None, map(asked.get, prompts)), "")


def _is_own_call(session: Session) -> bool:
    for event in session.events:
        if not isinstance(event, Message) or event.role == "assistant":
            break
        if OWN_CALL_MARK in event.text[:MARK_CHARS]:
            return True
    return False
