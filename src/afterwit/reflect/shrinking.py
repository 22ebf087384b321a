"""Findings of the kind `prompt_cost`: what can leave the instruction files that every session loads."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from afterwit.errors import AfterwitError, RefusedError, UsageError
from afterwit.gate import edits, proposals
from afterwit.gate.asset import Asset, Form
from afterwit.gate.changes import Bounds, Proposal
from afterwit.gate.formats import generated
from afterwit.gate.formats.markdown import ITEM
from afterwit.gate.steps import Replace, Write
from afterwit.hosts import PROGRAMS
from afterwit.hosts.documents import file_text
from afterwit.hosts.layout import Text, layout
from afterwit.mine.history import History, grouped
from afterwit.mine.judging import finding_id, versioned
from afterwit.mine.records import Cost, Digest, Draft, Finding, Scores
from afterwit.reflect.drafts import lines
from afterwit.reflect.placement import native
from afterwit.reflect.placement.sites import Site
from afterwit.reflect.report import Reported
from afterwit.text import clip, code, counted, fingerprint, listing, slug, tokens_in
from afterwit.usage import moving, waste
from afterwit.usage.loaded import Loaded, loaded, name_of
from afterwit.usage.sections import Passage, passages_of, sections_of

LARGE = 8_000  # tokens; such a file costs more than all its project's lessons could save, and is worth a mention
MOST_MOVES = 2  # of one file at a time, so that each can be judged
CONFIDENCE = 0.7  # the cost is certain, and the need is inferred from the past


class Shrinking(NamedTuple):
    finding: Finding
    proposal: Proposal | None


def shrinkings(assets: Sequence[Asset], digests: Sequence[Digest], checkouts: Mapping[str, Path]) -> list[Shrinking]:
    """What can leave the checkouts' instruction files. Those that save the most come first."""
    files = [
        file
        for file in loaded([one for one in assets if one.form == "rule" and one.level == "project"], digests, checkouts)
        if file.asset.project in checkouts and checkouts[file.asset.project] in Path(file.asset.path).parents
    ]
    found: list[Shrinking] = []
    for project, own in grouped(files, lambda file: file.asset.project).items():
        twice = list(waste.duplicates([file for file in own if ".local." not in Path(file.asset.path).name]))
        for file in own:
            found += _File(file, checkouts[project], name_of(file.asset, checkouts)).shrinkings(twice)
    return sorted(found, key=lambda one: -one.finding.cost.tokens)


def chosen_move(
    own: Reported, place: str, skill: Draft, history: History, checkouts: Mapping[str, Path], folder: Path
) -> tuple[Finding, Proposal]:
    """An agent's draft: the lines at `place` move to the skill, whose description says when to use it."""
    if not (place and skill.description):
        raise UsageError(
            f"{own.id} is about what the instructions cost. Name the lines that can move to a skill "
            "(`--replaces FILE:FIRST-LAST`), and say in the text when that skill is needed."
        )
    asset, _, first, last = lines.span(place, folder, history.assets)
    file = next(loaded([asset], history.digests, checkouts), None)
    if not (file and asset.form == "rule" and asset.project in checkouts):
        raise RefusedError(f"{place} is in no instruction file that this project's sessions load.")
    chosen = _File(file, checkouts[asset.project], name_of(asset, checkouts))
    finding, proposal = chosen.chosen(own, first, last, skill)
    assert proposal
    return finding, proposal


