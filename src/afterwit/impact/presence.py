"""Whether a session's checkout held a lesson. Git's reflog tells which commit each checkout was on, and when."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path

from afterwit.gate.branches import git
from afterwit.gate.changes import Change, Written
from afterwit.gate.reverting import missing_folder
from afterwit.hosts.projects import checkout_of, project_at
from afterwit.impact.standing import Files, Text, is_absent, last_changed, text_of
from afterwit.mine.history import grouped
from afterwit.mine.records import Digest
from afterwit.store import Store
from afterwit.store import digests as stored

_IN_CHECKOUT = ("rule", "skill", "command", "agent", "playbook")


class Presence:
    def __init__(self, store: Store, files: Files) -> None:
        self._store, self._files = store, files
        self._heads, self._project_at = cache(_heads), cache(project_at)
        self._versions: dict[tuple[object, ...], bool] = {}  # whether each has a lesson; checkouts share most of them

    def having(self, change: Change, sessions: Sequence[Digest], absences: list[float]) -> list[Digest]:
        """The sessions that are not known to have lacked it. `absences` are from the file that it was written to."""
        had: dict[str, bool] = {}
        for file in change.files if sessions and change.form in _IN_CHECKOUT and not change.storage else ():
            if missing_folder(file) or not (home := checkout_of(Path(file.real).parent)):
                continue
            own = (one for one in sessions if one.project.key == self._project_at(home).key)
            for checkout, there in grouped(own, lambda one: self._checkouts.get((one.host, one.session))).items():
                held = self._held(change, file, home, checkout or home)
                for one in there:
                    is_gone = checkout in (None, home) and is_absent(absences, one.started)
                    had[one.origin] = had.get(one.origin) or (not is_gone and held(one.started))
        return [one for one in sessions if had.get(one.origin, not is_absent(absences, one.started))]

    def _held(self, change: Change, file: Written, home: Path, checkout: Path) -> Callable[[float], bool]:
        """Whether `checkout` held, at a time, what was written to `home`."""
        paths = {target: Path(target).resolve() for target in (file.target, *self._files.other_places(change, file))}
        names = {target: path.relative_to(home).as_posix() for target, path in paths.items() if home in path.parents}
        copies = {target: str(checkout / names[target]) if target in names else target for target in paths}
        place, now = self._files.find(change, file, lambda target: self._files.text(copies[target]))
        since = last_changed(copies[place])
        committed = cache(lambda folder: self._committed(change, file, folder, names))

        def held(time: float) -> bool:
            if now != "removed" and (since <= time or place not in names):
                return True
            if not (so_far := [has for at, has in committed(checkout) if at <= time]):
                # Git has forgotten this checkout. It can have had only what was committed by then.
                so_far = [has for at, has in committed(home) if at <= time]
                return any(so_far) or not so_far
            if so_far[-1] or checkout != home:
                return so_far[-1]
            if not any(so_far):  # one that was applied here was in the file before any commit
                return bool(change.proposal)
            # It left git for good, and is still in the file.
            return now != "removed" and not any(has for at, has in committed(checkout) if at > time)

        return held

    def _committed(
        self, change: Change, file: Written, checkout: Path, names: dict[str, str]
    ) -> list[tuple[float, bool]]:
        """Each time that the checkout went to a commit, from the one at the change on, and whether that has it."""
        heads = self._heads(checkout)
        heads = heads[max(0, sum(time <= change.time for time, _ in heads) - 1) :]
        commits = tuple(commit for _, commit in heads)
        blobs = {target: _blobs(checkout, name, commits) for target, name in names.items()}

        def has(*version: str) -> bool:
            if (key := (change.id, file, *version)) not in self._versions:
                texts = {target: _text(checkout, blob) for target, blob in zip(blobs, version, strict=True) if blob}
                self._versions[key] = self._files.find(change, file, texts.get)[1] != "removed"
            return self._versions[key]

        return [(time, has(*(own.get(commit, "") for own in blobs.values()))) for time, commit in heads]

    @cached_property
    def _checkouts(self) -> dict[tuple[str, str], Path]:
        """Where each session ran. A repository that is gone is left out, since it may only have been moved."""
        exists = cache(lambda folder: Path(folder, ".git").exists())
        return {
            (one.host, one.session): Path(folder)
            for one in stored.entries(self._store)
            if (folder := one.reading.checkout) and (folder != one.reading.project.root or exists(folder))
        }


def _heads(checkout: Path) -> list[tuple[int, str]]:
    """The commits that it has been on, oldest first, each with the time that it went there."""
    if not (checkout / ".git").exists():  # git would answer for a repository above it
        return []
    log = git(checkout, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gd%H", "HEAD", "--")
    moves = (line.removeprefix("HEAD@{").partition("}") for line in reversed(log.decode(errors="replace").split()))
    return [(int(time), commit) for time, _, commit in moves if time.isdecimal()]


@lru_cache(maxsize=256)
def _blobs(checkout: Path, name: str, commits: tuple[str, ...]) -> dict[str, str]:
    """The id of the file's content in each of the commits that have it."""
    asked = "".join(f"{commit}:{name}\n" for commit in commits).encode(errors="replace")
    answers = git(checkout, "cat-file", "--batch-check=%(objectname)", given=asked).splitlines() if commits else []
    return {commit: blob.decode() for commit, blob in zip(commits, answers, strict=False) if blob.isalnum()}


@lru_cache(maxsize=256)
def _text(checkout: Path, blob: str) -> Text:
    return text_of(git(checkout, "cat-file", "blob", blob))
