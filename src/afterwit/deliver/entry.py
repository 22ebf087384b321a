"""`afterwit hook HOST`: what a host runs round a tool call, when a session starts and when a turn or subagent ends.

Round a call it only asks the compiled lessons. Otherwise it writes one spool file, hands over what the worker has
prepared, and wakes the worker. A host waits for it all day, so it opens no database and imports next to nothing.
"""
# ruff: noqa: PTH100, PTH108, PTH109

import _thread
import os
import sys
import time

from afterwit.deliver.checkouts import checkouts_of, root_of
from afterwit.deliver.sieve import lessons_if_any_may_apply
from afterwit.deliver.spool import Spool, default_home, parse, read, waiting
from afterwit.hosts import PROGRAMS
from afterwit.hosts.hook import OWN_CALL, Event, hook_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from afterwit.hosts.hook import Hook, Payload

INPUT_SECONDS = 6  # short of the hosts' timeout, and long enough for a machine that is starting many hooks at once
MAX_INPUT_BYTES = 64 << 20  # a payload holds at most one answer of the model
MAX_NOTICES = 3  # shown at a time, so that a week's backlog does not fill the screen
USAGE = "usage: afterwit hook HOST [--home DIR] < PAYLOAD\n\nA host runs this; `afterwit install HOST` sets it up."


def main(argv: list[str]) -> int:
    """Never raises, and always gives 0: a host takes status 2 as an order to carry on working."""
    try:
        if not os.environ.get(OWN_CALL):
            _run(argv)
    except BaseException:
        if os.environ.get("AFTERWIT_DEBUG"):
            sys.excepthook(*sys.exc_info())
    return 0


def _run(argv: list[str]) -> None:
    via = "user"
    if argv[-2:-1] == ["--via"]:  # a project's hooks and the plugin's name themselves
        *argv, _, via = argv
    match argv:
        case [host] if host in PROGRAMS and not os.isatty(0):
            spool = Spool(default_home())
        case [host, "--home", home] if host in PROGRAMS:
            spool = Spool(os.path.abspath(home))
        case _:
            if os.isatty(0) or "--help" in argv:
                print(USAGE)
            return
    payload = _payload()
    hook, route = hook_for(host, payload), f"{host} {via}"
    if not (event := hook.event(payload)):
        return
    event.cwd = event.cwd or os.getcwd()
    if event.kind == "sieve":
        answer: Payload = {"files": _compiled_files(spool, hook.host, root_of(event.cwd)[0])}
    elif not event.session and event.kind != "notices":
        return
    elif event.kind in ("call", "result", "ending"):
        answer = _guarded(spool, hook, payload, event, route)
    elif not _is_first(spool, event, route):
        return
    elif event.kind == "delegation":
        answer = hook.answer(payload, _context(spool, hook.host, event)[0], "")
    else:
        answer = _spooled(spool, hook, payload, event)
        answer |= _guarded(spool, hook, payload, event, route) if event.kind == "turn" else {}
    if answer:
        import json

        os.write(1, json.dumps(answer).encode())  # unbuffered: a closed pipe must not fail the interpreter's exit


def _is_first(spool: Spool, event: Event, route: str) -> bool:
    """A host may run the user's hooks, a project's, a plugin's and another host's, and each is sent the same event."""
    return spool.claim(ascii([event.session, event.subagent, event.kind, event.call, event.calls]), route)


def _guarded(spool: Spool, hook: "Hook", payload: "Payload", event: Event, route: str) -> "Payload":
    """A guard's reason, a hint, or a check that is due."""
    # Nothing is compiled for a host before its first event. Until then, those of the host whose hook it runs serve.
    hosts = hook.host, route.partition(" ")[0]
    files = {
        checkout: [path for host in hosts for path in _compiled_files(spool, host, root)]
        for root, checkout in checkouts_of(event)
    }
    near = {checkout: found for checkout, paths in files.items() if (found := lessons_if_any_may_apply(paths, event))}
    if not near or _is_an_idle_end(spool, event) or not _is_first(spool, event, route):
        return {}
    from afterwit.deliver.calls import told

    event.unattended = hook.is_unattended(payload)
    if not (text := next(filter(None, (told(found, spool.home, event, top) for top, found in near.items())), "")):
        return {}
    if event.kind == "result":
        return hook.answer(payload, text, "")
    return hook.stop(payload, text) if event.kind == "call" else hook.carry_on(payload, text)


