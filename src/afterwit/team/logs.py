"""The log of a long-running process: one JSON object a line, on standard error."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from afterwit.redact import redact


class JsonLines(logging.Formatter):
    """Adds whatever was logged as `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "process": os.getpid(),
            "message": super().format(record),
            **getattr(record, "fields", {}),
        }
        return json.dumps({name: redact(value) if isinstance(value, str) else value for name, value in line.items()})


@contextmanager
def structured() -> Iterator[None]:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    # The queue's own lines would quote each job, with its conversation. The worker says what became of it.
    levels = {"afterwit": logging.INFO, "procrastinate": logging.CRITICAL, "psycopg": logging.ERROR}
    before = {name: logging.getLogger(name).level for name in levels}
    logging.root.addHandler(handler)
    _set(levels)
    try:
        yield
    finally:
        _set(before)
        logging.root.removeHandler(handler)


def _set(levels: dict[str, int]) -> None:
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)
