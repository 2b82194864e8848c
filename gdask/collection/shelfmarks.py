"""Shelfmarks as people type them: look-up, suggestions, natural order and aliases."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain

from rapidfuzz import fuzz, process

from gdask.collection.wording import some
from gdask.errors import InputError

NEAREST = 5
MAX_CHOICES = 20
# Far above any real shelfmark; it bounds the cost of looking for the nearest.
MAX_TYPED = 300

# Runs of letters, and numbers without their zero padding.
_WORDS = re.compile(r"[^\W\d_]+|[^\D0]\d*|0(?!\d)")
# The Bodleian leaves its own name out of the shelfmarks that others begin with "Bodl. MS".
_MANUSCRIPT = re.compile(r"(?:bodl(?:eian(?:library)?)?)?ms(?=.)")
_FOLIO = re.compile(r"(?<=\d)fol(?:io)?(?=\d)")


def words(text: str) -> list[str]:
    return _WORDS.findall(unicodedata.normalize("NFKD", text).casefold())


def _spelling(text: str) -> str:
    """Letters and numbers run together, with a dot only where two numbers meet."""
    spelled = ""
    for word in words(text):
        spelled += f".{word}" if word[0].isdigit() and spelled[-1:].isdigit() else word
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
    return " ".join([f"#{chr(48 + len(word))}{word}" if word[0].isdigit() else word for word in words(text)])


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


class ShelfmarkIndex:
    """Finds shelfmarks whatever their case, spacing, punctuation and padding. Built when first needed."""

    def __init__(self, shelfmarks: Sequence[str]) -> None:
        self._given = shelfmarks

    def find(self, typed: str) -> str:
        """The shelfmark as catalogued."""
        if typed in self._given:
            return typed
        choices = self.choices(typed)
        if len(choices) == 1:
            return choices[0]
        if choices:
            raise InputError(f'"{typed}" could be {some(choices, MAX_CHOICES)}. Type one of them exactly.')
        nearest = self.nearest(typed)
        hint = f" The nearest: {some(nearest)}." if nearest else ""
        raise InputError(f'The collection has no shelfmark "{typed}".{hint}')

    def choices(self, typed: str) -> list[str]:
        """Every shelfmark that `typed` can mean; only the exact one, if there is one."""
        alike = self._by_key.get(lookup_key(typed), [])
        return [typed.strip()] if typed.strip() in alike else in_natural_order(alike)

    def nearest(self, typed: str) -> list[str]:
        """Those that begin as typed, such as the items of a folder, then those that look most like it."""
        found = process.extract(
            _spelling(typed[:MAX_TYPED]), self._spellings, scorer=fuzz.ratio, limit=NEAREST
        )
        similar = [self._ordered[position] for _, _, position in found]
        return list(dict.fromkeys(self.suggest(typed, NEAREST - 2) + similar))[:NEAREST]

    def suggest(self, typed: str, limit: int = 10) -> list[str]:
        """What is typed in full, then shelfmarks that begin with it, then those that contain it."""
        spelled = _spelling(typed)
        if not spelled:
            return []
        key = _key_of(spelled)
        parts = dict.fromkeys([f"\n{spelled}", f"\n{key}", key])
        found: dict[str, None] = {}
        for shelfmark in chain(self.choices(typed), *map(self._containing, parts)):
            if len(found) >= limit:
                break
            found[shelfmark] = None
        return list(found)

    def _containing(self, part: str) -> Iterator[str]:
        text, line, counted_to = self._text, -1, 0
        while (at := text.find(part, counted_to)) >= 0:
            line += text.count("\n", counted_to, at + 1)
            counted_to = at + 1
            yield self._ordered[line]

    @cached_property
    def _ordered(self) -> list[str]:
        return in_natural_order(list(dict.fromkeys(self._given)))

    @cached_property
    def _spellings(self) -> list[str]:
        return [_spelling(shelfmark) for shelfmark in self._ordered]

    @cached_property
    def _text(self) -> str:
        """One string is searched at the speed of memory, and gives its hits in natural order."""
        return "\n" + "\n".join(self._spellings)

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        by_key = defaultdict(list)
        for shelfmark, spelled in zip(self._ordered, self._spellings, strict=True):
            by_key[_key_of(spelled)].append(shelfmark)
        return by_key
