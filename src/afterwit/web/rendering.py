"""The templates and their filters. Everything is escaped, and only the base install is needed."""

import functools
import hashlib
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote, urlencode

import jinja2

from afterwit.gate.fate import as_asked
from afterwit.impact.actions import name_of
from afterwit.impact.summaries import tries_since
from afterwit.redact import strip_escapes
from afterwit.reflect.report import wording
from afterwit.text import counted
from afterwit.web import charts

FOLDER = Path(__file__).parent
# They reorder or hide text, so that a diff could look unlike what it writes.
_INVISIBLE = re.compile("[\u200b\u202a-\u202e\u2060\u2066-\u2069\U000e0000-\U000e007f]")
_FILE_HEADER = re.compile(r"^--- (.*)\n\+\+\+ (.*)\n(?=[@A-Z])", re.MULTILINE)  # before a hunk, or why none is shown
_LINE_KINDS = {"+": "added", "-": "removed", " ": "kept"}


def render(template: str, /, **values: object) -> str:
    return environment().get_template(template).render(values).encode(errors="replace").decode()


@functools.cache
def environment() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    numbers = (moment, day, in_sentence, number, rounded, counted, percent)
    for function in (*numbers, words, diff_files, spans, visible, mark, as_asked, name_of, tries_since):
        templates.filters[function.__name__] = function
    templates.filters.update(repo_name=wording.repo_name, short_path=wording.short_path)
    templates.globals.update(url=url, zip=zip, wording=wording, chart=charts.chart, shares=charts.shares)
    return templates


def url(*segments: str, **query: object) -> str:
    """An address of the portal. Parameters with no value are left out."""
    given = urlencode({name: value for name, value in query.items() if value})
    return "/" + "/".join(quote(segment, safe="") for segment in segments) + (f"?{given}" if given else "")


def moment(time: str | float) -> datetime:
    """In this machine's time zone."""
    return (datetime.fromisoformat(time) if isinstance(time, str) else datetime.fromtimestamp(time, UTC)).astimezone()


def day(time: str | float) -> str:
    date, today = moment(time).date(), datetime.now().astimezone().date()
    return {today: "Today", today - timedelta(days=1): "Yesterday"}.get(date, f"{date.day} {date:%b %Y}")


def in_sentence(time: str | float) -> str:
    """As in "today", or "17 Dec 2026"."""
    return name.lower() if (name := day(time)).isalpha() else name


def number(value: float) -> str:
    return f"{value:,.0f}"


def rounded(value: int) -> str:
    """As in 12.3M, where nine digits would not be read."""
    return f"{value / 1e9:.2f}B" if value >= 1e9 else f"{value / 1e6:.1f}M" if value >= 1e6 else number(value)


def percent(share: float) -> str:
    return f"{share:.0%}"


def words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def mark(value: object) -> str:
    """An element's id, for something that has none of its own."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


def visible(text: str) -> str:
    return _INVISIBLE.sub(lambda found: f"<U+{ord(found[0]):04X}>", strip_escapes(text))


def spans(text: str) -> list[tuple[bool, str]]:
    """The text in pieces, each with whether it stood between backticks."""
    pieces = re.split(r"`([^`\n]+)`", visible(text))
    return [(index % 2 == 1, piece) for index, piece in enumerate(pieces) if piece]


def diff_files(diff: str) -> list[tuple[list[str], list[tuple[str, str]]]]:
    """The files of a unified diff, and their lines, each with its kind. Files that change alike are shown once."""
    pieces = _FILE_HEADER.split(visible(diff))[1:]
    paths: dict[str, list[str]] = {}
    for old, new, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        paths.setdefault(body, []).append(wording.short_path(old if new == "/dev/null" else new))
    return [(names, _diff_lines(body)) for body, names in paths.items()]


def _diff_lines(body: str) -> list[tuple[str, str]]:
    lines = body.removesuffix("\n").split("\n")
    return [(_LINE_KINDS.get(line[:1], "remark"), line) for line in lines if not line.startswith("@@ -0,0 ")]
