"""Indexes a run's shelfmarks by library and volume, for browsing and for searching by a part of a name."""

from collections import defaultdict

import numpy as np
import pandas as pd

from gdask.catalogue.names.shelfmarks import ShelfmarkIndex, lookup_key, natural_key, words
from gdask.catalogue.names.volumes import shelved
from gdask.catalogue.names.word_index import FILLERS, is_alike
from gdask.web.row_groups import RowGroups

# Stands in an address for the library or the volume that has no name.
UNNAMED = "-"


class Level:
    """The libraries or the volumes, in natural order, and the one that holds each shelfmark."""

    def __init__(self, names: pd.Series) -> None:
        codes, distinct = pd.factorize(names.replace("", UNNAMED))
        self.names: list[str] = sorted(
            distinct.tolist(), key=lambda name: (name == UNNAMED, natural_key(name))
        )
        self._numbers = {name: number for number, name in enumerate(self.names)}
        self.of = np.array([self._numbers[name] for name in distinct.tolist()], int)[codes]
        self._by_key = {lookup_key(name): name for name in self.names if name != UNNAMED}

    def find(self, typed: str) -> str | None:
        """The name that is typed, in any case and punctuation."""
        return typed if typed in self._numbers else self._by_key.get(lookup_key(typed))

    def holds(self, name: str) -> np.ndarray:
        """Which shelfmarks it holds."""
        return self.of == self._numbers[name]


class ShelfIndex:
    """The shelfmarks, numbered in natural order, with each one's library, volume and count of leaves."""

    def __init__(self, index: ShelfmarkIndex, sides: pd.DataFrame, is_pictured: np.ndarray) -> None:
        self._index, self.names = index, index.in_order
        self.numbers = dict(zip(self.names, range(len(self.names)), strict=True))
        numbers = np.array([self.numbers[each] for each in sides["shelfmark"].tolist()], int)
        self._rows = RowGroups(numbers, len(self.names))
        self._leaf_codes = pd.factorize(sides["leaf"])[0]
        libraries = sides["library"].where(sides["library"] != "").groupby(numbers).first().fillna("")
        names = pd.Series(self.names, dtype="str")
        volumes = names.groupby(libraries).transform(lambda each: shelved(each.tolist()))
        self.libraries, self.volumes = Level(libraries), Level(volumes)
        self.leaf_counts = sides["leaf"].groupby(numbers).nunique().to_numpy()
        self.is_named = (names != "").to_numpy()
        self.is_pictured = np.bincount(numbers, is_pictured) > 0
        written = (sides["leaf_number"] >= 0).to_numpy()
        leaves = (sides["leaf_number"] + sides["hand"]).to_numpy()[written]
        self.of_leaf = numbers[written][np.unique(leaves, return_index=True)[1]]
        self._library_words = {name: words(name) for name in self.libraries.names}

    def leaf_count(self, shelfmark: str) -> int:
        """How many leaves a shelfmark has, with the blank ones."""
        return int(self.leaf_counts[self.numbers[shelfmark]])

    def rows(self, shelfmark: str, leaves: slice) -> list[int]:
        """The rows among the sides of a span of a shelfmark's leaves."""
        rows = self._rows[self.numbers[shelfmark]]
        codes = self._leaf_codes[rows].tolist()
        wanted = set(list(dict.fromkeys(codes))[leaves])
        return [row for row, code in zip(rows, codes, strict=True) if code in wanted]

    def search(self, typed: str) -> np.ndarray:
        """Which shelfmarks have the typed words and numbers, in themselves or in their library's name."""
        asked, libraries = set(words(typed)), defaultdict(list)
        for number, its_words in enumerate(self._library_words.values()):
            named = {
                each for each in asked if each.isalpha() and any(is_alike(each, word) for word in its_words)
            }
            libraries[frozenset(named - FILLERS)].append(number)
        found = np.zeros(len(self.names), bool)
        for in_name, numbers in libraries.items():
            is_held = np.isin(self.libraries.of, numbers, kind="table")
            if in_name and asked - FILLERS <= in_name:
                found |= is_held
            else:
                hits = self._index.search(typed, in_name)
                found[hits[is_held[hits]]] = True
        return found & self.is_named
