"""Plays some weeks of work, and now and then does what a user would: reflect, measure, apply."""

import contextlib
import os
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

from afterwit import config
from afterwit.attempt import Attempt
from afterwit.demo import samples
from afterwit.gate import gate, proposals
from afterwit.gate.changes import Change, Proposal
from afterwit.guards.in_force import InForce
from afterwit.guards.marks import Marks
from afterwit.guards.watch import Watch
from afterwit.hosts import HOSTS
from afterwit.hosts.projects import project_at
from afterwit.impact.effects import Impact
from afterwit.impact.measuring import measure
from afterwit.reflect.redelivery import redelivered
from afterwit.reflect.reflection import reflect
from afterwit.reflect.report import Report, Reported
from afterwit.reflect.request import Request
from afterwit.session import DAY_SECONDS, Call, Session
from afterwit.store import Store, open_store

VISITS = (21, 42, 56)  # the days on which afterwit is run; the last is today
# Any other variable might lead a host or afterwit out of the scratch folder.
_HARMLESS = ("PATH", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "LANG", "LC_ALL", "TERM", "COLUMNS", "NO_COLOR", "USER")


class Visit(NamedTuple):
    day: int
    stopped: list[Call]  # since the visit before
    report: Report
    impact: Impact
    changes: list[Change]
    afterwards: Impact  # of the lessons that the changes left


def variables(folder: Path) -> dict[str, str]:
    """What makes afterwit see the demo's folder and nothing of the user's."""
    return {"HOME": str(folder), "AFTERWIT_HOME": str(folder / "afterwit")}


@contextlib.contextmanager
def inside(folder: Path) -> Iterator[None]:
    outside = dict(os.environ)
    os.environ.clear()
    os.environ.update({name: outside[name] for name in _HARMLESS if name in outside})
    os.environ.update(variables(folder), USERPROFILE=str(folder))
    try:
        with contextlib.chdir(folder):
            yield
    finally:
        os.environ.clear()
        os.environ.update(outside)


def play() -> Generator[Visit, None, None]:
    """Call this `inside` an empty folder."""
    home, script, settings = Path.home(), samples.load(), config.load()
    day_zero = (time.time() // DAY_SECONDS - VISITS[-1]) * DAY_SECONDS
    repository = samples.write_repository(script, home)
    sessions = list(samples.sessions(script, home, day_zero))
    with open_store(settings) as store:
        for since, day in zip((0, *VISITS), VISITS, strict=False):
            now = day_zero + day * DAY_SECONDS
            played = [one for one in sessions if day_zero + since * DAY_SECONDS <= one.started < now]
            deliveries = InForce(store, settings).of(project_at(repository).key, repository)
            stopped = [call for one in played for call in _stopped(one, Watch(deliveries, Marks(store.home), one.id))]
            for session in played:
                HOSTS[session.host].write_sample(session, home)
            report = reflect(store, settings, Request(project=repository))
            impact = measure(store)
            accepted = report.with_verdict("recommend")
            outcomes = [gate.apply(store, _as_advised(store, finding), at=now) for finding in accepted]
            yield Visit(day, stopped, report, impact, [one.change for one in outcomes if one.change], measure(store))


def _stopped(session: Session, watch: Watch) -> Iterator[Call]:
    for call in session.calls():
        if reason := watch.before([Attempt(call.kind, call.subject)]):
            call.output = reason
            yield call


def _as_advised(store: Store, finding: Reported) -> Proposal:
    rule = proposals.get(store, finding.id)
    return redelivered(store, finding, rule) if finding.delivery and finding.delivery.form == "guard" else rule
