"""Splits leaves into the benchmark's dictionary, tuning and test sets (Wolf et al., section 4)."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from gdask.annotations.known_joins import KnownJoins
from gdask.annotations.relations import LeafName
from gdask.errors import InputError
from gdask.handwriting.wolf2009.training_pairs import LabelledPairs, deal, draw_pairs, negative_pairs
from gdask.store.leaves import Leaves
from gdask.wording import counted

# The paper's sizes are the most that a view takes. Its View 1 has 900 of its 2,860 positive pairs.
SPLITS_1, POSITIVES_1, FOLDS_2, POSITIVES_2, SHARE_1 = 3, 300, 10, 196, 0.3
DICTIONARY_SHARE = 0.1
# Negative pairs lie within a fold, so it needs two joins. One fold is tested, one is One-Shot's background,
# and one more trains the stack.
JOINS_A_FOLD, LEAST_FOLDS = 2, 3
LEAST_JOINS = JOINS_A_FOLD * LEAST_FOLDS + 1
# These bound the work in a collection of any size.
MOST_JOINS, JOIN_LEAVES, FOLD_LEAVES = 1000, 16, 400


class Fold(NamedTuple):
    """One fold's leaves and drawn pairs. The pairs index the fold's own leaves."""

    leaves: np.ndarray  # positions among the view's leaves
    joins: np.ndarray  # −1 for a leaf in none
    pairs: LabelledPairs

    def negatives(self) -> np.ndarray:
        """A mask of all its negative pairs, drawn or not."""
        return negative_pairs(self.joins, self.leaves)


class View(NamedTuple):
    """The leaves and folds of View 1, for tuning, or View 2, for reporting."""

    names: list[LeafName]
    folds: list[Fold]


@dataclass(frozen=True)
class Views:
    """The leaves of the dictionary and of each fold of both views. No join or shelfmark is in two sets."""

    dictionary: list[LeafName]
    first: list[list[LeafName]]  # empty where the joins are too few for both views
    second: list[list[LeafName]]
    joins: dict[LeafName, int]

    def outside_second(self) -> list[LeafName]:
        """The leaves of the dictionary and of View 1."""
        return [*self.dictionary, *(name for split in self.first for name in split)]

    def all_leaves(self) -> list[LeafName]:
        """The leaves of every set."""
        return [*self.outside_second(), *(name for fold in self.second for name in fold)]

    def among(self, kept: Collection[LeafName]) -> "Views":
        """The same sets, with only the leaves in `kept`."""
        first, second = (
            [[name for name in each if name in kept] for each in view] for view in (self.first, self.second)
        )
        return Views([name for name in self.dictionary if name in kept], first, second, self.joins)

    def view(self, number: int) -> View:
        """View 1 or 2, with its pairs drawn. A fold without positive or negative pairs is left out."""
        sets, most = (self.first, POSITIVES_1) if number == 1 else (self.second, POSITIVES_2)
        view, rng = View([], []), np.random.default_rng(number)
        for names in sets:
            leaves = len(view.names) + np.arange(len(names))
            joins = np.array([self.joins.get(name, -1) for name in names], int)
            if (
                negative_pairs(joins, leaves).any()
                and (pairs := draw_pairs(joins, leaves, most, rng)).joined.any()
            ):
                view.names.extend(names)
                view.folds.append(Fold(leaves, joins, pairs))
        return view if len(view.folds) >= LEAST_FOLDS else View([], [])


def units_of(known: KnownJoins, leaves: Leaves) -> tuple[list[list[LeafName]], list[LeafName]]:
    """The joins' written leaves and the loners, one leaf a shelfmark: the stated one, or else the first.

    To take the pair that scores best would favour the method that scored it.
    """
    stated = {shelfmark: leaf for join in known.joins for shelfmark, leaf in reversed(join) if leaf}
    by_shelfmark = known.by_shelfmark()
    homes = Counter(shelfmark for join in by_shelfmark for shelfmark in join)

    def names(shelfmarks: Sequence[str]) -> list[LeafName]:
        found = [leaves.of(mark, stated.get(mark, "")) or leaves.of(mark) for mark in shelfmarks]
        return [(leaves.shelfmark[some[0]], leaves.leaf[some[0]]) for some in found if some]

    # A folder, or a shelfmark with leaves in two joins, would tie their folds together.
    joins = [names([mark for mark in join if homes[mark] == 1]) for join in by_shelfmark]
    loners = names([mark for mark in dict.fromkeys(leaves.shelfmark) if mark not in homes])
    return [join for join in joins if len(join) > 1], loners


def choose_views(
    joins: Sequence[Sequence[LeafName]], loners: Sequence[LeafName], dictionary_leaves: int
) -> Views:
    """Deal whole joins and loners into the sets, with a fixed seed."""
    if len(joins) < LEAST_JOINS:
        raise InputError(
            f"The benchmark needs at least {LEAST_JOINS} known joins of written leaves, and this collection "
            f"has {counted(len(joins), 'join')}. For so few, use gdask evaluate."
        )
    rng = np.random.default_rng(0)
    units = [
        [joins[number][leaf] for leaf in rng.permutation(len(joins[number]))[:JOIN_LEAVES]]
        for number in rng.permutation(len(joins))[:MOST_JOINS]
    ]
    numbers = {name: number for number, unit in enumerate(units) for name in unit}
    singles = [[loners[index]] for index in rng.permutation(len(loners))]

    wanted = min(dictionary_leaves, ceil(DICTIONARY_SHARE * (len(numbers) + len(singles))))
    dictionary: list[LeafName] = []
    while len(dictionary) < wanted and (singles or len(units) >= LEAST_JOINS):
        dictionary += (singles or units).pop()

    spare = len(units) - JOINS_A_FOLD * FOLDS_2
    tuning = min(round(SHARE_1 * len(units)), spare) if spare >= JOINS_A_FOLD * SPLITS_1 else 0
    alone = len(singles) * tuning // len(units)
    first = deal(units[:tuning] + singles[:alone], SPLITS_1, FOLD_LEAVES) if tuning else []
    folds = min(FOLDS_2, (len(units) - tuning) // JOINS_A_FOLD)
    return Views(dictionary, first, deal(units[tuning:] + singles[alone:], folds, FOLD_LEAVES), numbers)
