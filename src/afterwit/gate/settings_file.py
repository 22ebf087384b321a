"""Changes the user's settings file, and keeps its comments, order, encoding and line ends."""

from collections.abc import Mapping

import filelock

from afterwit.config.loading import Table, from_table, parse
from afterwit.config.settings import Settings
from afterwit.errors import ConflictError, RefusedError, SettingsError
from afterwit.files import decode, write_atomically
from afterwit.gate import edits, targets
from afterwit.gate.steps import RemoveKey, SetKey

Key = tuple[str, ...]  # ("agents", "support", "refine", "enabled")


def read(settings: Settings) -> tuple[Table, str]:
    """What the file itself says, with no defaults, and the hash that `save` takes as `base_hash`."""
    raw = targets.read_file(settings.path) or b""
    return parse(decode(raw), settings.path), targets.hash_of(raw)


def save(settings: Settings, changes: Mapping[Key, object], *, base_hash: str | None = None) -> str:
    """Set each key, or remove it where the value is None, and return the new hash.

    Nothing is written unless the whole result is valid. `settings` is not changed: load it again.
    """
    path = settings.path
    steps = [RemoveKey(key) if value is None else SetKey(key, value) for key, value in changes.items()]
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with filelock.FileLock(settings.home / "settings.lock"):
        raw = targets.read_file(path) or b""
        if base_hash not in (None, targets.hash_of(raw)):
            raise ConflictError(f"{path} changed since you opened it. Look at it again, then repeat your change.")
        try:
            content = edits.perform(path.name, raw, steps) or b""
        except RefusedError as error:
            raise SettingsError(f"Nothing was saved to {path}: {error}") from error
        from_table(parse(decode(content), path), settings.home, path, path)
        if content != raw:
            # A new file is private, since it may come to hold a database's password.
            write_atomically(path, content, None if path.exists() else 0o600)
        return targets.hash_of(content)
