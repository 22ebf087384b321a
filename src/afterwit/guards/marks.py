"""What guards and hints have done on this machine. Each fact is a file, so calls that run at once cannot lose one."""

import time
from contextlib import suppress
from pathlib import Path
from zlib import crc32

KEPT_SECONDS = 7 * 86_400  # a session that is resumed after this long may as well be told again
DUE = "due"  # before a check's name
REMINDED = "reminded"  # the mark of a turn that has been sent round once more


class Marks:
    """The marks in the state folder `home`: per session what was told or is due, and per guard its stops."""

    def __init__(self, home: str | Path) -> None:
        self._folder = Path(home, "hooks", "marks")

    def put(self, session: str, name: str) -> bool:
        """False if it was there already."""
        return self._create(self._of(session, name))

    def has(self, session: str, name: str) -> bool:
        return self._of(session, name).exists()

    def has_checks(self, session: str) -> bool:
        """Whether a check is due, or the turn has been sent round for one."""
        return self.has(session, REMINDED) or any(self._of(session, "").parent.glob(f"{DUE}-*"))

    def take(self, session: str, name: str) -> bool:
        """False if it was not there."""
        try:
            self._of(session, name).unlink()
        except FileNotFoundError:
            return False
        return True

    def count_stop(self, guard: str) -> None:
        """Adds a byte to the guard's file. It never raises: a full disk must not let a banned call through."""
        with suppress(OSError):
            self._create(path := self._folder / "stops" / guard)
            with path.open("ab") as file:
                file.write(b".")

    def stops(self, guard: str) -> int:
        path = self._folder / "stops" / guard
        return path.stat().st_size if path.exists() else 0

    def stand_down(self, guard: str) -> None:
        self._create(self._folder / "stood-down" / guard)

    def has_stood_down(self, guard: str) -> bool:
        return (self._folder / "stood-down" / guard).exists()

    def forget_old_sessions(self) -> None:
        import shutil  # not in the hook, which waits for every import

        for folder in self._folder.glob("sessions/*"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > KEPT_SECONDS:
                    shutil.rmtree(folder)

    def _of(self, session: str, name: str) -> Path:
        return self._folder / "sessions" / _file_name(session) / _file_name(name)

    def _create(self, path: Path) -> bool:
        for folder in (self._folder.parent, path.parent):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        try:
            path.touch(0o600, exist_ok=False)
        except FileExistsError:
            return False
        return True


def _file_name(text: str) -> str:
    """A safe name for an id that comes from a host, and may hold anything."""
    plain = "".join(character if character.isascii() and character.isalnum() else "-" for character in text[:80])
    return f"{plain}-{crc32(text.encode(errors='replace')):08x}"
