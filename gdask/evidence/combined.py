"""All the kinds of evidence that a run uses, combined into one row for a leaf and one score for a pair.

To add a kind, write its module and name it in `evidence_for`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gdask.arrays import Arrays
from gdask.evidence.hand import Hand
from gdask.evidence.kind import Kind
from gdask.handwriting.methods import method_for
from gdask.handwriting.protocol import FoundHand, Training
from gdask.handwriting.settings import MethodSettings
from gdask.imaging.prepared import Writing


class Observation(NamedTuple):
    """One kind's evidence on a pair."""

    kind: str
    observed: str
    weight: float


@dataclass(frozen=True)
class Evidence:
    """The hand, by which all pairs are searched, and the further kinds, which weigh only the listed pairs.

    In a row and in what is learnt, a further kind's arrays are named KIND.NAME.
    """

    hand: Hand
    further: tuple[Kind, ...] = ()

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return self.hand, *self.further

    @property
    def versions(self) -> dict[str, int]:
        """What the keys of the rows depend on."""
        return {kind.name: kind.version for kind in self.kinds}

    def describe_hands(self, parts: Sequence[Sequence[Writing]], model: Arrays) -> list[FoundHand]:
        """The row of each hand among the parts of a leaf."""
        hands = []
        for members, row in self.hand.method.describe_hands(parts, model):
            writings = [each for member in members for each in parts[member]]
            further = (kind.describe(writings, model) for kind in self.further)
            hands.append(FoundHand(members, self._merged([row, *further])))
        return hands

    def train(self, training: Training) -> Arrays:
        """What all kinds learn from known joins: the run's measure."""
        return self._merged(
            [kind.train(replace(training, rows=self._own(kind, training.rows))) for kind in self.kinds]
        )

    def search_scores(self, first: Arrays, second: Arrays, measure: Arrays) -> np.ndarray:
        """The hand's term of the score, for every row of one block with every row of the other."""
        return self._terms(self.hand, first, second, measure)

    def further_scores(self, first: Arrays, second: Arrays, measure: Arrays) -> np.ndarray | int:
        """The sum of the other terms."""
        return sum(self._terms(kind, first, second, measure) for kind in self.further)

    def scores(self, first: Arrays, second: Arrays, measure: Arrays) -> np.ndarray:
        """The whole score."""
        return self.search_scores(first, second, measure) + self.further_scores(first, second, measure)

    def observations(self, first: Arrays, second: Arrays, measure: Arrays) -> list[Observation]:
        """Each kind's evidence on one pair, given as two blocks of one row."""
        return [
            Observation(
                kind.name,
                kind.observe(*(self._own(kind, arrays) for arrays in (first, second, measure))),
                float(self._terms(kind, first, second, measure)[0, 0]),
            )
            for kind in self.kinds
        ]

    def _terms(self, kind: Kind, first: Arrays, second: Arrays, measure: Arrays) -> np.ndarray:
        return kind.weigh(*(self._own(kind, arrays) for arrays in (first, second, measure)))

    def _prefix(self, kind: Kind) -> str:
        return "" if kind is self.hand else f"{kind.name}."

    def _own(self, kind: Kind, arrays: Arrays) -> Arrays:
        named = ((name.rpartition("."), values) for name, values in arrays.items())
        return {name: values for (owner, dot, name), values in named if owner + dot == self._prefix(kind)}

    def _merged(self, parts: Sequence[Arrays]) -> Arrays:
        return {
            self._prefix(kind) + name: values
            for kind, part in zip(self.kinds, parts, strict=True)
            for name, values in part.items()
        }


def evidence_for(settings: MethodSettings) -> Evidence:
    """The kinds of evidence that a run with these settings uses."""
    return Evidence(Hand(method_for(settings)))
