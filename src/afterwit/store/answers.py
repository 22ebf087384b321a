"""What a model has answered, checked and redacted, so that nobody pays for the same question twice."""

import hashlib
import time
from typing import TypeVar

import msgspec

from afterwit.session import DAY_SECONDS
from afterwit.store.database import Store, encoded

T = TypeVar("T")
KEPT_SECONDS = 180 * DAY_SECONDS  # by then the session has long left the ones that a reflection reads


def question(*parts: object) -> str:
    """The key for everything that an answer depends on."""
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()


def get(store: Store, key: str, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(store.text("answers", "answer", question=key) or "", type=shape)
    except msgspec.DecodeError:  # there is none, or another version wrote it
        return None


def put(store: Store, key: str, answer: object) -> None:
    now = time.time()
    with store.transaction(lock="answers"):
        query = "DELETE FROM answers WHERE team = ? AND (question = ? OR time < ?)"
        store.execute(query, store.team, key, now - KEPT_SECONDS)
        store.insert("answers", question=key, time=now, answer=encoded(answer))
