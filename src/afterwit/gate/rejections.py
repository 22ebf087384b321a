"""Keeps an agent from proposing again what a person has rejected, by whatever route and in whatever form."""

from pathlib import PurePath

from afterwit.errors import RefusedError
from afterwit.gate import proposals
from afterwit.gate.changes import Proposal
from afterwit.gate.formats import skillfile
from afterwit.store import Store
from afterwit.text import fold, pieces

_EMPHASIS = ("always", "please")
_ADDITIONS = ("apply", "add", "create")  # any other action rewrites one passage, and is known by its topic


def check(store: Store, proposal: Proposal) -> None:
    for rejected in proposals.rejected(store):
        if rejected.id == proposal.id or _repeats(proposal, rejected):
            raise RefusedError(f"The user has rejected this as {rejected.id}. Do not propose it again.")


def _repeats(new: Proposal, old: Proposal) -> bool:
    if not _said(new) or _said(new) != _said(old):
        return False
    if new.action in _ADDITIONS or old.action in _ADDITIONS:
        return not _are_for_others(new, old)
    return new.topic == old.topic


def _said(proposal: Proposal) -> str:
    """Its text without case, spacing, punctuation, markup, emphasis, or the name and description of a skill."""
    words = (piece[0] for piece in pieces(fold(skillfile.split(proposal.text)[1])))
    return "".join(word for word in words if word not in _EMPHASIS)


def _are_for_others(one: Proposal, other: Proposal) -> bool:
    """Whether the two proposals are for different projects, agents or people."""
    names = [PurePath(each.target).name for each in (one, other)]
    is_one_scope = one.form == other.form == "memory" and len({name.partition("-")[0] for name in names}) == 1
    if one.agent and other.agent and one.agent != other.agent:
        return True
    return (
        names[0] != names[1] if is_one_scope else bool(one.project and other.project and one.project != other.project)
    )
