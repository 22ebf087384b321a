"""`afterwit demo`: found, applied, stopped, measured and retired, on sample sessions."""

import argparse
import shlex
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from afterwit.cli.arguments import expanded
from afterwit.cli.effects import show_effects, show_totals
from afterwit.cli.outline import print_outline
from afterwit.cli.paragraphs import paragraph, width
from afterwit.cli.terminal import say
from afterwit.demo import story
from afterwit.demo.story import Visit
from afterwit.errors import RefusedError
from afterwit.impact.standing import diff_lines
from afterwit.reflect.report.outline import of_report
from afterwit.reflect.report.wording import short_path
from afterwit.text import counted


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep", type=expanded, metavar="DIR", help="work in this new folder and leave it, to look around"
    )


def run(args: argparse.Namespace) -> int:
    if args.keep:
        folder = _emptied(args.keep.resolve())
        _tell(folder)
        setting = " ".join(f"{name}={shlex.quote(value)}" for name, value in story.variables(folder).items())
        say(f"\nThe demo is kept in {folder}. To open the portal on it (or `impact`, `log`, `backtest`):")
        say(f"  {setting} afterwit serve")
    else:
        with TemporaryDirectory(prefix="afterwit-demo-", ignore_cleanup_errors=True) as scratch:
            _tell(Path(scratch).resolve())
        say("\nThe scratch folder is gone. `afterwit demo --keep DIR` keeps it, to open the portal on.", "dim")
    paragraph("Next: `afterwit reflect` in one of your repositories, or `afterwit reflect --sessions` for all of them.")
    return 0


def _emptied(folder: Path) -> Path:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise RefusedError(f"{folder} is not an empty folder. Name a new one: the demo overwrites nothing.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _tell(folder: Path) -> None:
    paragraph("The sessions are invented. All else is the real afterwit, in a scratch folder, with no model.", "dim")
    with story.inside(folder), closing(story.play()) as visits:
        first = next(visits)
        _chapter("Found", first, "afterwit reflect")
        print_outline(of_report(first.report))
        _chapter("Applied", first, "afterwit apply --guard")
        _show_written(first)
        second = next(visits)
        say(f"\n{'── Stopped · in the next session ':─<{width()}}", "cyan")
        say(f"The agent runs: {second.stopped[0].subject}")
        paragraph(second.stopped[0].output, "yellow", "  ")
        _chapter("Measured", second, "afterwit impact")
        show_effects(second.impact.lessons)
        _chapter("Retired", second, "afterwit reflect && afterwit apply")
        _show_upkeep(second)
        last = next(visits)
        _chapter("In all", last, "afterwit impact")
        show_totals(last.afterwards)


def _chapter(title: str, visit: Visit, command: str) -> None:
    say(f"\n{f'── {title} · day {visit.day} · $ {command} ':─<{width()}}", "cyan")


def _show_written(visit: Visit) -> None:
    for (form, path), times in Counter((change.form, change.path) for change in visit.changes).items():
        say(f"Wrote {counted(times, form)} to {short_path(path)}. `afterwit undo` takes a change back.")


def _show_upkeep(visit: Visit) -> None:
    for change in visit.changes:
        paragraph(change.title, "bold")
        paragraph(change.reason, lead="  ")
        added, removed = (list(filter(None, diff_lines(change.files[0], mark))) for mark in "+-")
        for line in added or removed:
            paragraph(line.removeprefix("- "), "green" if added else "red", "  + " if added else "  - ")
