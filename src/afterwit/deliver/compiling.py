"""Compiles each project's guards and hints into the file that the hook reads, since it opens no database."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import product
from pathlib import Path

import msgspec

from afterwit import hosts
from afterwit.config import Settings
from afterwit.deliver.sieve import BEFORE_THE_END, EXPANDS, IN_PLACE, REDIRECTS
from afterwit.deliver.spool import Spool
from afterwit.files import write_atomically
from afterwit.guards import entries, patterns
from afterwit.guards.deliveries import Deliveries
from afterwit.guards.in_force import InForce
from afterwit.guards.shell_edits import EDITORS, PATCHING, SAYING
from afterwit.hosts.documents import is_file, is_folder
from afterwit.lesson import GAP, Trigger
from afterwit.store import Store, hooks

LATEST_PROJECTS = 20  # these stay prepared for even while their folder is gone, as on a disk that is not mounted
# A line that edits a file holds the words of one of these.
_EDITING = [
    *((" tee ", source) for source in ("<<", *SAYING)),
    (PATCHING,),
    *((f" {name} ", REDIRECTS) for name in SAYING),
    (" cat ", "<<", REDIRECTS),
    *((f" {name} ", IN_PLACE) for name in EDITORS),
]
_GLOB_PART = re.compile(r"\[(!?\]?[^\]]*)\]|(=+|[^*?\[/\s=]+)")  # a quote may stand after `=`


def live_projects(store: Store) -> dict[str, str]:
    """The key of each project in which a session may start, by its folder. The latest comes first."""
    known = enumerate(hooks.projects(store).items())
    return {root: key for position, (root, key) in known if position < LATEST_PROJECTS or is_folder(Path(root))}


def compile_lessons(store: Store, settings: Settings, only: Collection[str] | None = None) -> None:
    """For each hooked host: a file for each known project, or `only` these folders, and one for any other."""
    spool, in_force = Spool(str(settings.home)), InForce(store, settings)
    projects = {root: key for root, key in live_projects(store).items() if only is None or root in only}
    for host in (host for host in hosts.PROGRAMS if Path(spool.context(host)).exists()):
        wanted = {Path(spool.lessons(host, "")): in_force.of(None, None, host)}
        wanted |= {
            Path(spool.lessons(host, root)): in_force.of(key, _with_files(Path(root)), host)
            for root, key in projects.items()
        }
        for path, deliveries in wanted.items():
            content = compiled(deliveries)
            if not path.exists() or path.read_bytes() != content:
                write_atomically(path, content, 0o600)
        for path in set(Path(spool.lessons(host, "")).parent.glob("*.json")) - wanted.keys() if only is None else ():
            path.unlink(missing_ok=True)


def _with_files(root: Path) -> Path | None:
    """None for a bare repository, which lacks the shared file of guards without having withdrawn them."""
    return None if is_file(root / ".bare" / "HEAD") or (is_file(root / "HEAD") and is_folder(root / "refs")) else root


def compiled(deliveries: Deliveries) -> bytes:
    sieve: dict[str, set[tuple[str, ...]]] = defaultdict(set)

    def add(moment: str, trigger: Trigger, with_errors: bool = False) -> None:
        for kind in (trigger.kind,) if trigger.kind else entries.KINDS:
            sieve[f"{moment} {kind}"].update(_rows(trigger, with_errors))

    for guard in deliveries.guards:
        add("call", guard.trigger)
        if guard.always_holds and guard.trigger.kind == "edit":
            sieve["call shell"].update((*row, *way) for row in _rows(guard.trigger, False) for way in _EDITING)
        if not guard.always_holds:  # it stands down if the call works
            add("result", guard.trigger)
    for check in deliveries.checks:
        add("result", check.trigger)
        sieve["result shell"].update(_EDITING)
        sieve["result edit"] = sieve[BEFORE_THE_END] = {()}
    for hint in deliveries.hints:
        add("result", hint.trigger, with_errors=True)
    return b"%s\n%s\n" % (msgspec.json.encode(sieve, order="deterministic"), msgspec.json.encode(deliveries))


def _rows(trigger: Trigger, with_errors: bool) -> Iterator[tuple[str, ...]]:
    """A call that the trigger matches holds all the words of one row. The longest, and so rarest, comes first."""
    choices = [
        [list(map(_spaced, re.sub("=|(?<=npm|arn) run ", " ", words).split())) for words in trigger.commands],
        *(list(_of_glob(glob)) for glob in trigger.has),
        [row for glob in trigger.paths if not trigger.commands for row in _of_glob(glob)],
        [[*row, *_expanding(glob, row)] for glob in trigger.unquoted for row in _of_glob(glob)],
        [patterns.literals(trigger.pattern)],
        [error.split(GAP) for error in trigger.errors if with_errors],
    ]
    for parts in product(*filter(None, choices)):
        # The hook sees a path as it is, where a lesson has `$PROJECT` or `~`.
        words = {word for part in parts for word in part if word and "$PROJECT" not in word and "~" not in word}
        yield tuple(sorted(words, key=lambda word: (-len(word), word)))


def _spaced(word: str) -> str:
    """A script may be called from any folder."""
    return f"{word.rpartition('/')[2]} " if "/" in word else f" {word} "


def _expanding(glob: str, row: list[str]) -> list[str]:
    first = [] if glob[:1] in "*?[" else [glob[0]]
    return [EXPANDS + sign for sign in (*first, *(word for word in row if word in ("*", "?", "[")))]


def _of_glob(glob: str) -> Iterator[list[str]]:
    """`-*=[*?]` gives `-`, `=`, `*` and `-`, `=`, `?`. The flag `-P` may stand in `-oP`, so it gives `-`, `P`."""
    if len(glob) == 2 and glob[0] == "-" and glob[1].isalpha():
        yield list(glob)
        return
    parts = _GLOB_PART.findall(glob)
    sets = [letters for letters, _ in parts if letters and "!" not in letters and "-" not in letters]
    for letter in sets[0] if sets else [""]:
        yield [word for word in (letter, *(word for _, word in parts)) if word]
