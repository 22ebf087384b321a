"""`afterwit search`: what was said, how a command fares, and what mended an error."""

import argparse

from afterwit import config
from afterwit.cli.selection import add_history_flags, history_aloud
from afterwit.cli.terminal import add_json_flag, print_json, say
from afterwit.search.results import SearchAnswer, SearchResult, search
from afterwit.store import open_store
from afterwit.text import counted

HEADINGS = {"said": "Said", "commands": "Commands", "errors": "Errors"}
LISTED_OF_EACH, LISTED_OF_ONE = 4, {"said": 8, "commands": 5, "errors": 5}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words", nargs="+", metavar="WORDS", help="all must be there; put -- before one such as --force"
    )
    parser.add_argument("--in", dest="where", choices=HEADINGS, help="only remarks, commands or errors")
    add_history_flags(parser)
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    with open_store(config.load()) as store:
        answer = search(history_aloud(store, args), " ".join(args.words), args.where)
    if args.json:
        print_json(answer)
    else:
        _print(answer, args.sessions)
    return 0


def _print(answer: SearchAnswer, is_everywhere: bool) -> None:
    searched = counted(answer.sessions, "session")
    if not answer.results:
        hint = "" if is_everywhere else " `--sessions` searches every project."
        say(f"Nothing in {searched} has all these words.{hint}")
    sorts = [where for where, sessions in answer.found_in.items() if sessions]
    for where in sorts:
        results = [result for result in answer.results if result.where == where]
        words = ", ".join(f"{word} {count}" for word, count in answer.said_with.items()) if where == "said" else ""
        listed = results[: LISTED_OF_ONE[where] if len(sorts) == 1 and not words else LISTED_OF_EACH]
        say("\n" * (where != sorts[0]) + f"{HEADINGS[where]}, in {answer.found_in[where]} of {searched}", "bold")
        for result in listed:
            _print_result(result)
        if where == "commands" and answer.commands_since:
            say(f"  Counted since {answer.commands_since[:10]}, as so many match. Add a word to count them all.", "dim")
        elif len(results) > len(listed):
            narrower = "another word" if len(sorts) == 1 else f"`--in {where}` or another word"
            say(f"  There are more: add {narrower}." + f" Said with it, by sessions: {words}" * bool(words), "dim")


def _print_result(result: SearchResult) -> None:
    when = f"{result.sessions} sessions, last " * (result.sessions > 1) + result.last[:10]
    if result.where == "said":
        say(f"  “{result.text}” ({when})")
    elif result.where == "commands":
        more = f" and perhaps {result.unclear} more" * bool(result.unclear)
        say(f"  {result.text} (worked {result.worked}, failed {result.failed}{more}; {when})")
        if result.error:
            say(f"      “{result.error}”", "dim")
    else:
        say(f"  “{result.text}” ({counted(result.failed, 'time')}; {when})")
        say(f"      from: {result.command}", "dim")
        say(f"      mended by: {result.mended}" if result.mended else "      No session shows what mended it.")
