"""`afterwit doctor`: checks everything, and says how to mend each fault."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from afterwit import config
from afterwit.cli.diffs import show_diff
from afterwit.cli.terminal import Style, add_json_flag, confirmed, is_interactive, print_json, say
from afterwit.config import Settings
from afterwit.doctor import health, liveness, permissions
from afterwit.doctor.health import Check
from afterwit.errors import AfterwitError
from afterwit.gate import gate, undo
from afterwit.redact import redact
from afterwit.store import open_store
from afterwit.store.database import SQLITE_FILE

_STYLES: dict[str, Style] = {"ok": "plain", "note": "yellow", "fault": "red"}


def configure(parser: argparse.ArgumentParser) -> None:
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    checks = [Check(one.area, one.status, redact(one.what), redact(one.remedy)) for one in _checks()]
    faults = sum(check.status == "fault" for check in checks)
    if args.json:
        print_json({"ok": not faults, "checks": checks})
    else:
        for check in checks:
            say(f"{check.status:6}{check.area:12}{check.what}", _STYLES[check.status])
            if check.remedy:
                say(f"{'':18}{check.remedy}")
        say(f"\nFaults to mend: {faults}." if faults else "\nNothing needs mending.")
        if is_interactive() and any(check.area == "permissions" for check in checks):
            faults -= _offer_undos()
    return 1 if faults else 0


def _offer_undos() -> int:
    """Returns how many harmful permissions were taken back."""
    taken_back = 0
    with open_store(config.load()) as store:
        for change, _ in list(permissions.harmful(store)):
            proposal = undo.proposal(store, change.id)
            say()
            show_diff(proposal.diff)
            if confirmed("Take this permission back?"):
                say(gate.apply(store, proposal).message, "green")
                taken_back += 1
    return taken_back


def _checks() -> Iterator[Check]:
    path = config.settings_path()
    try:
        settings = config.load(Path.cwd())
        yield Check("settings", "ok", f"{path} is valid" if path.exists() else f"The defaults: there is no {path}")
    except AfterwitError as error:
        settings = Settings(config.state_folder(), path)
        yield Check("settings", "fault", str(error), "Correct that line, or take it out to use the default.")
    yield from _or_fault("hosts", health.of_hosts)
    try:
        store = open_store(settings)
    except AfterwitError as error:
        yield _fault("database", error, _database_remedy(settings))
        return
    with store:
        yield from _or_fault("database", lambda: health.of_database(store), _database_remedy(settings))
        yield from _or_fault("journal", lambda: health.of_journal(store))
        yield from _or_fault("permissions", lambda: permissions.check(store))
        yield from _or_fault("storages", lambda: health.of_storages(store, settings))
        yield from _or_fault("install", lambda: liveness.check(store, settings, Path.cwd()))


def _or_fault(
    area: str, checks: Callable[[], Iterable[Check]], remedy: str = "Mend that, and run this again."
) -> Iterator[Check]:
    """Runs the checks. An error becomes a fault, so that the other areas are still checked."""
    try:
        yield from checks()
    except (AfterwitError, OSError) as error:
        yield _fault(area, error, remedy)


def _fault(area: str, error: Exception, remedy: str) -> Check:
    return Check(area, "fault", str(error).removesuffix(" Run `afterwit doctor`."), remedy)


def _database_remedy(settings: Settings) -> str:
    if settings.database_url:
        return "Check that the server is up, and `database_url` in the settings."
    return health.database_remedy(settings.home / SQLITE_FILE)
