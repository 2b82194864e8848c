"""Draws labelled pairs of leaves, in sets that share no join."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

NEGATIVES_PER_POSITIVE = 4

Leaf = TypeVar("Leaf")


class LabelledPairs(NamedTuple):
    """Pairs of row numbers, with whether each is a join and its weight in training."""

    first: np.ndarray
    second: np.ndarray
    joined: np.ndarray
    weights: np.ndarray  # 1 for a negative pair; the positive pairs of every join weigh the same in all


def deal(units: Sequence[Sequence[Leaf]], count: int, most: int) -> list[list[Leaf]]:
    """Share out units of leaves among `count` sets, keeping each unit whole.

    The largest unit goes first, to the set with the fewest leaves, until that has `most`. Every set gets two
    units before any gets a third, so that a large join does not sit alone.
    """
    leaves: list[list[Leaf]] = [[] for _ in range(count)]
    for turn, unit in enumerate(sorted(units, key=len, reverse=True)):
        second_round = count <= turn < 2 * count
        target = leaves[2 * count - 1 - turn] if second_round else min(leaves, key=len)
        if len(target) < most:
            target.extend(unit)
    return leaves


def negative_pairs(joins: np.ndarray, shelfmarks: np.ndarray) -> np.ndarray:
    """Return a mask of the pairs, each once, that share neither a join (−1 is none) nor a shelfmark."""
    return np.triu(~_same_join(joins) & (shelfmarks[:, None] != shelfmarks))


def draw_pairs(
    joins: np.ndarray, shelfmarks: np.ndarray, most: int, rng: np.random.Generator
) -> LabelledPairs:
    """Draw up to `most` positive pairs, from each join in turn, and four negative pairs for each."""
    positives = rng.permutation(np.argwhere(np.triu(_same_join(joins) & (shelfmarks[:, None] != shelfmarks))))
    negatives = np.argwhere(negative_pairs(joins, shelfmarks))
    positives = positives[np.argsort(joins[positives[:, 0]], kind="stable")]
    owners = joins[positives[:, 0]]
    turns = np.arange(len(owners)) - np.searchsorted(owners, owners)
    count = min(most, max(len(negatives) // NEGATIVES_PER_POSITIVE, 1))
    positives = positives[np.argsort(turns, kind="stable")[:count]]
    negatives = rng.choice(
        negatives, min(NEGATIVES_PER_POSITIVE * len(positives), len(negatives)), replace=False
    )

    _, owners, sizes = np.unique(joins[positives[:, 0]], return_inverse=True, return_counts=True)
    first, second = np.concatenate([positives, negatives]).T
    weights = np.concatenate([1 / sizes[owners], np.ones(len(negatives))])
    return LabelledPairs(first, second, np.arange(len(first)) < len(positives), weights)


def labels_of(sets: Sequence[LabelledPairs]) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each pair of these sets is joined, and its weight, at a mean of 1 in either class."""
    joined, weights = (
        np.concatenate([each.joined for each in sets]),
        np.concatenate([each.weights for each in sets]),
    )
    weights[joined] /= weights[joined].mean()
    return joined, weights


def _same_join(joins: np.ndarray) -> np.ndarray:
    return (joins[:, None] == joins) & (joins >= 0)
