"""What the stages ask of a method. Everything is arrays in and arrays out, and seeds are fixed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gdask.arrays import Arrays
from gdask.imaging.prepared import Writing


class Learner(Protocol):
    """Fits a model to a sample of leaves, without labels, in two passes over their writing.

    `survey` and `augment` take one leaf and run in parallel. Their arrays may differ in length from leaf
    to leaf, and have at least one dimension, as have a dictionary's and a model's.
    """

    def surveyed(self, sample: int) -> int:
        """How many of the sample's first leaves make the dictionary."""

    def survey(self, writings: Sequence[Writing], surveyed: int) -> Arrays: ...

    def fit_dictionary(self, surveys: Sequence[Arrays]) -> Arrays: ...

    def augment(self, writings: Sequence[Writing], dictionary: Arrays, position: int) -> Arrays:
        """What the model needs of the leaf at this position of the sample."""

    def fit_model(self, dictionary: Arrays, augmented: Sequence[Arrays]) -> Arrays: ...


@dataclass(frozen=True)
class Training:
    """The leaves of the known joins, and a sample of the others."""

    rows: Arrays
    joins: np.ndarray  # each row's known join, from 0; −1 for a leaf in none
    shelfmarks: np.ndarray  # each row's shelfmark as a number; leaves of one are no evidence either way


class Method(Learner, Protocol):
    """Describes upright writing and scores pairs."""

    @property
    def needs_joins(self) -> bool:
        """Whether `train` cannot do without known joins."""

    def describe(self, writings: Sequence[Writing], model: Arrays) -> Arrays:
        """One leaf's row: arrays whose shapes are the same for every leaf."""

    def train(self, training: Training) -> Arrays:
        """The measure. Its `to_evidence` is the slope and intercept from score to log-likelihood ratio."""

    def score(self, first: Arrays, second: Arrays, measure: Arrays | None) -> np.ndarray:
        """Float32, for every row of one with every row of the other; symmetric, and higher for joins.

        With no measure, any plain score will do: it picks the leaves that a known join binds.
        """
