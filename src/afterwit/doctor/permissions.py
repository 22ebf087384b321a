"""Finds the permissions in force that afterwit wrote, and that its checks hold to be too wide."""

from collections.abc import Iterator
from pathlib import Path

from afterwit.doctor.health import Check
from afterwit.errors import RefusedError
from afterwit.gate import journal, reverting
from afterwit.gate.changes import Change, Written
from afterwit.gate.checks.allowing import allowance
from afterwit.hosts import PROGRAMS, display_name
from afterwit.hosts.layout import layout
from afterwit.store import NO_LIMIT, Store


def check(store: Store) -> Iterator[Check]:
    for change, harm in harmful(store):
        what = f"{change.id} allowed `{'`, `'.join(change.text.strip().splitlines())}` in {change.path}. {harm}"
        yield Check("permissions", "fault", what, f"To take it back, run `afterwit undo {change.id}`.")


def harmful(store: Store) -> Iterator[tuple[Change, str]]:
    for change in journal.changes(store, storage="", standing=True, here=True, limit=NO_LIMIT):
        files = (file for file in change.files if change.form == "permission" and _is_there(store, file))
        if harm := next((harm for file in files if (harm := _harm(change.text, Path(file.target)))), ""):
            yield change, harm


def _harm(text: str, path: Path) -> str:
    subjects = [line.strip() for line in text.splitlines() if line.strip()]
    if not all(map(allowance, subjects)):
        return "That may change, publish, run or reveal anything, unasked."
    needs_sandbox = any(
        not (one.startswith("mcp__") or ((known := allowance(one)) and known.may_leave_sandbox)) for one in subjects
    )
    for places in (layout(host, None) for host in PROGRAMS):
        if harm := places.harm_of_permission(path):
            return harm
        if needs_sandbox and places.allows_outside_sandbox and path.is_relative_to(places.user_root()):
            return f"{display_name(places.host)} runs that outside its sandbox, in every repository."
    return ""


def _is_there(store: Store, file: Written) -> bool:
    try:
        return reverting.is_present(store, file)
    except RefusedError:  # edited since, so perhaps still there
        return True
