"""What the writers of sample sessions share. Each is a host's `sample.write(session, home)`, which the demo calls."""

import json
from collections.abc import Iterable
from pathlib import Path

from afterwit.files import write_atomically
from afterwit.session import Tokens

# What every model call of a sample reports.
USAGE = Tokens(input=900, output=160, cache_read=14_000)


def write_lines(path: Path, records: Iterable[object]) -> None:
    write_atomically(path, "".join(json.dumps(record) + "\n" for record in records).encode())
