"""The ground truth of an evaluation: a run's shelfmarks, their libraries, and the pairs that join."""

from dataclasses import dataclass
from functools import cached_property
from math import comb

import numpy as np
import pandas as pd

from gdask.annotations.join_tables import read_relations
from gdask.annotations.known_joins import KnownJoins, resolve
from gdask.catalogue.settings import CollectionSettings
from gdask.errors import InputError
from gdask.results.reader import RunReader
from gdask.store.leaves import Leaves

ALL, WITHIN, ACROSS = "all", "within_libraries", "across_libraries"
BY_PREFIX = "The catalogue names no libraries, so a shelfmark's first word stands for its library."


def read_joins(reader: RunReader, file: str) -> tuple[KnownJoins, Leaves]:
    """The file's joins among the run's shelfmarks, and the run's leaves. Neither is empty."""
    shelfmarks = reader.manifest.column("shelfmark").unique().tolist()
    settings = CollectionSettings.model_validate(reader.run.config["collection"])
    known = resolve(read_relations(file), shelfmarks, settings)
    if not known.by_shelfmark():
        raise InputError(
            " ".join([f"{file}: no join has two shelfmarks of this collection.", *known.notes[2:3]])
        )
    if not reader.leaves:
        raise InputError(f"{reader.location.url}: no image has writing, so there is nothing to measure.")
    return known, reader.leaves


@dataclass(frozen=True)
class Truth:
    """The true pairs among a run's numbered shelfmarks, blank ones too.

    A pair's code is first × the number of shelfmarks + second.
    """

    of_leaf: np.ndarray  # each leaf's shelfmark
    libraries: np.ndarray  # each shelfmark's
    joined: np.ndarray  # the sorted codes of the true pairs, in both orders
    given: np.ndarray  # likewise, of the pairs that the run was given as joins
    notes: list[str]

    @classmethod
    def of(cls, reader: RunReader, known: KnownJoins, leaves: Leaves) -> "Truth":
        """The truth that these known joins state about a run."""
        marks, libraries = reader.manifest.column("shelfmark"), reader.manifest.column("library")
        kept = marks != ""
        libraries = libraries.where(libraries != "")[kept].groupby(marks[kept], sort=False).first().fillna("")
        shelfmarks, notes = libraries.index, []
        if not libraries.any():
            libraries = shelfmarks.str.extract(r"^([^\s\d:]*)", expand=False)
            notes = [BY_PREFIX] if libraries.nunique() > 1 else []
        joins = [shelfmarks.get_indexer(list(join)) for join in known.by_shelfmark()]
        pairs = np.concatenate([join[np.stack(np.triu_indices(len(join), 1), axis=1)] for join in joins])
        of_leaf = shelfmarks.get_indexer(leaves.shelfmark)
        given = of_leaf[reader.segment(reader.run.paths.measure).read("known_joins")]
        joined, given = (
            np.union1d(each @ [len(shelfmarks), 1], each @ [1, len(shelfmarks)])
            for each in (pairs, given[given[:, 0] != given[:, 1]])
        )
        return cls(of_leaf, pd.factorize(libraries)[0], joined, given, notes)

    @cached_property
    def excluded(self) -> np.ndarray:
        """The codes of joins that the run was given and the truth lacks. They are neither true nor false."""
        return np.setdiff1d(self.given, self.joined)

    def __len__(self) -> int:
        return len(self.libraries)

    def codes(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The codes of these pairs of shelfmark numbers."""
        return first.astype(np.int64) * len(self) + second

    def is_join(self, codes: np.ndarray) -> np.ndarray:
        """Which of these pairs are true."""
        return _among(codes, self.joined)

    def is_counted(self, codes: np.ndarray) -> np.ndarray:
        """Which of these pairs are not excluded."""
        return ~_among(codes, self.excluded)

    def scopes(self, codes: np.ndarray) -> dict[str, np.ndarray]:
        """Which of these pairs count for all figures, for those within libraries, and for those across."""
        within = self.libraries[codes // len(self)] == self.libraries[codes % len(self)]
        return {ALL: np.ones(len(codes), bool), WITHIN: within, ACROSS: ~within}

    def pairs(self) -> dict[str, int]:
        """How many pairs each scope has, joined or not."""
        every = comb(len(self), 2)
        within = sum(comb(size, 2) for size in np.bincount(self.libraries).tolist())
        counts, excluded = {ALL: every, WITHIN: within, ACROSS: every - within}, self.scopes(self.excluded)
        return {scope: count - int(excluded[scope].sum()) // 2 for scope, count in counts.items()}


def _among(codes: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return np.append(ordered, -1)[np.searchsorted(ordered, codes)] == codes
