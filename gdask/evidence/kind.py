"""The interface of a kind of evidence, and the base of those that grade a pair's agreement in levels."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gdask.arrays import Arrays

UNKNOWN = -1


class Observed(NamedTuple):
    """One pair, as one kind saw it."""

    first: Mapping[str, Any]  # the two leaves' records
    second: Mapping[str, Any]
    level: int  # of a graded kind
    weight: float


class Kind(ABC):
    """One kind of evidence. Its weight is the log of how much likelier its observation is for a join."""

    name: str

    @abstractmethod
    def observe(self, pair: Observed) -> str:
        """What it saw, in a scholar's words."""


class Graded(Kind):
    """A kind that compares two leaves' records. The collection teaches what each level weighs."""

    # The weights to start from, best agreement first, up to a constant. Zeros leave it to the collection.
    expected: tuple[float, ...]

    @abstractmethod
    def describe(self, records: Arrays) -> np.ndarray:
        """The numbers that it compares: (leaves, fields), NaN where unknown."""

    @abstractmethod
    def levels(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Each pair's level, from 0 for the best agreement, or UNKNOWN. Fields lie along the last axis."""


def graded(differences: np.ndarray, bounds: Sequence[float]) -> np.ndarray:
    """How many of the rising bounds each difference exceeds; UNKNOWN for NaN."""
    levels = np.where(np.isnan(differences), np.int8(UNKNOWN), np.int8(0))
    for bound in bounds:
        levels += differences > bound
    return levels


def logs(records: Arrays, *names: str) -> np.ndarray:
    """The logs of some lengths, whose differences are then relative: (leaves, names).

    Older stores lack some of the later names, which are then unknown.
    """
    unknown = np.full(len(records[names[0]]), np.nan)
    values = np.stack([records.get(name, unknown) for name in names], axis=1).astype(np.float32)
    return np.log(np.where(values > 0, values, np.float32("nan")))
