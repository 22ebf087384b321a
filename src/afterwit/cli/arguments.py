"""Arguments that several commands share: a model, a path, a file to read."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from afterwit.files import decode, read_text


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="M", help="provider:name, or cli:HOST")
    parser.add_argument("--base-url", metavar="URL", help="a compatible server")


def expanded(text: str) -> Path:
    """The path with `~` expanded. As in a shell, `~name` stays as it is if there is no such user."""
    with suppress(RuntimeError):
        return Path(text).expanduser()
    return Path(text)


def read_input(file: str) -> str:
    """The text of a file or, with `-`, of standard input."""
    return decode(sys.stdin.buffer.read()) if file == "-" else read_text(Path(file))
