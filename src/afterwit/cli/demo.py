"""`afterwit demo`: found, applied, measured and retired, on sample sessions."""

import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from afterwit.cli.paragraphs import paragraph, width
from afterwit.cli.terminal import say
from afterwit.errors import RefusedError

if TYPE_CHECKING:
    from afterwit.demo.story import Visit


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this new folder and leave it, to look around")


def run(args: argparse.Namespace) -> int:
    from tempfile import TemporaryDirectory

    from afterwit.demo import story

    if args.keep:
        folder = _emptied(args.keep.expanduser().resolve())
        _tell(folder)
        setting = " ".join(f"{name}={shlex.quote(value)}" for name, value in story.variables(folder).items())
        say(f"\nThe demo is kept in {folder}. To open the portal on it (or `impact`, `log`, `backtest`):")
        say(f"  {setting} afterwit serve")
    else:
        with TemporaryDirectory(prefix="afterwit-demo-", ignore_cleanup_errors=True) as scratch:
            _tell(Path(scratch).resolve())
        say("\nThe scratch folder is gone. `afterwit demo --keep DIR` keeps one, to open the portal on.")
    paragraph("Next: `afterwit reflect` in one of your repositories, or `afterwit reflect --sessions` for all of them.")
    return 0


def _emptied(folder: Path) -> Path:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise RefusedError(f"{folder} is not an empty folder. Name a new one: the demo overwrites nothing.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _tell(folder: Path) -> None:
    from afterwit.cli.effects import show_effect, show_totals
    from afterwit.cli.outline import print_outline
    from afterwit.demo import story
    from afterwit.reflect.outline import of_report

    paragraph(
        "The sessions and repositories here are invented. All else is the real pipeline, in a scratch folder.", "dim"
    )
    with story.inside(folder):
        visits = story.play()
        first = next(visits)
        _chapter(f"1. Found. After {first.day} days of work", "afterwit reflect --sessions")
        print_outline(of_report(first.report))
        _chapter("2. Applied", "afterwit apply")
        _show_changes(first)
        second = next(visits)
        _chapter(f"3. Measured. {second.day - first.day} days later", "afterwit impact")
        show_totals(second.impact)
        for verdict in ("working", "no_effect", "too_early"):
            if effects := [effect for effect in second.impact.lessons if effect.verdict == verdict]:
                say()
                show_effect(max(effects, key=lambda effect: effect.before.rate * effect.after.sessions))
        _chapter("4. A second chance for what did nothing", "afterwit reflect --sessions && afterwit apply")
        _show_upkeep(second)
        last = next(visits)
        _chapter(f"5. Retired. {last.day - second.day} days later", "afterwit reflect --sessions && afterwit apply")
        _show_upkeep(last)
        say()
        show_totals(last.afterwards)
        visits.close()


def _chapter(title: str, command: str) -> None:
    say(f"\n{f'── {title} ':─<{width()}}", "cyan")
    say(f"$ {command}\n", "dim")


def _show_changes(visit: "Visit") -> None:
    from afterwit.reflect.wording import short_path

    for change in visit.changes:
        say(f"Wrote a {change.form} to {short_path(change.path)} ({change.id})")
    say("Each change is journalled, and `afterwit undo` takes it back.", "dim")


def _show_upkeep(visit: "Visit") -> None:
    from afterwit.reflect.wording import short_path
    from afterwit.upkeep.impact.standing import diff_lines

    for change in visit.changes:
        paragraph(change.title, "bold")
        paragraph(change.reason, lead="  ")
        say(f"  {short_path(change.path)}", "dim")
        for line in filter(None, diff_lines(change.files[0], "-")):
            paragraph(line.removeprefix("- "), "red", "  - ")
        for line in filter(None, diff_lines(change.files[0], "+")):
            paragraph(line.removeprefix("- "), "green", "  + ")
