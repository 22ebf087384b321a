"""The words that the person often says, by which a reader can choose what to search for next."""

from collections import defaultdict
from collections.abc import Iterable

from afterwit.mine.history import History, Signal
from afterwit.mine.speech.sentences import Sentence, typed
from afterwit.text import commonest, fold, pieces, stem, terms

LEAST = 3  # sessions
MOST_WORDS = 40
SHORT = 8  # words of a subject; a longer sentence is about its task
MOST_REMARKS = 3_000  # the latest


def often_said(history: History) -> list[str]:
    """The words of the person's short sentences. A wish that is worded anew each time still keeps one of them."""
    remarks = [Signal(digest, remark, remark.text) for digest in history.digests for remark in digest.remarks]
    said = ((signal, one) for signal in remarks[-MOST_REMARKS:] for one in typed(signal.quote))
    return list(vocabulary(((signal, one) for signal, one in said if len(one.mentions) <= SHORT), ""))


def vocabulary(said: Iterable[tuple[Signal, Sentence]], without: str) -> dict[str, int]:
    """Each word of these sentences, in its usual form, with its sessions. A path's parts are left out."""
    sessions: dict[str, set[str]] = defaultdict(set)
    spellings: dict[str, list[str]] = defaultdict(list)
    known = set(terms(without))
    for signal, sentence in said:
        prose = " ".join(word for word in fold(sentence.text).split() if not (word.isascii() and "/" in word))
        spelt = {stem(piece[0]): piece[0] for piece in pieces(prose)}
        for root, term, _ in sentence.mentions:
            if len(term) > 1 and term not in known and (term in spelt or not term.isascii()):
                sessions[root].add(signal.digest.origin)
                spellings[root].append(spelt.get(term, term))
    common = sorted((root for root in sessions if len(sessions[root]) >= LEAST), key=lambda root: -len(sessions[root]))
    return {commonest(spellings[root]): len(sessions[root]) for root in common[:MOST_WORDS]}
