"""The words that are searched for, and whether a text holds them."""

import re
from collections.abc import Iterator
from functools import partial

from afterwit.text import fold, pieces, stem

WHOLE_WORD = 3  # letters; a word as short as `ci` or `git` starts too many others
ENDING = 2  # letters that may differ in a language whose stems are not known
BETWEEN = 10  # characters, or two small words
_Y_OR_IE = re.compile(r"([a-z]+[^\Waeiou])(?:y|ie[sd])", re.A)  # `reply` finds `replies`, and not `replace`


class Query:
    """Words to find, in any order and inflection: `default exports` finds "Never use a default export".

    Unless `whole`, a word is also found at the start of another, as `fold` is in `folder`.
    """

    def __init__(self, words: str, *, whole: bool = False) -> None:
        self.phrase = " ".join(fold(words).split())
        parts = dict.fromkeys(_parts(self.phrase) or [(self.phrase, re.escape(self.phrase), "")])
        self._starts = sorted((start for start, *_ in parts), key=len, reverse=True)
        self._patterns = [(re.compile(pattern), word * whole) for _, pattern, word in parts]

    def is_in(self, text: str) -> bool:
        folded = fold(text)
        for start in self._starts:  # much quicker than the patterns, and it turns nearly every text away
            if start not in folded:
                return False
        return all(any(places) for places in self._places(folded))

    def is_close_in(self, sentence: str) -> bool:
        """Whether its words stand together, as `test first` does in "write the tests first"."""
        first, *others = map(list, self._places(fold(sentence)))
        reach = len(self.phrase) + BETWEEN
        return any(all(any(abs(one.start() - at.start()) <= reach for one in own) for own in others) for at in first)

    def _places(self, folded: str) -> Iterator[Iterator[re.Match[str]]]:
        for pattern, word in self._patterns:
            yield filter(partial(_is_a_form_of, word), pattern.finditer(folded))

    def is_spelt_in(self, text: str) -> bool:
        return self.phrase in " ".join(fold(text).split())

    def excerpt(self, text: str, length: int) -> str:
        """The text on one line, cut to `length` round the phrase or else its longest word."""
        text = " ".join(text.split())
        if len(text) <= length:
            return text
        folded = fold(text)
        at = max(0, folded.find(self.phrase if self.phrase in folded else self._starts[0])) * len(text) // len(folded)
        start = max(0, min(at - length // 3, len(text) - length))
        start = text.find(" ", start, at) + 1 or start if start else 0
        return f"{'…' * bool(start)}{text[start : start + length]}{'…' * (start + length < len(text))}"


def _is_a_form_of(word: str, found: re.Match[str]) -> bool:
    """It has the word's stem or, as in a language whose stems are not known, a long word has a short ending."""
    is_inflected = len(word) > WHOLE_WORD + 1 and len(found[0]) <= len(word) + ENDING
    return not word or is_inflected or stem(found[0]) == stem(word)


def _parts(phrase: str) -> list[tuple[str, str, str]]:
    """For each word: the letters that all its forms start with, a pattern, and the word if that finds others too."""
    found: list[tuple[str, str, str]] = []
    end = -1
    for piece in pieces(phrase):
        word = piece[0]
        if piece[1]:  # where words have no spaces, a run of characters is looked for as it stands
            run = found.pop()[0] + word if piece.start() == end else word
            found.append((run, run, ""))
            end = piece.end()
            continue
        if changing := _Y_OR_IE.fullmatch(word):
            found.append((changing[1], rf"(?<![a-z]){changing[1]}(?:y|ie)", ""))
            continue
        start = stem(word) if word.isascii() else word[: max(WHOLE_WORD + 1, len(word) - ENDING)]
        while not word.startswith(start):
            start = start[:-1]
        start = start or word
        inflected = rf"(?<![a-z]){start}(?:{start[-1]}?(?:e?[sd]?|ing))(?![a-z])"
        if len(start) <= WHOLE_WORD and word.isascii() and not re.fullmatch(inflected, word):
            start = word  # its stem is another word: `harness` is no form of `har`
        if len(start) <= WHOLE_WORD and word.isascii():
            found.append((start, inflected, ""))
        else:
            found.append((start, rf"(?<![a-z]){start}[a-z]*", word * word.isascii()))
    return found