def _is_an_idle_end(spool: Spool, event: Event) -> bool:
    """Whether a turn ends with no mark of an edit, so that no check can be due."""
    if event.kind in ("call", "result"):
        return False
    from afterwit.guards.marks import Marks

    return not Marks(spool.home).has_checks(event.session)


def _compiled_files(spool: Spool, host: str, root: str) -> list[str]:
    return [spool.lessons(host, root), spool.lessons(host, "")]


def _spooled(spool: Spool, hook: "Hook", payload: "Payload", event: Event) -> "Payload":
    cwd, context, notices = event.cwd, "", []
    if event.kind != "notices":
        context, trials = _context(spool, hook.host, event) if event.kind == "start" else ("", {})
        spooled = {
            "kind": event.kind,
            "host": hook.host,
            "session": event.session,
            "cwd": cwd,
            "transcript": event.transcript,
            "subagent": event.subagent,
            "unattended": event.unattended,
            "trials": trials,
            "time": time.time(),
        }
        spool.put(spool.events, spooled)  # first, so that a trial's rule is never given without a record
        _wake_worker(spool)
    # A notice is shown once, so it is not spent where nobody would see it.
    if event.has_screen and not event.unattended and event.kind != "subagent":
        notices = _take_notices(spool, hook.host, cwd)
    return hook.answer(payload, context, "\n".join(notices))


def _payload() -> "dict[str, Any]":
    """Empty unless a JSON object arrives in time. It does not wait for the host to close the pipe."""
    payload: dict[str, Any] = {}
    ended = _thread.allocate_lock()
    ended.acquire()

    def read_object() -> None:
        data = bytearray()
        try:
            while not payload and len(data) < MAX_INPUT_BYTES and (chunk := os.read(0, 1 << 16)):
                data += chunk
                if chunk.rstrip(b"\0\t\r\n ").endswith(b"}"):
                    payload.update(parse(data))
        except OSError:
            pass
        ended.release()

    _thread.start_new_thread(read_object, ())
    ended.acquire(timeout=INPUT_SECONDS)
    return payload


def _context(spool: Spool, host: str, event: Event) -> tuple[str, dict[str, bool]]:
    """The text for the model, and for each running trial whether that text holds its rule."""
    by_root = read(spool.context(host))
    prepared = by_root.get(root_of(event.cwd)[0]) or by_root.get("")
    if not prepared or (event.resumed and prepared["survives_resume"]):
        return "", {}
    given = {}
    for trial in prepared["trials"]:
        from afterwit.impact.halves import is_given

        given[trial] = is_given(trial, event.session)
    rules = [rule for trial, rule in prepared["trials"].items() if given[trial]]
    return "\n\n".join([*rules, prepared["text"]]).strip(), given


def _take_notices(spool: Spool, host: str, cwd: str) -> list[str]:
    lines: list[str] = []
    for path in waiting(spool.notices(host)):
        notice = read(path)
        if notice and len(lines) < MAX_NOTICES and notice["root"] == root_of(cwd)[0]:
            try:
                os.unlink(path)
            except OSError:  # another session took it
                continue
            lines.append(notice["text"])
    return lines


def _wake_worker(spool: Spool) -> None:
    """A running worker looks at the spool once more after it unlocks, so it needs no waking."""
    command = [sys.executable, "-E", "-P", "-m", "afterwit.deliver.wake", spool.home]
    try:
        if (lock := spool.lock()) is None:
            return
        os.close(lock)
        _start_detached(command)
    except OSError:
        pass  # the event is on disk, and the next hook tries again


def _start_detached(command: list[str]) -> None:
    """In a session of its own and with none of the host's pipes, or the host would wait for it, or end it."""
    if sys.platform == "linux":  # several times quicker than importing subprocess
        quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
        os.posix_spawn(command[0], command, os.environ, file_actions=quiet, setsid=True)
    else:
        import subprocess

        null = subprocess.DEVNULL
        flags = getattr(subprocess, "CREATE_NO_WINDOW", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
        subprocess.Popen(command, stdin=null, stdout=null, stderr=null, start_new_session=True, creationflags=flags)
