"""Finds shelfmarks however they are typed: look-up, suggestions, natural order and aliases."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from rapidfuzz import fuzz, process

from gdask.catalogue.names.word_index import WordIndex
from gdask.errors import InputError
from gdask.wording import some

NEAREST = 5
MAX_CHOICES = 20
# Far above any real shelfmark; it bounds the cost of looking for the nearest.
MAX_TYPED = 300

# Runs of letters, and numbers without their zero padding.
_WORDS = re.compile(r"[^\W\d_]+|[^\D0]\d*|0(?!\d)")
# Libraries leave their own names out of the shelfmarks that others begin with "Bodl. MS" or "JRL Series".
_MANUSCRIPT = re.compile(
    r"(?:(?:bodl(?:eian(?:library)?)?)?ms(?=.)|(?:jrl|rylands(?:genizahfragment)?)(?:series)?(?=[a-z]))+"
)
_FOLIO = re.compile(r"(?<=\d)fol(?:io)?(?=\d)")


def words(text: str) -> list[str]:
    """The runs of letters and the numbers in a text, without case or zero padding."""
    return _WORDS.findall(unicodedata.normalize("NFKD", text).casefold())


def _spelling(text: str) -> str:
    return _joined(words(text))


def _joined(parts: list[str]) -> str:
    """Runs letters and numbers together, with a dot only where two numbers meet."""
    spelled, behind_number = "", False
    for word in parts:
        number = word.isdigit()
        spelled += f".{word}" if number and behind_number else word
        behind_number = number
    return spelled


def _key_of(spelled: str) -> str:
    if start := _MANUSCRIPT.match(spelled):
        spelled = spelled[start.end() :]
    return _FOLIO.sub(".", spelled) if "fol" in spelled else spelled


def lookup_key(shelfmark: str) -> str:
    """A key that is the same for all the ways of typing one shelfmark."""
    return _key_of(_spelling(shelfmark))


def natural_key(text: str) -> str:
    """A sort key that puts 2 before 10, and ignores case and punctuation.

    Each number is preceded by its length.
    """
    return _natural(words(text))


def _natural(parts: list[str]) -> str:
    return " ".join([f"#{chr(48 + len(word))}{word}" if word.isdigit() else word for word in parts])


def in_natural_order(texts: Sequence[str] | set[str]) -> list[str]:
    """The texts sorted by `natural_key`, with ties in plain order."""
    return sorted(sorted(texts), key=natural_key)


def aliasing(aliases: Mapping[str, str]) -> Callable[[str], str]:
    """A function that replaces the longest aliased start of a shelfmark, in any case and punctuation."""
    rules = []
    for start in sorted(aliases, key=len, reverse=True):
        characters = [re.escape(character) for character in start if character.isalnum()]
        boundary = r"(?!\d)" if characters[-1].isdigit() else r"(?![^\W\d_])"
        rules.append((re.compile(r"[\W_]*".join(characters) + boundary, re.IGNORECASE), aliases[start]))

    def apply(shelfmark: str) -> str:
        for rule, replacement in rules:
            if found := rule.match(shelfmark):
                rest = shelfmark[found.end() :]
                if not rest.startswith(".") or not rest[1:2].isdigit() or not replacement[-1:].isdigit():
                    rest = " " + rest.lstrip(" ._-")
                return (replacement + rest).strip() or shelfmark
        return shelfmark

    return apply


class _Spellings:
    """The shelfmarks in natural order, with their spellings and keys."""

    def __init__(self, shelfmarks: Sequence[str]) -> None:
        given, orders, spellings = sorted(set(shelfmarks)), [], []
        for parts in map(words, given):
            orders.append(_natural(parts))
            spellings.append(_joined(parts))
        order = sorted(range(len(given)), key=orders.__getitem__)
        self.shelfmarks = [given[position] for position in order]
        self.spellings = [spellings[position] for position in order]
        # One string is searched at the speed of memory, and gives its hits in natural order.
        self.text = "\n" + "\n".join(self.spellings)
        self.by_key: dict[str, tuple[str, ...]] = {}
        for shelfmark, key in zip(self.shelfmarks, map(_key_of, self.spellings), strict=True):
            self.by_key[key] = (*self.by_key.get(key, ()), shelfmark)

    def containing(self, part: str) -> Iterator[str]:
        """Yields the shelfmarks whose spelling contains `part`; a leading newline anchors it."""
        line, counted_to = -1, 0
        while (at := self.text.find(part, counted_to)) >= 0:
            line += self.text.count("\n", counted_to, at + 1)
            counted_to = at + 1
            yield self.shelfmarks[line]


class ShelfmarkIndex:
    """Finds shelfmarks whatever their case, spacing, punctuation and padding. Built when first needed."""

    def __init__(self, shelfmarks: Sequence[str]) -> None:
        self._given = shelfmarks

    def find(self, typed: str) -> str:
        """The catalogued form of a typed shelfmark. Raises InputError if none or several match."""
        if "_spellings" not in vars(self) and typed in self._given:
            return typed
        choices = self._choices_by_number(typed) or self.choices(typed)
        if len(choices) == 1:
            return choices[0]
        if choices:
            raise InputError(f'"{typed}" could be {some(choices, MAX_CHOICES)}. Type one of them exactly.')
        nearest = self.nearest(typed)
        hint = f" The nearest: {some(nearest)}." if nearest else ""
        raise InputError(f'The collection has no shelfmark "{typed}".{hint}')

    def choices(self, typed: str) -> list[str]:
        """Every shelfmark that `typed` can mean; only the exact one, if there is one."""
        alike = self._spellings.by_key.get(lookup_key(typed), ())
        return [exact for exact in (typed, typed.strip()) if exact in alike][:1] or list(alike)

    def parts(self, typed: str) -> list[str]:
        """The shelfmarks that are typed with + between them. One that has a + of its own stays whole."""
        pieces, parts = typed.split("+"), []
        while pieces:
            # From the longest that could be one shelfmark, down to a single piece.
            lengths = range(min(len(pieces), self._most_pluses + 1), 1, -1)
            length = next((n for n in lengths if self._has_pluses("+".join(pieces[:n]))), 1)
            parts.append("+".join(pieces[:length]).strip())
            del pieces[:length]
        return list(filter(None, parts))

    def _has_pluses(self, typed: str) -> bool:
        return any(each.count("+") == typed.count("+") for each in self.choices(typed))

    @cached_property
    def _most_pluses(self) -> int:
        return max((each.count("+") for each in self._given), default=0)

    @property
    def in_order(self) -> list[str]:
        """All the shelfmarks, in natural order."""
        return self._spellings.shelfmarks

    def search(self, typed: str, without: Container[str] = ()) -> np.ndarray:
        """Where in `in_order` the shelfmarks with the typed words and numbers are. It ignores `without`."""
        typed = typed[:MAX_TYPED]
        return self._words.search(typed, [word for word in words(typed) if word not in without])

    def _choices_by_number(self, typed: str) -> list[str]:
        """`choices`, among only the shelfmarks that hold the same numbers: quicker for one look-up."""
        numbers = sorted(filter(str.isdigit, words(typed)), key=len, reverse=True)
        if "_spellings" in vars(self) or not numbers:
            return []
        likely = self._given
        for number in numbers:
            likely = [shelfmark for shelfmark in likely if number in shelfmark]
        return ShelfmarkIndex(likely).choices(typed)

    def nearest(self, typed: str) -> list[str]:
        """Likely corrections: shelfmarks that begin as typed, then those that look most like it."""
        found = process.extract(
            _spelling(typed[:MAX_TYPED]), self._spellings.spellings, scorer=fuzz.ratio, limit=NEAREST
        )
        similar = [self._spellings.shelfmarks[position] for _, _, position in found]
        return list(dict.fromkeys(self.suggest(typed, NEAREST - 2) + similar))[:NEAREST]

    def suggest(self, typed: str, limit: int = 10) -> list[str]:
        """Completions: full matches, then shelfmarks that begin as typed, contain it, or hold its words."""
        spelled = _spelling(typed)
        if not spelled:
            return []
        key = _key_of(spelled)
        parts = dict.fromkeys([f"\n{spelled}", f"\n{key}", key])
        found: dict[str, None] = {}
        for shelfmark in chain(self.choices(typed), *map(self._spellings.containing, parts)):
            if len(found) >= limit:
                break
            found[shelfmark] = None
        if len(found) < limit:
            found |= dict.fromkeys(self.in_order[at] for at in self.search(typed)[:limit])
        return list(found)[:limit]

    @cached_property
    def _words(self) -> WordIndex:
        return WordIndex(self.in_order, map(words, self.in_order))

    @cached_property
    def _spellings(self) -> _Spellings:
        return _Spellings(self._given)