class _File:
    def __init__(self, file: Loaded, checkout: Path, name: str) -> None:
        self._file, self._checkout, self._name = file, checkout, name
        self._path, self._history = Path(file.asset.path), History.of(file.sessions)
        self._hosts = sorted({digest.host for digest in file.sessions})
        self._lines = file.asset.text.split("\n")

    def shrinkings(self, twice: list[waste.Waste]) -> Iterator[Shrinking]:
        text, found = self._file.asset.text, list[Shrinking]()
        if self._is_editable():
            moves = sorted(moving.moves(str(self._path), text, self._history), key=lambda move: -move.tokens)
            moved = {passage.start for move in moves[:MOST_MOVES] for passage in move.section.passages}
            gone = [one for one in twice if one.file is self._file]
            gone += waste.dead_references(self._file, self._checkout, self._history)
            for move in moves[:MOST_MOVES]:
                with suppress(AfterwitError):  # it has no place, or the gate would refuse it
                    found.append(self._moved(move))
            with suppress(AfterwitError):
                found += self._removed([one for one in gone if one.passage.start not in moved])
        yield from found
        if tokens_in(text) - sum(one.finding.cost.tokens // one.finding.sessions for one in found) >= LARGE:
            yield self._large()

    def _moved(self, move: moving.Move) -> Shrinking:
        title = f"“{clip(move.section.title, 60)}” in {self._name} is loaded every time, and seldom needed"
        reason = (
            f"It costs about {move.tokens:,} tokens in each session, and {move.needed} of "
            f"{counted(len(self._history.digests), 'session')} came near its subject. {_what_stays(move)}"
        )
        when = f"working in {move.folder}/" if move.folder else f"a task concerns: {clip(move.section.title, 100)}"
        finding = self._finding(f"move {move.section.title}", title, reason, move.tokens)
        return self._moving(finding, move, Draft("skill", "", description=f"Use when {when.replace('`', '')}."))

    def chosen(self, own: Reported, first: int, last: int, skill: Draft) -> Shrinking:
        if not self._is_editable():
            raise RefusedError(f"{self._name} is generated or holds a secret, so no part of it can move word for word.")
        move = moving.chosen(str(self._path), self._file.asset.text, first, last)
        reason = f"That saves about {move.tokens:,} tokens in each session. {_what_stays(move)}"
        finding = replace(self._finding("", own.title, reason, move.tokens), id=own.id, key=own.key)
        return self._moving(finding, move, skill)

    def _is_editable(self) -> bool:
        """Whether the file is the person's and has no secret. A redacted text cannot move word for word."""
        text = self._file.asset.text
        return text == file_text(self._path) and not generated.is_whole(self._path, text)

    def _moving(self, finding: Finding, move: moving.Move, skill: Draft) -> Shrinking:
        head, passages = move.section
        start, end = passages[0].start, passages[-1].end
        kept = {number for passage in move.kept for number in range(passage.start, passage.end)}
        body = "\n".join([head.text, "", *(self._lines[at] for at in range(start, end) if at not in kept), ""])
        form, files = self._homes(move, replace(skill, text=body))
        if taken := next((file.path for file in files if file.path.exists() or body.rstrip() not in file.text), None):
            raise RefusedError(f"{taken} cannot take that text: it exists, or would not hold it word for word.")
        places = listing(code(file.path.relative_to(self._checkout).as_posix()) for file in files)
        when = f"you work in {code(move.folder + '/')}" if move.folder else "a task needs it"
        is_whole = not (kept or move.copied) and not "".join(self._lines[head.end : start]).strip()
        pointer = f"{'This is' if is_whole else 'More is'} in {places}. Read it when {when}."
        # In the place of what moves, the pointer comes between no lead-in and its list.
        in_place = next(one for one in passages if one.start not in kept)._replace(lines=[pointer])
        staying = _joined(sorted([in_place, *move.kept, *move.copied], key=lambda one: one.start))
        step = Replace(*lines.unique(self._lines, start, end, staying.split("\n")))
        return self._proposed(finding, form, pointer, [step], files)

    def _homes(self, move: moving.Move, skill: Draft) -> tuple[Form, list[Text]]:
        """The files that take the text: a rule for its folder if every host in use has such rules, else a skill."""
        title = move.section.title
        name = slug(move.folder.rpartition("/")[2] or title).lstrip("0123456789-") or f"part-{fingerprint(title)[:4]}"
        skill = replace(skill, name=skill.name or name)
        if move.folder and all(PROGRAMS[host].layout.has_path_rules for host in self._hosts):
            layouts = (layout(host, self._checkout) for host in self._hosts)
            rules = (one.path_rule(skill.name, f"{move.folder}/**", skill.text) for one in layouts)
            return "rule", [rule for rule in rules if rule]
        choices = native.skill(skill, self._hosts, Site(self._checkout, self._hosts))
        return "skill", [part for choice in choices for part in choice.parts if isinstance(part, Text)]

    def _removed(self, gone: list[waste.Waste]) -> Iterator[Shrinking]:
        if not gone:
            return
        left, steps = list(self._lines), []
        for passage in sorted({one.passage.start: one.passage for one in gone}.values(), reverse=True):
            is_apart = not any(left[passage.start - 1 : passage.start] + left[passage.end : passage.end + 1])
            start = passage.start - (is_apart and passage.start > 0)
            steps.append(Replace(*lines.unique(left, start, passage.end, [])))
            del left[start : passage.end]
        holders = sorted({Path(one.other).name for one in gone if Path(one.other).is_absolute()})
        holders = ["it" if name == self._path.name else name for name in holders]
        missing = sorted({code(one.other) for one in gone if not Path(one.other).is_absolute()})
        what = [f"repeats what {listing(holders)} already says"] * bool(holders)
        what += [f"points to {listing(missing)}, which is not in the checkout"] * bool(missing)
        tokens = sum(tokens_in(one.passage.text) for one in gone)
        reason = f"That costs about {tokens:,} tokens in each session, and tells the agent nothing."
        key = f"remove {fingerprint(' '.join(one.passage.text for one in gone))}"
        yield self._proposed(self._finding(key, f"{self._name} {listing(what)}", reason, tokens), "rule", "", steps, [])

    def _large(self) -> Shrinking:
        tokens, passages = tokens_in(self._file.asset.text), passages_of(self._file.asset.text)
        sections = [one for one in sections_of(passages) if one.passages and one.head is not passages[0]]
        parts = [
            f"“{clip(one.title, 50)}” ({tokens_in(one.text):,}, lines {one.head.end}-{one.passages[-1].end})"
            for one in sorted(sections, key=lambda one: -len(one.text))[:2]
        ]
        reason = f"Its largest sections: {listing(parts)}. " * bool(parts) + "History does not show which can go."
        title = f"{self._name} costs about {tokens:,} tokens in every session"
        return Shrinking(
            self._finding(
                "large",
                title,
                reason,
                tokens,
                "a choice of lines to move to a skill",
            ),
            None,
        )

    def _finding(self, key: str, title: str, reason: str, tokens: int, needs: str = "") -> Finding:
        project, sessions = self._file.asset.project, len(self._history.digests)
        key = f"prompt cost {self._path.relative_to(self._checkout).as_posix()} {key}"
        return Finding(
            id=finding_id(key, project),
            kind="prompt_cost",
            title=title,
            signature=f"{self._name}: about {tokens:,} tokens a session",
            key=versioned(key),
            verdict="needs_evidence" if needs else "recommend",
            reason=reason,
            sessions=sessions,
            chances=sessions,
            occurrences=sessions,
            scope="project",
            projects=[project],
            hosts=self._hosts,
            confidence=CONFIDENCE,
            impact="high" if tokens >= LARGE else "medium" if tokens >= moving.LONG else "low",
            scores=Scores(frequency=1, cost=round(min(1, tokens / LARGE), 2), risk=0.1, stability=1, coverage=0),
            cost=Cost(tokens=tokens * sessions),
            evidence=[],
            needs=needs,
        )

    def _proposed(self, finding: Finding, form: Form, text: str, steps: list[Replace], files: list[Text]) -> Shrinking:
        bounds = Bounds(root=str(self._checkout))
        created = [edits.plan(file.path, Write(file.text), bounds=bounds) for file in files]
        proposal = Proposal(
            form=form,
            title=finding.title,
            text=text,
            reason=finding.reason,
            topic=finding.id,
            edits=(edits.plan(self._path, *steps, bounds=bounds), *created),
            hosts=tuple(self._hosts),
            findings=(finding.id,),
            project=self._file.asset.project,
        )
        return Shrinking(finding, proposals.identified(proposal))


def _what_stays(move: moving.Move) -> str:
    starts = clip(", ".join(map(str, sorted({one.start + 1 for one in (*move.kept, *move.copied)}))), 60)
    stays = f" What reads like a ban or safety rule stays, as at line {starts}." * bool(starts)
    return f"It moves word for word.{stays} Check that no rule which every session needs moves with it."


def _joined(passages: list[Passage]) -> str:
    """The passages as one text, in which items stay one list and paragraphs stay apart."""
    text = passages[0].text
    for before, one in pairwise(passages):
        text += ("\n" if ITEM.match(before.text) and ITEM.match(one.text) else "\n\n") + one.text
    return text
