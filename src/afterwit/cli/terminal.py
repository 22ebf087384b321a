"""What every command prints through. Text from a transcript or a model can never steer the terminal."""

import argparse
import json
import os
import sys
from collections.abc import Iterable
from typing import Literal, TextIO

import msgspec

from afterwit.redact import strip_escapes

Style = Literal["plain", "bold", "dim", "red", "green", "yellow", "cyan"]
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def say(text: str = "", style: Style = "plain", *, file: TextIO | None = None) -> None:
    file = file or sys.stdout
    text = strip_escapes(text)
    if style != "plain" and file.isatty() and not os.environ.get("NO_COLOR"):
        text = f"\x1b[{_CODES[style]}m{text}\x1b[0m"
    print(text, file=file)


def warn(text: str) -> None:
    say(text, "yellow", file=sys.stderr)


def tell(args: argparse.Namespace, text: str = "", style: Style = "plain") -> None:
    say(text, style, file=narration(args))


def narration(args: argparse.Namespace) -> TextIO:
    """Where words go. With `--json`, standard output holds only the object."""
    return sys.stderr if args.json else sys.stdout


def conclude(args: argparse.Namespace, value: object, news: str) -> None:
    """Says what a command did and, with `--json`, prints `value` too."""
    if args.json:
        print_json(value)
    tell(args, news)


def answer(args: argparse.Namespace, value: object, lines: Iterable[str | tuple[str, Style]]) -> int:
    """Prints `value` with `--json`, and otherwise the lines. Returns the exit status of success."""
    if args.json:
        print_json(value)
    for line in () if args.json else lines:
        say(line) if isinstance(line, str) else say(*line)
    return 0


def print_json(value: object) -> None:
    """Prints one line of ASCII JSON, which reads the same in every locale."""
    print(json.dumps(msgspec.to_builtins(value, enc_hook=str)))


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def confirmed(question: str, file: TextIO | None = None) -> bool:
    """Anything but a yes is a no, and so is the end of the input."""
    print(f"{question} [y/N] ", end="", file=file, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
