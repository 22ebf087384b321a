"""Adds up the tokens. The totals are the hosts' own counts; each item is estimated from the length of its text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from afterwit.attempt import Attempt
from afterwit.gate.asset import Asset
from afterwit.hosts import display_name
from afterwit.mine.history import History, cost_of
from afterwit.mine.knowledge import programs
from afterwit.mine.records import Digest
from afterwit.session import Tokens
from afterwit.text import tokens_in
from afterwit.usage.loaded import loaded, name_of

Kind = Literal["instructions", "skill_list", "file", "output", "edits", "failure", "subagent"]
MOST_ITEMS = 50
MOST_NAMES = 3  # `gh pr view`; a fourth word is most often what it was run on


class Item(Struct, frozen=True):
    kind: Kind
    what: str
    tokens: int  # counted once, though a host sends them again with each later request, mostly from its cache
    sessions: int
    calls: int = 0
    seconds: float = 0
    estimated: bool = True


class Usage(Struct, frozen=True):
    sessions: int
    counted: int  # the sessions whose host recorded its tokens
    tokens: Tokens  # theirs, with their subagents'
    items: list[Item]  # largest first


def usage(digests: Sequence[Digest], assets: Sequence[Asset], checkouts: Mapping[str, Path]) -> Usage:
    history = History.of(digests)
    items = [*_in_the_prompt(assets, history.digests, checkouts), *of_calls(history.digests)]
    counts = [digest.summary.tokens for digest in digests if digest.summary.tokens != Tokens()]
    return Usage(len(digests), len(counts), sum(counts, Tokens()), _largest(items)[:MOST_ITEMS])


def of_calls(digests: Iterable[Digest]) -> list[Item]:
    """The tokens of the calls, as items, largest first. Each call counts in one item."""
    calls: dict[tuple[Kind, str], list[Attempt]] = defaultdict(list)
    sessions: dict[tuple[Kind, str], set[str]] = defaultdict(set)
    for digest in digests:
        for attempt in digest.attempts:
            calls[name := _item_of(attempt)].append(attempt)
            sessions[name].add(digest.session)
    costs = {name: cost_of(own) for name, own in calls.items()}
    return _largest(Item(*name, one.tokens, len(sessions[name]), one.calls, one.seconds) for name, one in costs.items())


def _item_of(attempt: Attempt) -> tuple[Kind, str]:
    if attempt.thread or attempt.kind == "agent":
        return "subagent", (attempt.agent if attempt.thread else attempt.subject) or "unnamed"
    what = attempt.tool
    if acting := [command for command in attempt.commands if not programs.is_glue(command)]:
        what = " ".join(programs.names(next(filter(programs.does_work, acting), acting[0]))[:MOST_NAMES])
    if attempt.has_failed:
        return "failure", what
    if attempt.kind == "read" and attempt.subject:
        return "file", attempt.subject
    return "edits" if attempt.kind == "edit" else "output", what


def _in_the_prompt(assets: Sequence[Asset], digests: Sequence[Digest], checkouts: Mapping[str, Path]) -> Iterator[Item]:
    listed: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))  # by host, then by session
    for asset, sessions in loaded(assets, digests, checkouts):
        if asset.form == "rule":
            yield Item("instructions", name_of(asset, checkouts), tokens_in(asset.text) * len(sessions), len(sessions))
        for digest in sessions if asset.form != "rule" else ():
            listed[digest.host][digest.session] += tokens_in(f"- {asset.name}: {asset.description}")
    for host, own in listed.items():
        yield Item("skill_list", f"the skills and agents that {display_name(host)} lists", sum(own.values()), len(own))


def _largest(items: Iterable[Item]) -> list[Item]:
    return sorted((item for item in items if item.tokens), key=lambda item: (-item.tokens, item.kind, item.what))
