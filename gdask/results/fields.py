"""The fields that conditions test: the catalogue's columns, and what was measured on the photographs."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gdask.catalogue.dimensions import UNITS
from gdask.catalogue.spans import BETWEEN, NUMBER, Span, number_of, read_span, span_of
from gdask.catalogue.vocabularies import Vocabulary, plain
from gdask.errors import InputError
from gdask.io.table_reader import NO_VALUE
from gdask.results.conditions import Condition

# A column with more values than this is prose or names, and no list to choose from.
MOST_CHOICES = 200
# What `plain` leaves: letters with a stroke, the signs of transliteration, dashes, and marks of direction.
_ALIKE = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "״": '"'}
    | dict.fromkeys("‐‒–—−־", "-")
    | dict.fromkeys("ʿʾʻʼ‘’'`׳ـ\xad\u200b\u200c\u200d\u200e\u200f", "")
)
_UNIT = "|".join(UNITS.values())
_LENGTHS = re.compile(rf"({NUMBER})\s*({_UNIT})?(?:{BETWEEN}({NUMBER})\s*({_UNIT})?)?")


def searchable(text: str) -> str:
    """Text as conditions compare it: without case, accents, vowel points or apostrophes."""
    if text.isascii():
        return " ".join(text.lower().replace("'", "").replace("`", "").split())
    return plain(text).translate(_ALIKE)


class TextField:
    """A column of the catalogue. Each of its distinct values is tested once."""

    def __init__(self, name: str, cells: pd.Series, vocabulary: Vocabulary | None = None) -> None:
        self.name, self._vocabulary = name, vocabulary
        self._codes, distinct = pd.factorize(cells)
        self._spelled: list[str] = distinct.tolist()
        texts = list(map(searchable, self._spelled))
        self._texts = pa.array(texts, pa.large_string())
        self._is_known = np.array([text not in NO_VALUE for text in texts], bool)
        self.has_unknowns, self.is_empty = not self._is_known.all(), not self._is_known.any()

    @cached_property
    def choices(self) -> list[str]:
        """Its values, commonest first, unless there are too many to choose from."""
        if len(self._spelled) > MOST_CHOICES:
            return []
        order = np.argsort(-np.bincount(self._codes), kind="stable")
        return [self._spelled[at] for at in order if self._is_known[at]]

    def test(self, condition: Condition, leaves: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Which of these leaves, or of all, meet the condition; and for which that is known."""
        if leaves is None:
            meets, known = self._test(condition, self._texts, slice(None))
            return meets[self._codes], known[self._codes]
        codes, places = np.unique(self._codes[leaves], return_inverse=True)
        meets, known = self._test(condition, self._texts.take(codes), codes)
        return meets[places], known[places]

    def _test(
        self, condition: Condition, texts: pa.Array, codes: slice | np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        known, values = self._is_known[codes], list(map(searchable, condition.values))
        if condition.test == "known":
            return known != condition.excludes, np.ones_like(known)
        found = np.zeros(len(texts), bool)
        for value in values:
            if condition.test == "contains":
                found |= _matches(texts, re.escape(value))
                continue
            if condition.test == "is":
                found |= self._equal(value, texts, codes)
            span = read_span(value) if re.match(r"(ca?\.? ?)?\d", value) else None
            if condition.test != "is" and not (span and self._has_numbers):
                raise _not_numeric(self.name, value if self._has_numbers else "")
            if span and self._has_numbers:
                spans = self._spans[codes]
                found |= _within(spans, span, condition)
                if condition.test != "is" or span[0] < span[1]:
                    known = known & (found | ~np.isnan(spans[:, 0]))
        return found != condition.excludes, known | found

    def _equal(self, value: str, texts: pa.Array, codes: slice | np.ndarray) -> np.ndarray:
        """Which cells are the value, list it among others, or spell it in another way."""
        found = _matches(texts, re.escape(value))
        found[found] = _matches(texts.filter(found), rf"(^|[;|] ?){re.escape(value)}( ?[;|]|$)")
        if self._vocabulary and (terms := self._vocabulary.read(value)):
            found |= np.all([self._terms[term][codes] for term in terms], axis=0)
        return found

    @cached_property
    def _terms(self) -> dict[str, np.ndarray]:
        assert self._vocabulary
        read = list(map(self._vocabulary.read, self._spelled))
        return {term: np.array([term in each for each in read], bool) for term in self._vocabulary.spellings}

    @cached_property
    def _spans(self) -> np.ndarray:
        # The number in a name is no quantity.
        is_name = self.name in ("shelfmark", "library")
        spans = [None if is_name else read_span(text) for text in self._texts.to_pylist()]
        return np.reshape([span or (np.nan, np.nan) for span in spans], (-1, 2))

    @cached_property
    def _has_numbers(self) -> bool:
        return not np.isnan(self._spans).all()


class MeasuredField:
    """A measurement of each leaf, rounded as people would state it. It is NaN where unknown."""

    choices: Sequence[str] = ()

    def __init__(self, name: str, values: np.ndarray, unit: str = "") -> None:
        self.name, self._unit, self._values = name, unit, values
        self.has_unknowns, self.is_empty = bool(np.isnan(values).any()), bool(np.isnan(values).all())

    def test(self, condition: Condition, leaves: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Which of these leaves, or of all, meet the condition; and for which that is known."""
        values = self._values if leaves is None else self._values[leaves]
        known = ~np.isnan(values)
        if condition.test == "known":
            return known != condition.excludes, np.ones_like(known)
        if condition.test == "contains":
            raise InputError(
                f'"{self.name}" is a number. Ask whether it is 12, is 10 to 20 or is at least 12.'
            )
        spans = np.broadcast_to(values[:, None], (len(values), 2))
        found = np.any([_within(spans, self._span(each), condition) for each in condition.values], axis=0)
        return found != condition.excludes, known

    def _span(self, typed: str) -> Span:
        found = _LENGTHS.fullmatch(typed.lower())
        if not found or ((found[2] or found[4]) and not self._unit):
            raise _not_numeric(self.name, typed)
        first, first_unit, last, last_unit = found.groups()
        if not (first_unit or last_unit or last is None):
            return span_of(first, last) or (number_of(last), number_of(first))
        ends = (first, first_unit or last_unit), (last or first, last_unit or first_unit)
        low, high = sorted(round(number_of(number) * _millimetres(unit), 6) for number, unit in ends)
        return low, high


def _millimetres(unit: str | None) -> float:
    return next((length for length, words in UNITS.items() if re.fullmatch(words, unit or "")), 1)


def _within(spans: np.ndarray, wanted: Span, condition: Condition) -> np.ndarray:
    """Which spans may pass the test. An exclusion takes only those that surely do."""
    (lows, highs), (low, high) = spans.T, wanted
    if condition.test == "is":
        return (lows >= low) & (highs <= high) if condition.excludes else (lows <= high) & (highs >= low)
    if condition.test in ("<", "<="):
        return lows < low if condition.test == "<" else lows <= high
    return highs > high if condition.test == ">" else highs >= low


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.array(pc.match_substring_regex(texts, pattern), bool)


def _not_numeric(name: str, value: str) -> InputError:
    if not value:
        return InputError(f'"{name}" holds no numbers to compare. Ask what it is or contains.')
    return InputError(f'"{name}" needs a number or a range here, such as 12 or 10 to 20, and not "{value}".')
