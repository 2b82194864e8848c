"""The interface between the stages and a method. Arrays go in and come out, and seeds are fixed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from gdask.arrays import Arrays
from gdask.imaging.prepared import Writing


class Learner(Protocol):
    """Fits a model to a sample of leaves, without labels, in two passes over their writing.

    `survey` and `augment` take one leaf and run in parallel. Their arrays may differ in length from leaf
    to leaf, and have at least one dimension, as have a dictionary's and a model's.
    """

    def surveyed(self, sample: int) -> int:
        """Return how many of the sample's first leaves the dictionary is fitted on."""

    def survey(self, writings: Sequence[Writing], surveyed: int) -> Arrays:
        """Sample one leaf's share of the descriptors for the dictionary."""

    def fit_dictionary(self, surveys: Sequence[Arrays]) -> Arrays:
        """Fit the dictionary to the sampled descriptors."""

    def augment(self, writings: Sequence[Writing], dictionary: Arrays, position: int) -> Arrays:
        """Encode the leaf at this position of the sample, with any augmentations that the model needs."""

    def fit_model(self, dictionary: Arrays, augmented: Sequence[Arrays]) -> Arrays:
        """Fit the model to the encoded sample. It includes the dictionary."""


@dataclass(frozen=True)
class Training:
    """Labelled rows for training a measure: the leaves of the known joins, and a sample of the others."""

    rows: Arrays
    joins: np.ndarray  # each row's known join, from 0; −1 for a leaf in none
    shelfmarks: np.ndarray  # each row's shelfmark as a number; leaves of one are no evidence either way


class FoundHand(NamedTuple):
    """One hand among the parts of a leaf."""

    parts: list[int]  # those that it wrote, rising
    row: Arrays


class Method(Learner, Protocol):
    """Describes upright writing and scores pairs."""

    @property
    def needs_joins(self) -> bool:
        """Whether `train` cannot do without known joins."""

    def describe(self, writings: Sequence[Writing], model: Arrays) -> Arrays:
        """Return one leaf's row: arrays whose shapes are the same for every leaf."""

    def describe_hands(self, parts: Sequence[Sequence[Writing]], model: Arrays) -> list[FoundHand]:
        """Group the parts of a leaf, such as its sides, by hand. The first part's hand comes first.

        Parts are told apart only if their hands plainly differ.
        """

    def train(self, training: Training) -> Arrays:
        """Fit the measure, whose `to_evidence` maps a score linearly to a log-likelihood ratio."""

    def score(self, first: Arrays, second: Arrays, measure: Arrays | None) -> np.ndarray:
        """Score every row of `first` with every row of `second`: float32, symmetric, and higher for joins.

        With no measure, any plain score will do: it picks the leaves that a known join binds.
        """
