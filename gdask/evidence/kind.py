"""The interface that every kind of evidence implements."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from gdask.arrays import Arrays
from gdask.handwriting.protocol import Training
from gdask.imaging.prepared import Writing


class Kind(Protocol):
    """One kind of evidence: what it stores for a leaf, how it weighs a pair, and how it says so in words.

    It sees only its own arrays. Raise its `version` when what it stores or learns changes.
    """

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> int: ...

    def describe(self, writings: Sequence[Writing], model: Arrays) -> Arrays:
        """One leaf's row, from its upright writings: arrays whose shapes are the same for every leaf."""

    def train(self, training: Training) -> Arrays:
        """What it learns from the known joins and a sample of the other leaves."""

    def weigh(self, first: Arrays, second: Arrays, learned: Arrays) -> np.ndarray:
        """The float32 weight of every row of `first` with every row of `second`; symmetric.

        A weight is the log of how much likelier the observation is for a join than otherwise, and 0 where
        nothing is known.
        """

    def observe(self, first: Arrays, second: Arrays, learned: Arrays) -> str:
        """What it sees in one pair, each given as a block of one row, in a scholar's words."""
