"""The hand as evidence: how alike two leaves' handwriting is, by one of the methods in `handwriting`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gdask.arrays import Arrays
from gdask.handwriting.protocol import Method, Training
from gdask.imaging.prepared import Writing

# Each holds from its weight upward: odds of about 150 to 1, 7 to 1, and 1 to 7.
LIKENESS = ((5, "very alike"), (2, "alike"), (-2, "somewhat alike"), (-np.inf, "unlike"))


@dataclass(frozen=True)
class Hand:
    """The first kind of evidence, and the one by which all pairs are searched."""

    method: Method
    name: str = "hand"
    version: int = 1

    def describe(self, writings: Sequence[Writing], model: Arrays) -> Arrays:
        return self.method.describe(writings, model)

    def train(self, training: Training) -> Arrays:
        return self.method.train(training)

    def weigh(self, first: Arrays, second: Arrays, learned: Arrays) -> np.ndarray:
        """The method's score. The default's is a weight; `learned["to_evidence"]` makes one of any other."""
        return self.method.score(first, second, learned)

    def observe(self, first: Arrays, second: Arrays, learned: Arrays) -> str:
        weight = np.polyval(learned["to_evidence"], self.weigh(first, second, learned)[0, 0])
        return f"The hands are {next(words for least, words in LIKENESS if weight >= least)}"
