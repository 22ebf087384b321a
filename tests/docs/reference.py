"""Writes docs/commands.md from the parsers: python -m tests.docs.reference"""

import argparse
from pathlib import Path

from afterwit.cli.dispatch import COMMANDS, parser_for

PAGE = Path(__file__).parents[2] / "docs/commands.md"
HEAD = """# Commands

Every command and flag. These, the JSON that they print, the portal's `/api` routes and the
[Python API](library.md) keep working in later versions; modules that are not listed there may change.

The exit status is 0 when done, also if nothing is found; 1 when failed or refused; 2 for wrong usage. With `--json`,
standard output is one JSON object, `{"error": "…"}` if the command could not run, and all else goes to standard
error. `AFTERWIT_DEBUG=1` shows an error's traceback. `afterwit hook HOST` is what an installed [host](hosts.md) calls.
"""


def spelt(action):
    value = action.metavar or "|".join(map(str, action.choices or ())) or action.dest.upper()
    value = {0: "", "?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}.get(action.nargs, value)
    if not action.option_strings:
        return value
    flag = f"{max(action.option_strings, key=len)} {value}".strip()
    return flag if action.required else f"[{flag}]"


def usages(parser):
    own = [action for action in parser._actions if action.dest != "help" and action.help != argparse.SUPPRESS]
    if actions := next((action.choices for action in own if action.nargs == argparse.PARSER), None):
        return [line for inner in actions.values() for line in usages(inner)]
    return [" ".join([parser.prog, *map(spelt, sorted(own, key=lambda action: bool(action.option_strings)))])]


def page():
    parts = [HEAD]
    for title, commands in COMMANDS.items():
        entries = ("\n".join([f"# {summary}", *usages(parser_for(name))]) for name, summary in commands.items())
        parts.append(f"## {title}\n\n```text\n" + "\n\n".join(entries) + "\n```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
