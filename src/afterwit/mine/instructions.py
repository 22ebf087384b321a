"""What the instruction files say of a command or a path: whether they already teach a fix, or teach the mistake."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import PurePath

from afterwit.gate.asset import Asset
from afterwit.gate.formats import markdown
from afterwit.mine.detector import MIN_SESSIONS, Candidate
from afterwit.mine.history import History, Signal
from afterwit.mine.records import Correction, Draft
from afterwit.mine.speech.sentences import Sentence, sentences
from afterwit.text import CODE_SPAN, clip, terms

# Such a line warns against what it names, or tells of the past.
_NO_ORDER = re.compile(
    r"\b(?:not|never|no|don.t|avoid|instead|rather than|fails?|broken|deprecated|used to|formerly|previously|removed"
    r"|legacy|wrong|bad)\b|[❌✗]",
    re.I,
)


def read_by(signals: Iterable[Signal], history: History) -> list[Asset]:
    """The texts that can steer an agent, if the hosts of these sessions load any of them."""
    hosts = {signal.digest.host for signal in signals}
    texts = [asset for asset in history.assets if asset.form not in ("permission", "config")]
    return texts if any(hosts.intersection(asset.hosts) for asset in texts) else []


def unless_said(candidate: Candidate, assets: Iterable[Asset], *words: str) -> Candidate:
    """Without its draft, if a file that is always loaded has a line with all these words."""
    patterns = [re.compile(whole(word).pattern, re.I) for word in words]
    for asset in assets:
        is_near = (
            asset.form in ("rule", "memory")
            and asset.hosts
            and all(word.lower() in asset.text.lower() for word in words)
        )
        lines = enumerate(asset.text.split("\n"), 1) if is_near else ()
        if number := next((at for at, line in lines if all(one.search(line) for one in patterns)), 0):
            candidate.draft, candidate.needs, candidate.covered_by, candidate.covered_at = None, "", asset.path, number
            candidate.reason = f"{PurePath(asset.path).name} already says so, and it was not followed."
            break
    return candidate


def unless_forbidden(candidate: Candidate, assets: Iterable[Asset], words: str) -> Candidate:
    """A lead, if a file that is always loaded bans what the draft asks for."""
    wanted = set(terms(words))
    for asset in assets:
        is_near = asset.form in ("rule", "memory") and asset.hosts and words in asset.text
        for line in filter(whole(words).search, asset.text.split("\n")) if is_near else ():
            if any(bans(sentence, wanted) for sentence in sentences(line.replace("*", "").lstrip("-> "))):
                candidate.fix, candidate.needs = None, "a choice between that line and what works"
                candidate.reason = f"{PurePath(asset.path).name} forbids what worked: “{clip(line.strip(), 100)}”"
                return candidate
    return candidate


def bans(sentence: Sentence, wanted: set[str]) -> bool:
    named = [mention.is_banned for mention in sentence.mentions if mention.term in wanted]
    return bool(named) and all(named)


def corrected(assets: Iterable[Asset], named: str, rewrite: Callable[[str], str]) -> list[Correction]:
    """Every line that orders `named`, with its code put through `rewrite`. Prose stays as it is."""
    found = []
    for asset in assets:
        for line, is_code in _lines(asset.text) if named in asset.text else ():
            if named in line and not _NO_ORDER.search(CODE_SPAN.sub("", line)) and (is_code or _orders(line, named)):
                new = rewrite(line) if is_code else CODE_SPAN.sub(lambda span: f"`{rewrite(span[1])}`", line)
                found += [Correction(asset.path, line, new)] if new != line else []
    return list(dict.fromkeys(found))


def put_right(candidate: Candidate, corrections: list[Correction]) -> None:
    """Make these corrections the whole of the candidate's lesson."""
    candidate.kind, candidate.least, candidate.risk = "stale_instruction", MIN_SESSIONS, 0.05
    candidate.draft = Draft("rule", corrections[0].new.strip().lstrip("-* "), corrections=corrections)
    candidate.reason = "That line sends the agent the wrong way. Correcting it adds nothing to the prompt."


def lines_ordering(assets: Iterable[Asset], words: str) -> list[Correction]:
    """The lines that have this flag or command in something to run, and not in a warning."""
    return corrected(assets, words, replacing(words, ""))


def _orders(line: str, named: str) -> bool:
    """A program's name alone is a mention, as in "we use `pytest`", unless the line says to run it."""
    if not named.isalnum() or f"`{named}`" not in line:
        return True
    return line.rstrip(" .").endswith(f": `{named}`") or any("running" in one.roles for one in sentences(line))


def ordering(assets: Iterable[Asset], word: str) -> Iterator[tuple[Asset, str]]:
    """The lines of prose that name a word by itself, as in "Always prefix commands with `hush`"."""
    for asset in assets:
        for line, is_code in _lines(asset.text) if f"`{word}`" in asset.text else ():
            if f"`{word}`" in line and not is_code and not line.lstrip().startswith(("#", "|")):
                yield asset, line


def whole(word: str) -> re.Pattern[str]:
    """Finds a word, command or path where it is no part of a longer one."""
    return re.compile(rf"(?:(?<=\./)(?<!\w\./)|(?<![\w./-])){re.escape(word)}(?![\w-]|[./:]\w)")


def names_of(corrections: Iterable[Correction]) -> list[str]:
    paths = (PurePath(correction.path) for correction in corrections)
    return list(dict.fromkeys(f"the {path.parent.name} skill" if path.stem == "SKILL" else path.name for path in paths))


@lru_cache(maxsize=256)
def _lines(text: str) -> list[tuple[str, bool]]:
    """Each with whether it stands in a block of code."""
    return [(line.text, line.kind == "code") for line in markdown.read(text)]


def replacing(old: str, new: str) -> Callable[[str], str]:
    return lambda text: whole(old).sub(lambda _: new, text)
