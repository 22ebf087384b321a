"""Finds the text that another tool will write anew: a whole file, or a block between its markers."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from afterwit.gate.formats.markdown import without_code
from afterwit.gate.formats.text import runs

HEAD_LINES, TAIL_LINES = 8, 3  # with words in them: where a tool signs a whole file
NO_END = 2**31  # where a region stops that is never closed
WHOLE = range(NO_END)
MAX_BETWEEN = 500  # comments and headings within one block
# These tools compile a folder of rules into the instruction files beside it, and may leave no mark there.
SOURCE_FOLDERS = (".ruler", ".rulesync/rules")

_HTML_COMMENT = re.compile(
    r"<!--((?:(?!<!--|-->).)*+)-->|^\[(?://|comment)\]: *(?:#|<>) *([^\n]+)", re.DOTALL | re.MULTILINE
)
_LINE_COMMENT = re.compile(r"^[ \t]*(?:#|//)(.*)", re.MULTILINE)
_TAG = re.compile(r"^<(/?[A-Za-z]++[-_][\w-]++)[^<>\n]*>[ \t]*$", re.MULTILINE)  # HTML's own tags have one word
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_]+")
_OPENS, _CLOSES = {"begin", "begins", "start", "starts"}, {"end", "ends", "endregion"}
_SURELY_OPENS = re.compile(r"(?<![A-Za-z])(?:BEGIN|START)(?![A-Za-z])|[:_-](?:begin|start)$|^(?:begin|start):|>>>")
_SURELY_CLOSES = re.compile(r"(?<![A-Za-z])END(?![A-Za-z])|[:_-]end$|^end:|<<<")
_FOR_PEOPLE = {"manual", "ignore"}  # as in `MANUAL ADDITIONS END` and `prettier-ignore-end`

_MADE = r"(?:auto(?:matically)?[- ]?)?(?:generated|managed|synced|compiled)"
_ABROAD = r"自[动動]生成|자동 생성|automatisch (?:generiert|erzeugt)|généré automatiquement|generado automáticamente"
_IN_COMMENT = (
    rf"(?i)^\W*(?:\w+ ){{0,2}}{_MADE}(?: (?:by|from|with|via|on|file)\b|[^\w ]| \W| *$)|^\W*source: *\S+\.md\s*$"
    rf"|\b(?:is|are|was|be|gets?) (?:{_MADE}|overwritten|regenerated)\b|\b(?:do not|don.t) (?:edit|modify)\b|{_ABROAD}"
)
# In prose it must be about this file: "`src/api` is generated, so do not edit it" is a rule like any other.
_IN_PROSE = (
    rf"(?i)^[^\w`-]*(?:(?:warning|note|important|notice)\W+)?(?:{_MADE}(?: by| from| file\b|\W*:| ?[-—–.])"
    r"|do not edit(?: this| manually| directly| by hand|[*_ ]*(?:[-—–.!]|$)))"
    rf"|\bthis (?:file|document) (?:is|was|will be|gets) (?:\w+ )?(?:{_MADE}|overwritten|regenerated)\b"
    rf"|\b(?:do not|don.t|never) (?:hand-)?(?:edit|modify) this (?:file|document)\b"
    rf"|^\W*(?:本|此|この)(?:文件|ファイル).{{0,30}}(?:{_ABROAD})"
)


class _Marker(NamedTuple):
    first: int  # its lines
    last: int
    said: str
    words: frozenset[str]
    is_comment: bool  # a heading or a tag can mark a block, and is no notice

    @property
    def opens(self) -> bool:
        return bool(self.words & _OPENS) or ">>>" in self.said

    @property
    def closes(self) -> bool:
        is_named = self.words & _CLOSES and not self.words & _OPENS
        return bool(is_named) or self.said.startswith("/") or "<<<" in self.said


def regions(text: str, name: str) -> list[range]:
    """The ranges of lines, counted from 0, that another tool will overwrite."""
    is_markdown = not name.endswith((".toml", ".json", ".jsonc", ".rules"))
    lines = without_code(text) if is_markdown else text.split("\n")
    markers = sorted(_markers("\n".join(lines), is_markdown))
    found = list(_blocks(markers))
    inside = {at for block in found for at in block[: len(lines)]}
    outside = [at for at, line in enumerate(lines) if line.strip() and at not in inside]
    edges = {*outside[:HEAD_LINES], *outside[-TAIL_LINES:]}
    comments = (one for one in markers if one.is_comment and one.first not in inside)
    notices = [one for one in comments if re.search(_IN_COMMENT, one.said)]
    for notice in notices:
        if any(block.start == notice.last + 1 for block in found):
            continue  # it speaks of that block
        is_for_the_rest = "below" in notice.said.lower() or not (is_markdown or notice.first == outside[0])
        found.append(range(notice.first if is_for_the_rest or notice.first not in edges else 0, NO_END))
    if is_markdown and any(re.search(_IN_PROSE, lines[at]) for at in edges - {notice.first for notice in notices}):
        found.append(WHOLE)
    return found


def is_whole(path: Path, text: str) -> bool:
    """Whether another tool writes all of this instruction file, which need not exist yet."""
    is_compiled = path.stem.isupper() and any((path.parent / folder).is_dir() for folder in SOURCE_FOLDERS)
    return is_compiled or WHOLE in regions(text, path.name)


def wiped_by(old: str, new: str, name: str) -> range | None:
    """The region that the edit reaches into, if another tool will write that anew."""
    before, after = (side.removesuffix("\n").split("\n") for side in (old, new))
    changed = [(i, j) for same, i, j, _, _ in runs(before, after) if not same]
    reached = (
        one for one in regions(old, name) for i, j in changed if one == WHOLE or (i < one.stop and j > one.start)
    )
    return next(reached, None)


def _markers(text: str, is_markdown: bool) -> Iterator[_Marker]:
    comments = _HTML_COMMENT if is_markdown else _LINE_COMMENT
    for pattern in (comments, _TAG, _LINE_COMMENT) if is_markdown else (comments,):
        line = at = 0
        for match in pattern.finditer(text):
            line, at = line + text.count("\n", at, match.start()), match.start()
            said = " ".join(match[match.lastindex or 0].split())
            if (
                is_markdown
                and pattern is _LINE_COMMENT
                and not (_SURELY_OPENS.search(said) or _SURELY_CLOSES.search(said))
            ):
                continue  # a heading, such as `## Session starts`
            words = frozenset(word.lower() for word in _WORD.findall(said))
            yield _Marker(line, line + match[0].count("\n"), said, words, pattern is comments)


def _blocks(markers: list[_Marker]) -> Iterator[range]:
    waiting: list[_Marker] = []
    for marker in markers:
        earlier = sorted(waiting[: -MAX_BETWEEN - 1 : -1], key=lambda one: not one.opens) if marker.closes else ()
        if opener := next((one for one in earlier if _pair(one, marker)), None):
            while waiting and waiting[-1].first >= opener.first:
                waiting.pop()
            if not marker.words & _FOR_PEOPLE:
                yield range(opener.first, marker.last + 1)
        elif not marker.closes:
            waiting.append(marker)
    for marker in waiting:
        if marker.is_comment and _SURELY_OPENS.search(marker.said) and not marker.words & _FOR_PEOPLE:
            yield range(marker.first, NO_END)


def _pair(opener: _Marker, closer: _Marker) -> bool:
    """`x:start v2` goes with `x:end`, `BEGIN` with `END`, and `x` with `/x`."""
    first, last = opener.words - _OPENS, closer.words - _CLOSES - {"of"}
    if opener.opens:
        return last <= first or (opener.is_comment and (not first or not first.isdisjoint(last)))
    return bool(last) and last <= first and (opener.is_comment or closer.said.startswith("/"))
