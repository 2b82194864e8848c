"""Groups the parts of a leaf, its sides and the pieces on them, by hand.

Two parts are told apart only if two tests agree. The score knows the collection, but among few leaves it is
mostly chance. The distance between the encodings needs no collection, but a stain or a script can stretch it.
"""

from dataclasses import dataclass

import numpy as np

from gdask.arrays import Arrays, stack
from gdask.handwriting import score
from gdask.handwriting.cohort import hand_distances
from gdask.handwriting.vlad import Residuals

# Hands plainly differ below this score and beyond this distance. Chosen on torn-latin.
MOST_SCORE, LEAST_DISTANCE = 0.0, 0.35
# About 20 letters. Less writing says too little to be told from any hand.
LEAST_DESCRIPTORS = 1500


@dataclass(frozen=True)
class _Group:
    parts: list[int]
    residuals: Residuals


def group_by_hand(parts: list[Residuals], model: Arrays) -> list[tuple[list[int], Residuals]]:
    """Return each hand's parts and their summed residuals, the first part's hand first.

    The two most alike groups are merged until all that are left plainly differ.
    """
    groups = [_Group([number], residuals) for number, residuals in enumerate(parts)]
    while len(groups) > 1:
        scores, differ = _compare([group.residuals for group in groups], model)
        mergeable = np.triu(~differ, 1)
        if not mergeable.any():
            break
        kept, merged = divmod(int(np.where(mergeable, scores, -np.inf).argmax()), len(groups))
        one, other = groups[kept], groups.pop(merged)
        groups[kept] = _Group(sorted(one.parts + other.parts), one.residuals + other.residuals)
    return [(group.parts, group.residuals) for group in groups]


def _compare(groups: list[Residuals], model: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """Return the score of each pair, and whether their hands plainly differ."""
    encodings = np.stack([group.encodings() for group in groups])
    rows = stack([score.row_of(each, model) for each in groups])
    scores = score.score(rows, rows, score.default_weights(rows))
    telling = np.array([group.counts.sum() >= LEAST_DESCRIPTORS for group in groups])
    far = hand_distances(encodings[:, 1], encodings[:, 2]) > LEAST_DISTANCE
    return scores, (scores < MOST_SCORE) & far & telling & telling[:, None]
