"""Shelfmarks as people type them: look-up, suggestions, natural order and aliases."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain

from rapidfuzz import fuzz, process

from gdask.errors import InputError
from gdask.wording import some

NEAREST = 5
MAX_CHOICES = 20
# Far above any real shelfmark; it bounds the cost of looking for the nearest.
MAX_TYPED = 300

# Runs of letters, and numbers without their zero padding.
_WORDS = re.compile(r"[^\W\d_]+|[^\D0]\d*|0(?!\d)")
# The Bodleian leaves its own name out of the shelfmarks that others begin with "Bodl. MS".
_MANUSCRIPT = re.compile(r"(?:(?:bodl(?:eian(?:library)?)?)?ms(?=.))+")
_FOLIO = re.compile(r"(?<=\d)fol(?:io)?(?=\d)")


def words(text: str) -> list[str]:
    return _WORDS.findall(unicodedata.normalize("NFKD", text).casefold())


def _spelling(text: str) -> str:
    return _run_together(words(text))


def _run_together(its_words: list[str]) -> str:
    """Letters and numbers run together, with a dot only where two numbers meet."""
    spelled, behind_number = "", False
    for word in its_words:
        number = word.isdigit()
        spelled += f".{word}" if number and behind_number else word
        behind_number = number
    return spelled


def _key_of(spelled: str) -> str:
    if start := _MANUSCRIPT.match(spelled):
        spelled = spelled[start.end() :]
    return _FOLIO.sub(".", spelled) if "fol" in spelled else spelled


def lookup_key(shelfmark: str) -> str:
    """What all the ways of typing one shelfmark have in common."""
    return _key_of(_spelling(shelfmark))


def natural_key(text: str) -> str:
    """Sorts 2 before 10, whatever the case and punctuation: each number is preceded by its length."""
    return _natural(words(text))


def _natural(its_words: list[str]) -> str:
    return " ".join([f"#{chr(48 + len(word))}{word}" if word.isdigit() else word for word in its_words])


def in_natural_order(texts: Sequence[str] | set[str]) -> list[str]:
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


class _Built:
    """The shelfmarks in natural order, with their spellings and keys."""

    def __init__(self, shelfmarks: Sequence[str]) -> None:
        given, orders, spellings = sorted(set(shelfmarks)), [], []
        for its_words in map(words, given):
            orders.append(_natural(its_words))
            spellings.append(_run_together(its_words))
        order = sorted(range(len(given)), key=orders.__getitem__)
        self.shelfmarks = [given[position] for position in order]
        self.spellings = [spellings[position] for position in order]
        # One string is searched at the speed of memory, and gives its hits in natural order.
        self.text = "\n" + "\n".join(self.spellings)
        self.by_key: dict[str, tuple[str, ...]] = {}
        for shelfmark, key in zip(self.shelfmarks, map(_key_of, self.spellings), strict=True):
            self.by_key[key] = (*self.by_key.get(key, ()), shelfmark)

    def containing(self, part: str) -> Iterator[str]:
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
        """The shelfmark as catalogued."""
        if "_built" not in vars(self) and typed in self._given:
            return typed
        choices = self._sifted(typed) or self.choices(typed)
        if len(choices) == 1:
            return choices[0]
        if choices:
            raise InputError(f'"{typed}" could be {some(choices, MAX_CHOICES)}. Type one of them exactly.')
        nearest = self.nearest(typed)
        hint = f" The nearest: {some(nearest)}." if nearest else ""
        raise InputError(f'The collection has no shelfmark "{typed}".{hint}')

    def choices(self, typed: str) -> list[str]:
        """Every shelfmark that `typed` can mean; only the exact one, if there is one."""
        alike = self._built.by_key.get(lookup_key(typed), ())
        return [exact for exact in (typed, typed.strip()) if exact in alike][:1] or list(alike)

    def _sifted(self, typed: str) -> list[str]:
        """The choices, from the few shelfmarks that hold its numbers: one look-up does not repay a build."""
        numbers = sorted(filter(str.isdigit, words(typed)), key=len, reverse=True)
        if "_built" in vars(self) or not numbers:
            return []
        likely = self._given
        for number in numbers:
            likely = [shelfmark for shelfmark in likely if number in shelfmark]
        return ShelfmarkIndex(likely).choices(typed)

    def nearest(self, typed: str) -> list[str]:
        """Those that begin as typed, such as the items of a folder, then those that look most like it."""
        found = process.extract(
            _spelling(typed[:MAX_TYPED]), self._built.spellings, scorer=fuzz.ratio, limit=NEAREST
        )
        similar = [self._built.shelfmarks[position] for _, _, position in found]
        return list(dict.fromkeys(self.suggest(typed, NEAREST - 2) + similar))[:NEAREST]

    def suggest(self, typed: str, limit: int = 10) -> list[str]:
        """What is typed in full, then shelfmarks that begin with it, then those that contain it."""
        spelled = _spelling(typed)
        if not spelled:
            return []
        key = _key_of(spelled)
        parts = dict.fromkeys([f"\n{spelled}", f"\n{key}", key])
        found: dict[str, None] = {}
        for shelfmark in chain(self.choices(typed), *map(self._built.containing, parts)):
            if len(found) >= limit:
                break
            found[shelfmark] = None
        return list(found)

    @cached_property
    def _built(self) -> _Built:
        return _Built(self._given)
