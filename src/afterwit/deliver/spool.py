"""The files through which the hook and the worker talk. The hook imports this, so it does without even pathlib."""
# ruff: noqa: PTH100, PTH103, PTH105, PTH111, PTH112, PTH117, PTH118, PTH123, PTH208

import os
import sys
import time
from _json import make_scanner  # `json` imports `re`, which takes as long as all the rest
from zlib import crc32

TYPE_CHECKING = False  # importing `typing` would add a third to the hook's time
if TYPE_CHECKING:
    from typing import Any

CLAIM_SECONDS = 120  # a host may run its hooks in turn, with someone's slow one between two of ours


class _Json:
    """What the scanner asks of a decoder."""

    strict, object_hook, object_pairs_hook = False, None, None
    parse_float, parse_int, parse_constant = float, int, float


class Spool:
    """The `hooks` folder of one state folder."""

    def __init__(self, home: str) -> None:
        self.home = home
        self.folder = os.path.join(home, "hooks")
        self.events = os.path.join(self.folder, "events")  # from hooks to the worker
        self.contexts = os.path.join(self.folder, "contexts")  # from the worker to the model
        self.log = os.path.join(self.folder, "worker.log")

    def notices(self, host: str) -> str:
        """The folder of lines from the worker to the user."""
        return os.path.join(self.folder, "notices", host)

    def context(self, host: str) -> str:
        return os.path.join(self.contexts, f"{host}.json")

    def lessons(self, host: str, root: str) -> str:
        """The compiled guards and hints of the project in this folder or, with none, of any other."""
        name = f"{crc32(os.fsencode(root)):08x}{crc32(os.fsencode(root[::-1])):08x}"
        return os.path.join(self.folder, "lessons", host, f"{name}.json")

    def has_contexts(self) -> bool:
        """Whether any host is hooked up."""
        return bool(waiting(self.contexts))

    def put(self, folder: str, value: object) -> None:
        """Add a file that sorts after those before it, and that nobody sees half written."""
        import json

        self._make(folder)
        path = os.path.join(folder, f"{time.time_ns()}-{os.urandom(4).hex()}")
        with open(f"{path}.tmp", "x", encoding="ascii") as file:
            file.write(json.dumps(value))
        os.replace(f"{path}.tmp", f"{path}.json")

    def lock(self) -> int | None:
        """Become the one worker until the returned descriptor is closed. None if there is one already."""
        return self._locked("worker.lock", wait=False)

    def claim(self, event: str, route: str) -> bool:
        """False if the event has just come by another route. By the same one, it has happened again."""
        now, name = time.time(), str(crc32(event.encode()))
        try:
            if (descriptor := self._locked("claims", wait=True)) is None:
                return True
            with open(descriptor, "r+", encoding="ascii") as file:
                rows = (line.rstrip("\n").split(" ", 2) for line in file)
                claims = {key: (by, at) for key, at, by in rows if abs(now - float(at)) < CLAIM_SECONDS}
                if claims.get(name, (route,))[0] != route:
                    return False
                claims[name] = route, str(now)
                file.seek(0)
                file.truncate()
                file.writelines(f"{key} {at} {by}\n" for key, (by, at) in claims.items())
        except ValueError:
            os.truncate(os.path.join(self.folder, "claims"), 0)
        except OSError:
            pass  # twice is better than not at all
        return True

    def _locked(self, name: str, *, wait: bool) -> int | None:
        self._make(self.folder)
        descriptor = os.open(os.path.join(self.folder, name), os.O_RDWR | os.O_CREAT, 0o600)
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(descriptor, msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except OSError:
            os.close(descriptor)
            return None
        return descriptor

    def _make(self, folder: str) -> None:
        if not os.path.isdir(folder):
            for level in (self.home, self.folder, folder):
                os.makedirs(level, 0o700, exist_ok=True)


def waiting(folder: str) -> list[str]:
    """Oldest first."""
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(".json")]
    except OSError:
        return []


def read(path: str) -> "dict[str, Any]":
    """Empty if the file is gone or damaged."""
    try:
        with open(path, "rb") as file:
            return parse(file.read())
    except OSError:
        return {}


def parse(data: bytes | bytearray) -> "dict[str, Any]":
    """Empty unless it is one whole JSON object."""
    try:
        value, _ = make_scanner(_Json)(data.decode(errors="replace").lstrip("\ufeff\t\r\n "), 0)  # type: ignore[arg-type]
    except (ValueError, StopIteration, RecursionError, SystemError):  # the last, for bad JSON until `json` is imported
        return {}
    return value if isinstance(value, dict) else {}


def default_home() -> str:
    """What `config.state_folder` gives, without its imports."""
    if home := os.environ.get("AFTERWIT_HOME"):
        return os.path.abspath(os.path.expanduser(home))
    if sys.platform == "win32":
        return os.path.join(os.environ["LOCALAPPDATA"], "afterwit")
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    chosen = os.environ.get("XDG_DATA_HOME", "").strip()
    return os.path.join(chosen if os.path.isabs(chosen) else os.path.expanduser(usual), "afterwit")
