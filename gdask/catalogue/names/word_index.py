"""Finds shelfmarks by some of their words and numbers, such as "Bodleian", "389" or "76.662"."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, takewhile

import numpy as np

from gdask.catalogue.spans import Span, span_of

# Fewer letters are no abbreviation of a word, but a word of their own: the "NS" of "T-S NS".
SHORTEST_START = 3
# What people add to a shelfmark, or leave out of it, at will.
FILLERS = frozenset({"ms", "mss", "fol", "fols", "folio", "no", "box", "vol", "library", "collection", "the"})
# What the usual first letters of the Genizah's shelfmarks stand for.
SPELLED_OUT = {
    "aiu": "alliance israelite universelle",
    "bl": "british",
    "bodl": "oxford",
    "cul": "cambridge university",
    "ena": "elkan nathan adler jts",
    "jrl": "john rylands manchester",
    "lg": "lewis gibson",
    "ts": "taylor schechter cambridge",
    "yevr": "firkovich",
}
# A hyphen between two numbers makes no range where hyphens part all of them, as in "MS-12-30".
_RANGE = re.compile(r"(?<![\d-])(\d+)[^\W\d_]?\s*[-‐-―]\s*(\d+)(?![\d-])")


class WordIndex:
    """An inverted index of shelfmarks, which it knows by their positions in the list that it was given."""

    def __init__(self, shelfmarks: Sequence[str], words: Iterable[list[str]]) -> None:
        # Most shelfmarks differ only in their numbers, so each sequence of other words is indexed once.
        wordings: dict[tuple[str, ...], int] = {}
        wording_of, spans, counts = [], [], []
        for shelfmark, its_words in zip(shelfmarks, words, strict=True):
            letters = tuple(word for word in its_words if not word.isdecimal())
            wording_of.append(wordings.setdefault(letters, len(wordings)))
            numbers = _spans(shelfmark, its_words)
            spans += numbers
            counts.append(len(numbers))
        self._wording_of, self._wordings = np.array(wording_of, int), len(wordings)
        self._lows, self._highs = np.reshape(spans, (-1, 2)).T.copy()
        self._owners = np.repeat(np.arange(len(counts)), counts)
        self._holding: dict[str, list[int]] = defaultdict(list)
        for letters, number in wordings.items():
            starts = list(accumulate(letters[:3]))  # "T-S NS" is typed as "ts ns" and as "tsns".
            for word in {*letters, *starts, *" ".join(SPELLED_OUT.get(each, "") for each in starts).split()}:
                self._holding[word].append(number)
        self._vocabulary = sorted(self._holding)

    def search(self, typed: str, words: list[str]) -> np.ndarray:
        """The shelfmarks that hold all of `words`, which are those of `typed`, with the numbers in a row.

        A number is also found within a range, and a typed range finds each of its numbers.
        """
        words = [word for word in words if word not in FILLERS] or words
        found = np.full(len(self._wording_of), bool(words))
        for word in {word for word in words if not word.isdecimal()}:
            wordings = np.zeros(self._wordings, bool)
            for each in self._alike(word):
                wordings[self._holding[each]] = True
            found &= wordings[self._wording_of]
        if spans := _spans(typed, words):
            found &= self._with_numbers(spans)
        return np.flatnonzero(found)

    def _alike(self, word: str) -> Iterator[str]:
        """The indexed words that are this word, its abbreviation, or what it abbreviates."""
        starts = {word, *(word[:length] for length in range(SHORTEST_START, len(word)))}
        yield from starts & self._holding.keys()
        if len(word) >= SHORTEST_START:
            later = self._vocabulary[bisect_left(self._vocabulary, word) :]
            yield from takewhile(lambda each: each.startswith(word), later)

    def _with_numbers(self, spans: list[Span]) -> np.ndarray:
        (low, high), *further = spans
        places = np.flatnonzero((self._lows <= high) & (self._highs >= low))
        for low, high in further:
            places = places[places + 1 < len(self._owners)] + 1
            is_next = self._owners[places] == self._owners[places - 1]
            places = places[is_next & (self._lows[places] <= high) & (self._highs[places] >= low)]
        found = np.zeros(len(self._wording_of), bool)
        found[self._owners[places]] = True
        return found


def is_alike(typed: str, word: str) -> bool:
    """Whether two words are the same, or one abbreviates the other."""
    short, long = sorted((typed, word), key=len)
    return short == long or (len(short) >= SHORTEST_START and long.startswith(short))


def _spans(text: str, words: list[str]) -> list[Span]:
    """The numbers among a text's words, with the two ends of each range as one."""
    spans = [(number := float(word), number) for word in words if word.isdecimal()]
    for first, last in _RANGE.findall(text) if len(spans) > 1 else ():
        ends = [(float(first),) * 2, (float(last),) * 2]
        at = next((at for at in range(len(spans)) if spans[at : at + 2] == ends), None)
        if at is not None and (span := span_of(first, last)):
            spans[at : at + 2] = [span]
    return spans
