"""`cli:HOST` and `cli:HOST:MODEL`: an installed agent program as the model, on the login that it already has."""

import re
import shutil
import time

from afterwit import hosts
from afterwit.config import state_folder
from afterwit.config.sections import ModelSettings
from afterwit.errors import AfterwitError, UsageError
from afterwit.hosts.program import Program
from afterwit.models.model import ModelError, Reply, Request, TransientError
from afterwit.session import OWN_CALL_MARK

# Hosts put a file in place of `@path` and a skill in place of `$name`, even with every tool off. They are sent the
# small forms of both signs, which a model reads alike, and the answer gets the real ones back.
_DISARM = str.maketrans("@$", "\N{SMALL COMMERCIAL AT}\N{SMALL DOLLAR SIGN}")
_RESTORE = {small: real for real, small in _DISARM.items()}
_MODEL_NAME = re.compile(r"(\w[\w.:/@#\[\]-]*)?")  # never taken for an option, nor by Windows for a second command


class ProgramModel:
    calls_tools = False

    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.name = f"cli:{name}"
        self._host, _, self._model = name.partition(":")
        self._ask = hosts.named(self._host, {name: host for name, host in hosts.HOSTS.items() if host.is_model}).ask
        self._timeout = settings.timeout_secs
        if not _MODEL_NAME.fullmatch(self._model):
            raise UsageError(f"`{self._model}` is not the name of a model.")

    def ask(self, request: Request) -> Reply:
        if not (path := shutil.which(self._host)):
            raise ModelError(f"{self.name} needs {hosts.display_name(self._host)}, and `{self._host}` is not on PATH.")
        # The same folder each time, since hosts keep an entry for every folder that they have run in.
        folder = state_folder() / "headless" / self._host
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            program = Program(path, folder, time.monotonic() + self._timeout)
            answer = self._ask(program, _prompt(request).translate(_DISARM), self._model)
        except TimeoutError:
            raise TransientError(f"{self.name} gave no answer in {self._timeout:g} s (models.timeout_secs).") from None
        except (AfterwitError, OSError) as error:
            raise ModelError(f"{self.name} failed: {error}") from None
        return Reply(answer.text.translate(_RESTORE), tokens=answer.tokens)


def _prompt(request: Request) -> str:
    """A program takes one message, so a longer conversation is written out."""
    *earlier, last = request.messages
    said = [f"[{'You answered' if one.role == 'assistant' else 'You were asked'}]\n{one.text}" for one in earlier]
    parts = [OWN_CALL_MARK, request.system_with_schema(), *said, "[Now]" if said else "", last.text]
    return "\n\n".join(filter(None, parts))
